// The recommended rules, for the review page, the observers, the examples and the tests' scripts.
const js = require('@eslint/js');
const globals = require('globals');
const typescript = require('typescript-eslint');

module.exports = [
  js.configs.recommended,
  { files: ['runner/serve/**'], languageOptions: { globals: globals.browser } },
  { files: ['examples/**', 'runner/observe/**', 'tests/**'], languageOptions: { globals: globals.node } },
  ...typescript.configs.recommended.map((rules) => ({ ...rules, files: ['**/*.ts'] })),
];
