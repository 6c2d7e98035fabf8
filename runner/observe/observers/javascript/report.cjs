// The reports of one test runner, in the format of common/formats/test_events.h.
'use strict';

// Taken now, as tests replace them and must not see them called.
const { closeSync, existsSync, openSync, readFileSync, realpathSync, unlinkSync, writeSync } = require('fs');
const { resolve } = require('path');
const { inspect } = require('util');
const { threadId } = require('worker_threads');
const { stringify } = JSON;

const WORKSPACE = '/skep/workspace/';
const OBSERVERS = '/skep/observers/';
const REPORTS = '/skep/reports/';
const IN_TEST = 'SKEP_IN_TEST';
const IN_CTEST = 'CTEST_INTERACTIVE_DEBUG_MODE';
const LONGEST_OUTPUT = 32768;

// The lists that the launcher adds to, with their separators.
const VARIABLES = { PATH: ':', PYTHONPATH: ':', NODE_OPTIONS: ' ' };

// Gives a function that does the same, but never throws.
const quietly = (action) => (...values) => {
  try {
    return action(...values);
  } catch {
    return undefined;
  }
};

// Spells a path from the top of the repository. One that lies elsewhere stays absolute.
function fromTop(path) {
  let whole = resolve(path);
  if (!whole.startsWith(WORKSPACE)) whole = quietly(realpathSync)(whole) || whole;
  return whole.startsWith(WORKSPACE) ? whole.slice(WORKSPACE.length) : whole;
}

// An error's message and stack, also where it has come from another process as a plain object.
function describe(error) {
  if (!error || typeof error.stack !== 'string') return typeof error === 'string' ? error : inspect(error);
  const { message, stack } = error;
  return typeof message !== 'string' || stack.includes(message) ? stack : `${message}\n${stack}`;
}

// Names this process and those above it, each by its id and its time of birth.
function lineage() {
  const names = [];
  for (let id = String(process.pid); id !== '0';) {
    const stat = quietly(readFileSync)(`/proc/${id}/stat`, 'latin1');
    if (!stat) break;
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    names.push(`${id}-${fields[19]}`);
    id = fields[1];
  }
  return names;
}

// It keeps no descriptor, as tests close or count those.
function append(path, text) {
  const descriptor = openSync(path, 'a');
  try {
    writeSync(descriptor, text);
  } finally {
    closeSync(descriptor);
  }
}

// Gives the tests of one scope their names. The second of a title ends in " #2".
class Namer {
  constructor() {
    this.counts = new Map();
  }

  next(name) {
    const count = (this.counts.get(name) || 0) + 1;
    this.counts.set(name, count);
    return count > 1 ? `${name} #${count}` : name;
  }
}

class Report {
  // Gives null to a runner that a test has started, even with an environment of its own making.
  static open() {
    if (process.env[IN_TEST] || process.env[IN_CTEST]) return null;
    const processes = lineage();
    const nested = processes.some((name) => existsSync(`${REPORTS}${name}.running`));
    return nested || !processes.length ? null : new Report(processes[0]);
  }

  constructor(self) {
    this.start = `${REPORTS}${self}`;
    this.logs = new Map();
    this.environment = null;
  }

  // From now to `close`, no other runner in this process or beneath it is observed.
  claim() {
    if (this.environment) return this;
    append(`${this.start}.running`, '');
    this.environment = {};
    for (const [name, separator] of Object.entries(VARIABLES)) {
      const value = process.env[name];
      if (!value || !value.includes(OBSERVERS)) continue;
      this.environment[name] = value;
      const kept = value.split(separator).filter((entry) => !entry.includes(OBSERVERS));
      if (kept.length) process.env[name] = kept.join(separator);
      else delete process.env[name];
    }
    process.env[IN_TEST] = '1';
    return this;
  }

  // A test is {name, file}, and has a `project` where a runner may run one file in several. The
  // last status of a name counts within a project, and the worst among them.
  add({ name, file, project = '' }, status, text = '') {
    const half = LONGEST_OUTPUT / 2;
    const output = text.length > 2 * half ? `${text.slice(0, half)}\n[...]\n${text.slice(-half)}` : text;
    if (!this.logs.has(project)) {
      this.logs.set(project, { path: `${this.start}-${threadId}-${this.logs.size}.events`, unwritten: '' });
    }
    this.logs.get(project).unwritten += `${stringify({ name, status, file, output })}\n`;
    this.flush();
  }

  // While a test mocks the file system, events wait.
  flush() {
    this.logs.forEach(quietly((log) => {
      if (log.unwritten) append(log.path, log.unwritten);
      log.unwritten = '';
    }));
  }

  close() {
    this.flush();
    if (!this.environment) return;
    delete process.env[IN_TEST];
    Object.assign(process.env, this.environment);
    this.environment = null;
    unlinkSync(`${this.start}.running`);
  }
}

module.exports = { Namer, Report, describe, fromTop, quietly };
