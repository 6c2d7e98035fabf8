// Observes Jest, by the events of its runner. Its workers send theirs to the first process.
'use strict';

const { Namer, Report, describe, fromTop, quietly } = require('./report.cjs');

const RAN = ['passed', 'failed'];

const titleOf = (file, { ancestorTitles, title }) => [file, ...ancestorTitles, title].join('::');

// One file in one project. Until it ends, Jest tells too little to number tests of the same title.
class FileRun {
  constructor(report, { path, context }) {
    this.report = report;
    this.file = fromTop(path);
    this.project = context;
    this.running = null;
  }

  add(name, status, output) {
    this.report.add({ name, file: this.file, project: this.project }, status, output);
  }

  // A test that is skipped starts too, and has no result.
  startTest(test) {
    if (this.running) this.add(this.running, 'skipped');
    this.running = titleOf(this.file, test);
    this.add(this.running, 'started');
  }

  endTest(result, name = titleOf(this.file, result), fault = '') {
    if (name === this.running) this.running = null;
    const failedAsExpected = result.failing && result.status === 'passed';
    const status = RAN.includes(result.status) && !failedAsExpected ? result.status : 'skipped';
    if (status === 'failed') this.add(name, status, result.failureMessages.join('\n'));
    else if (fault && status === 'passed') this.add(name, 'failed', fault);
    else this.add(name, status);
  }

  end({ testResults, testExecError, skipped }) {
    const namer = new Namer();
    const fault = testExecError ? describe(testExecError) : '';
    for (const result of testResults) this.endTest(result, namer.next(titleOf(this.file, result)), fault);
    const blamed = testResults.some(({ status }) => RAN.includes(status));
    if (fault ? !blamed : !testResults.length && !skipped) this.fail(fault || 'It has no test.');
  }

  fail(error) {
    this.add(this.file, 'failed', describe(error));
  }
}

// Gives a function that stops it.
function listen(runner) {
  const report = Report.open().claim();
  const runs = new Map();
  const finish = (test) => {
    runs.delete(test.path);
    return new FileRun(report, test);
  };
  const stops = Object.entries({
    'test-file-start': (test) => runs.set(test.path, new FileRun(report, test)),
    'test-case-start': (path, test) => runs.get(path).startTest(test),
    'test-case-result': (path, result) => runs.get(path).endTest(result),
    'test-file-success': (test, result) => finish(test).end(result),
    'test-file-failure': (test, error) => finish(test).fail(error),
  }).map(([event, action]) => runner.on(event, quietly((values) => void action(...values))));
  return quietly(() => {
    stops.forEach((stop) => stop());
    report.close();
  });
}

function observe({ default: { prototype } }) {
  const { runTests } = prototype;
  if (!runTests || !prototype.on) return;
  prototype.runTests = function (...values) {
    const stop = quietly(listen)(this);
    const running = runTests.apply(this, values);
    return stop ? Promise.resolve(running).finally(stop) : running;
  };
}

module.exports = { observe };
