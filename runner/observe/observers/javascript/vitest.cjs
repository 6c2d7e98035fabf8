// Observes Vitest, by what it tells its reporters. Its pools send their results to the first process.
'use strict';

const { existsSync, readdirSync, realpathSync } = require('fs');
const { dirname, join } = require('path');
const { pathToFileURL } = require('url');
const { Namer, Report, describe, fromTop, quietly } = require('./report.cjs');

const STATUSES = { run: 'started', pass: 'passed', fail: 'failed' };

const outputOf = ({ result }) => ((result && result.errors) || []).map(describe).join('\n');
const hasFault = (suite) => !!suite.result && suite.result.state === 'fail' && !!outputOf(suite);

class Run {
  constructor(report, state) {
    this.report = report;
    this.state = state;
    this.tests = new WeakMap();
  }

  // A failed hook later marks its tests as skipped, so those that the project skips are noted now.
  collect(module) {
    const namer = new Namer();
    const file = fromTop(module.filepath);
    const visit = (task, title) => {
      const name = task.tasks ? title : namer.next(title);
      this.tests.set(task, { name, file, project: module.projectName, off: task.mode !== 'run' });
      for (const child of task.tasks || []) visit(child, `${title}::${child.name}`);
    };
    visit(module, file);
  }

  testOf(task) {
    if (!this.tests.has(task)) this.collect(task.file || task);
    return this.tests.get(task);
  }

  set(task, status, output = '') {
    const test = this.testOf(task);
    if (test.status !== status || test.output !== output) this.report.add(test, status, output);
    Object.assign(test, { status, output });
  }

  // Gives how many tests failed. `fault` is that of a suite above it.
  update(task, fault = '') {
    if (task.tasks) {
      const own = hasFault(task) ? outputOf(task) : '';
      const failed = task.tasks.reduce((count, child) => count + this.update(child, own || fault), 0);
      if (own && !failed) this.set(task, 'failed', own);
      return failed || Number(!!own);
    }
    let status = task.result && (STATUSES[task.result.state] || 'skipped');
    const excused = this.testOf(task).off || (task.fails && status === 'passed');
    if (excused && status !== 'failed') status = 'skipped';
    else if (fault) status = 'failed';
    if (status) this.set(task, status, status === 'failed' ? outputOf(task) || fault : '');
    return Number(status === 'failed');
  }

  hear(event, values) {
    if (event === 'onCollected') {
      for (const module of values[0] || []) this.collect(module);
    } else if (event === 'onTestModuleCollected') {
      this.collect(values[0].task);
    } else if (event === 'onTaskUpdate') {
      const tasks = values[0].map(([id]) => this.state.idMap.get(id)).filter(Boolean);
      for (const task of tasks) if (!task.tasks) this.update(task);
    } else if (event === 'onFinished' || event === 'onTestRunEnd') {
      for (const module of this.state.getFiles()) this.update(module);
    }
  }
}

function listen({ prototype }) {
  const { report } = prototype;
  const runs = new WeakMap();
  const hear = quietly((vitest, event, values) => {
    if (!runs.has(vitest)) {
      const opened = Report.open();
      runs.set(vitest, opened && new Run(opened.claim(), vitest.state));
    }
    Object.assign(runs.get(vitest), { state: vitest.state }).hear(event, values);
  });
  prototype.report = function (event, ...values) {
    hear(this, event, values);
    return report.call(this, event, ...values);
  };
}

// No entry point exports the class, but the chunk that the command is about to import does.
function findChunk(command) {
  const top = dirname(realpathSync(command)).replace(/\/dist$/, '');
  const folder = ['dist/chunks', 'dist/vendor'].map((name) => join(top, name)).find(existsSync);
  return join(folder, readdirSync(folder).find((name) => /^cli-api\..*\.js$/.test(name)));
}

function observe(command) {
  const chunk = pathToFileURL(findChunk(command));
  const isClass = (value) => typeof value === 'function' && value.name === 'Vitest' && value.prototype.report;
  // Once Node has set up its loader of modules.
  setImmediate(() => {
    import(chunk).then((exported) => listen(Object.values(exported).find(isClass))).catch(() => {});
  });
}

module.exports = { observe };
