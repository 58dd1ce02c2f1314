import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target/', 'dist/', '.tools/', 'fuzz/'] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: 'error',
      'no-eval': 'error',
      'no-implied-eval': 'error',
      'no-new-func': 'error',
      'no-var': 'error',
      'prefer-const': 'error',
    },
  },
  {
    files: ['src/app/**'],
    languageOptions: { globals: { ...globals.browser, ...globals.serviceworker } },
    rules: {
      'no-restricted-properties': [
        'error',
        ...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map((property) => ({
          property,
          message: 'Text from Claude must stay text.',
        })),
      ],
    },
  },
  {
    // These run in Node, and hand some of their functions to a page.
    ignores: ['src/app/**'],
    languageOptions: { globals: { ...globals.browser, ...globals.node } },
  },
];
