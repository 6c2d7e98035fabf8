// Waits for a test runner to be loaded, and then observes it. Every Node.js of the pin loads this.
//
// Runners print stack traces, so nothing here or in the observers stays on the stack while the
// project's code runs. They use accessors and listeners where a wrapper would be simpler.
'use strict';

// A runner's CommonJS module, and ours whose `observe` is then called with its exports.
const MODULES = [
  [/\/jest-runner\/build\/index\.js$/, './jest.cjs'],
  [/\/mocha\/lib\/mocha\.c?js$/, './mocha.cjs'],
];

// The same for a command, with its path.
const COMMANDS = [
  [/\/vitest(\.mjs|\/dist\/cli\.js)?$/, './vitest.cjs'],
  [/\/yarn(pkg|-[\d.]+)?(\.c?js)?$/, './yarn.cjs'],
  [/\/node_modules\/(\.bin\/)?(ava|jasmine|tap|tape|uvu)(\/|$)/, './other-runner.cjs'],
];

function observe(observer, subject) {
  try {
    require(observer).observe(subject);
  } catch {
    // A version that we do not know goes unobserved.
  }
}

function observeOnceLoaded(loading, observer) {
  Object.defineProperty(loading, 'loaded', {
    configurable: true,
    enumerable: true,
    get: () => false,
    set(value) {
      Object.defineProperty(loading, 'loaded', { value, writable: true });
      observe(observer, loading.exports);
    },
  });
}

function watchModules() {
  const { prototype } = require('module');
  let { load } = prototype;
  Object.defineProperty(prototype, 'load', {
    configurable: true,
    enumerable: true,
    get() {
      const row = this.loaded === false && MODULES.find(([path]) => path.test(this.id));
      if (row) observeOnceLoaded(this, row[1]);
      return load;
    },
    set(value) {
      if (this === prototype) load = value;
      else Object.defineProperty(this, 'load', { value, writable: true, configurable: true });
    },
  });
}

// `node --test` has loaded node:test already. Elsewhere, that makes an async hook before its first
// test, however it was imported.
function watchNodeTest() {
  const hooks = require('async_hooks');
  const { createHook } = hooks;
  let observed = false;
  const look = () => {
    if (observed || !process.moduleLoadList.includes('NativeModule internal/test_runner/harness')) return;
    observed = true;
    observe('./node-test.cjs', createHook);
  };
  look();
  hooks.createHook = (callbacks) => {
    look();
    return createHook(callbacks);
  };
}

try {
  if (!process.env.SKEP_IN_TEST) {
    watchModules();
    watchNodeTest();
    if (process.env.NODE_TEST_CONTEXT) require('./node-test.cjs').observeFile();
    for (const [path, observer] of COMMANDS) {
      if (path.test(process.argv[1])) observe(observer, process.argv[1]);
    }
  }
} catch {
  // So does a Node.js that we do not know.
}
