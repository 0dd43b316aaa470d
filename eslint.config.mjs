import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' },
  },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  {
    files: ['server/page/**/*.js'],
    languageOptions: { sourceType: 'module', globals: globals.browser },
  },
  { files: ['**/*.spec.js'], languageOptions: { globals: globals.mocha } },
];
