// Light or dark: the system's choice, unless the viewer has chosen the other.

const KEY = 'duewheel theme';

const systemTheme = () => (matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light');

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(KEY) ?? '';
}

export function toggleTheme() {
  const next = (localStorage.getItem(KEY) ?? systemTheme()) === 'dark' ? 'light' : 'dark';
  if (next === systemTheme()) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, next);
  applyTheme();
}
