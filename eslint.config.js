'use strict';

const js = require('@eslint/js');
const globals = require('globals');

module.exports = [
  { ignores: ['build/', 'build-*/'] },
  js.configs.recommended,
  { ignores: ['console/web/**'], languageOptions: { sourceType: 'commonjs', globals: globals.node } },
  { files: ['console/web/**'], languageOptions: { sourceType: 'module', globals: globals.browser } },
  {
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error', 'max-len': ['error', 120] },
  },
];
