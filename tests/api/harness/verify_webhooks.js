// Reads {keys, deliveries}, and prints for each delivery the keys under which it verifies.
import { stdin, stdout } from 'node:process';
import { json } from 'node:stream/consumers';
import { Webhook, WebhookVerificationError } from 'standardwebhooks';

function verifies(key, { body, headers }) {
  try {
    new Webhook(key).verify(body, headers);
    return true;
  } catch (error) {
    if (error instanceof WebhookVerificationError) return false;
    throw error;
  }
}

const { keys, deliveries } = await json(stdin);
stdout.write(JSON.stringify(deliveries.map((one) => keys.filter((key) => verifies(key, one)))));
