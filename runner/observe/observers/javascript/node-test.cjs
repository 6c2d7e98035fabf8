// Observes node:test. Each of its tests is an async resource, whose properties tell how it goes.
// Under `node --test`, the process of each file reports for itself.
'use strict';

const { fileURLToPath } = require('url');
const { inspect } = require('util');
const { Namer, Report, fromTop, quietly } = require('./report.cjs');

const AMONG_TESTS = /(^|\/)(tests?|__tests__)\//;

const report = Report.open();
const main = quietly(require.resolve)(process.argv[1]);
let tree;

// The file that was run, rather than a helper that declares tests for several.
const fileOf = (test) => fromTop(test.root.entryFile || main || '[eval]');
const describe = (error) => inspect(error && error.cause !== undefined ? error.cause : error);

function statusOf(test) {
  if (test.isTodo || (test.passed && (test.skipped || test.filtered || test.expectFailure))) return 'skipped';
  return test.passed ? 'passed' : 'failed';
}

class Tree {
  constructor(root) {
    this.root = root;
    this.namer = new Namer();
    this.nodes = new Map([[root, { children: [] }]]);
    this.hasFailure = false;
    // A hook of the whole file fails under that file's name.
    root.reporter.on('test:fail', quietly(({ name, nesting, file, details: { error } }) => {
      if (nesting === 0 && name === file && error.failureType === 'hookFailed') {
        this.failAll(this.nodes.get(root), describe(error));
      }
    }));
  }

  declare(test) {
    const parent = this.nodes.get(test.parent);
    const file = parent.file || fileOf(test);
    const title = `${parent.name || file}::${test.name}`;
    const isTest = test.constructor.name !== 'Suite';
    const node = { name: isTest ? this.namer.next(title) : title, file, isTest, children: [] };
    parent.children.push(node);
    this.nodes.set(test, node);
  }

  set(node, status, output) {
    node.status = status;
    this.hasFailure = this.hasFailure || status === 'failed';
    report.add(node, status, output);
  }

  start(test) {
    const node = this.nodes.get(test);
    if (node.isTest && !node.status) this.set(node, 'started');
  }

  end(test) {
    const node = this.nodes.get(test);
    const status = statusOf(test);
    const output = status === 'failed' ? describe(test.error) : '';
    if (node.isTest) this.set(node, status, output);
    else if (output && test.error.failureType !== 'subtestsFailed' && !this.failAll(node, output)) {
      this.set(node, status, output);
    }
  }

  // Gives how many tests there were to fail.
  failAll(node, output) {
    const fails = !!node.isTest && node.status !== 'skipped';
    if (fails) this.set(node, 'failed', output);
    return node.children.reduce((count, child) => count + this.failAll(child, output), Number(fails));
  }
}

function afterSetting(object, key, action) {
  let held;
  Object.defineProperty(object, key, {
    configurable: true,
    enumerable: true,
    get: () => held,
    set(value) {
      held = value;
      quietly(action)(value);
    },
  });
}

// This runs as a test's constructor begins. That ends by setting `finished`.
function follow(test) {
  afterSetting(test, 'finished', (finished) => {
    if (!test.parent || test.constructor.name === 'FileTest') return;
    if (!tree) {
      report.claim();
      tree = new Tree(test.root);
    }
    if (test.root !== tree.root) return;
    if (finished) tree.end(test);
    else tree.declare(test);
  });
  afterSetting(test, 'startTime', (time) => {
    if (time !== null && tree && test.parent && tree.nodes.has(test)) tree.start(test);
  });
}

function observe(createHook) {
  const init = quietly((id, type, trigger, resource) => type === 'Test' && follow(resource));
  if (report) createHook({ init }).enable();
}

// The files whose code is calling process.exit, innermost first. Null if nothing is.
function exitCallers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  try {
    Object.assign(Error, { prepareStackTrace: (error, sites) => sites, stackTraceLimit: Infinity });
    const files = new Error().stack.map((site) => site.getFileName() || 'node:');
    const exit = files.indexOf('node:internal/process/per_thread');
    if (exit < 0) return null;
    return files.slice(exit).filter((file) => !file.startsWith('node:'))
      .map((file) => fromTop(file.startsWith('file:') ? fileURLToPath(file) : file));
  } finally {
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  }
}

// Whether a file that exits with 0 was kept from its end by something other than the tests.
function wasCutShort(file, crashed) {
  const callers = quietly(exitCallers)();
  // Only a CommonJS module tells whether it has loaded.
  const { mainModule } = process;
  if (!callers) return mainModule ? !mainModule.loaded : crashed;
  if (!callers.length) return !mainModule || !mainModule.loaded;
  const own = callers.filter((caller) => !caller.includes('node_modules/'));
  return own[0] !== file && !own.every((caller) => caller === file || AMONG_TESTS.test(caller));
}

// As Node does, counts the file as a test if it declares none, or fails while none of them does.
function observeFile() {
  const file = fromTop(main);
  let crash;
  report.claim();
  process.on('uncaughtExceptionMonitor', (error) => (crash = error));
  process.on('exit', quietly((code) => {
    if (tree && (tree.hasFailure || !code)) return;
    const output = crash ? inspect(crash) : `It exited with status ${code}.`;
    if (code) report.add({ name: file, file }, 'failed', output);
    else report.add({ name: file, file }, wasCutShort(file, !!crash) ? 'skipped' : 'passed');
  }));
}

module.exports = { observe, observeFile };
