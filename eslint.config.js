import js from '@eslint/js';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'max-len': ['error', { code: 120 }],
      'no-shadow': 'error',
      // In web/, tsc finds undefined names, and knows the browser's own.
      'no-undef': 'off',
      'no-unused-vars': ['error', { argsIgnorePattern: '^_$' }],
      'no-var': 'error',
      'prefer-const': 'error',
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: "Users' text has to stay text: build elements with h().",
        })),
      ],
    },
  },
];
