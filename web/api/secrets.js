import { getAll } from './client.js';
import { mayAdminister } from './session.js';

/** None for a token that may not list them. @returns {Promise<string[]>} */
export const readSecretNames = async () => (mayAdminister() ? (await getAll('secrets')).map(({ name }) => name) : []);
