// Observes node:test. Each of its tests is an async resource, whose properties tell how it goes.
// Under `node --test`, the process of each file reports for itself.
'use strict';

const { inspect } = require('util');
const { Namer, Report, fromTop, quietly } = require('./report.cjs');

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

// As Node does, counts the file as a test if it declares none, or fails while none of them does.
function observeFile() {
  const file = fromTop(main);
  let crash;
  report.claim();
  process.on('uncaughtExceptionMonitor', (error) => (crash = error));
  process.on('exit', quietly((code) => {
    if (tree && (tree.hasFailure || !code)) return;
    const output = crash ? inspect(crash) : `It exited with status ${code}.`;
    report.add({ name: file, file }, code ? 'failed' : 'passed', code ? output : '');
  }));
}

module.exports = { observe, observeFile };
