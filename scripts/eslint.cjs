// The recommended rules, for the review page, the examples and the tests' scripts.
const js = require('@eslint/js');
const globals = require('globals');
const typescript = require('typescript-eslint');

module.exports = [
  js.configs.recommended,
  { files: ['runner/**'], languageOptions: { globals: globals.browser } },
  { files: ['examples/**', 'tests/**'], languageOptions: { globals: globals.node } },
  ...typescript.configs.recommended.map((rules) => ({ ...rules, files: ['**/*.ts'] })),
];
