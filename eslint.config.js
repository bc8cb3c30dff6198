'use strict';

const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { ignores: ['build/', 'build-*/'] },
  js.configs.recommended,
  { files: ['**/*.mjs'], languageOptions: { globals: globals.node } },
  { ignores: ['console/web/**', '**/*.mjs'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['console/web/**'], languageOptions: { sourceType: 'module', globals: globals.browser } },
  {
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error', 'max-len': ['error', 120] },
  },
  {
    // Duktape runs these. Of later editions it has a few built-in objects, and no syntax.
    files: ['cli/shell/js/**', 'examples/sensors/**'],
    languageOptions: { ecmaVersion: 5, sourceType: 'script', globals: { ...globals.es2020, Duktape: 'readonly' } },
    rules: { 'no-var': 'off', 'prefer-const': 'off', 'no-unused-vars': ['error', { caughtErrors: 'none' }] },
  },
];
