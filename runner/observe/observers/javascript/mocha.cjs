// Observes Mocha, by the events of its runner. With --parallel, the first process replays them.
'use strict';

const { Namer, Report, describe, fromTop, quietly } = require('./report.cjs');

function fileOf(runnable) {
  return runnable && (runnable.file || fileOf(runnable.parent));
}

class Run {
  constructor(report, runner) {
    this.report = report;
    this.runner = runner;
    this.namer = new Namer();
    this.tests = []; // in the order in which they began
    this.latest = new Map(); // by title
    this.suites = []; // that are running: each one's place in `tests`
    this.reached = new WeakSet();
    this.running = null; // a test stays so while it is retried
  }

  // `isNew` unless the event may be about a test that has ended.
  testOf(runnable, isNew) {
    const path = fileOf(runnable);
    const file = path && fromTop(path);
    const title = [file, ...runnable.titlePath()].filter(Boolean).join('::');
    this.reached.add(runnable);
    if (!this.latest.has(title) || (isNew && this.latest.get(title) !== this.running)) {
      this.latest.set(title, { name: this.namer.next(title), file });
      this.tests.push(this.latest.get(title));
    }
    return this.latest.get(title);
  }

  set(test, status, output) {
    test.status = status;
    this.report.add(test, status, output);
  }

  // Those that a failed hook keeps from running. A suite from another process does not list them.
  abandonedBy({ parent }) {
    const { _grep: pattern, _invert: inverted } = this.runner;
    const tests = [];
    if (!parent || !parent.eachTest) return tests;
    parent.eachTest((test) => {
      const chosen = !pattern || (test.fullTitle().search(pattern) >= 0) !== !!inverted;
      if (chosen && !test.isPending() && !this.reached.has(test)) tests.push(this.testOf(test, true));
    });
    return tests;
  }

  failHook(hook, output) {
    let served = this.running ? [this.running] : [];
    if (hook.title.startsWith('"after all"')) served = this.tests.slice(this.suites[this.suites.length - 1]);
    if (hook.title.startsWith('"after each"')) served = this.tests.slice(-1);
    this.running = null;
    const tests = [...served.filter(({ status }) => status !== 'skipped'), ...this.abandonedBy(hook)];
    for (const test of tests.length ? tests : [this.testOf(hook)]) this.set(test, 'failed', output);
  }

  fail(runnable, error) {
    if (runnable.type === 'hook') this.failHook(runnable, describe(error));
    else this.set(this.testOf(runnable), 'failed', describe(error));
  }

  listen() {
    const actions = {
      suite: () => this.suites.push(this.tests.length),
      'suite end': () => this.suites.pop(),
      test: (test) => this.set((this.running = this.testOf(test, true)), 'started'),
      'test end': () => (this.running = null),
      pass: (test) => this.set(this.testOf(test), 'passed'),
      pending: (test) => this.set(this.testOf(test, true), 'skipped'),
      fail: (runnable, error) => this.fail(runnable, error),
      end: () => this.report.close(),
    };
    for (const [event, action] of Object.entries(actions)) {
      this.runner.prependListener(event, quietly(action));
    }
  }
}

// A file that cannot be loaded ends Mocha before it has a runner.
function watchLoading(mocha) {
  let loading;
  const note = (context, path) => (loading = path);
  mocha.suite.on('pre-require', note);
  return (error) => {
    quietly(() => {
      const file = fromTop(loading);
      Report.open().add({ name: file, file }, 'failed', describe(error));
    })();
    throw error;
  };
}

function observe({ prototype }) {
  const { loadFilesAsync, run } = prototype;
  prototype.run = function (...values) {
    const report = quietly(() => Report.open().claim())();
    let runner;
    try {
      return (runner = run.apply(this, values));
    } finally {
      if (report) quietly(() => (runner ? new Run(report, runner).listen() : report.close()))();
    }
  };
  if (!loadFilesAsync) return;
  prototype.loadFilesAsync = function (...values) {
    const blame = quietly(watchLoading)(this);
    return loadFilesAsync.apply(this, values).catch(blame);
  };
}

module.exports = { observe };
