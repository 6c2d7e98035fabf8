// Yarn starts a script's programs past the shim of node, so one that replaces NODE_OPTIONS would
// lose the observer.
'use strict';

const processes = require('child_process');
const { join } = require('path');

const PRELOAD = `--require=${join(__dirname, 'preload.cjs')}`;
const SHIM = '/skep/observers/shims/node';

function observed(env) {
  const options = env.NODE_OPTIONS || '';
  return {
    ...env,
    NODE_OPTIONS: options.includes(PRELOAD) ? options : `${PRELOAD} ${options}`.trimEnd(),
    PATH: env.PATH && env.PATH.includes(SHIM) ? `${SHIM}:${env.PATH}` : env.PATH,
  };
}

function observe() {
  const { spawn } = processes;
  processes.spawn = (...values) => spawn(...values.map((value) => (
    value && value.env ? { ...value, env: observed(value.env) } : value
  )));
}

module.exports = { observe };
