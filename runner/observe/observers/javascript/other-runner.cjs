// A runner that we cannot observe. Its tests too may run samples that are meant to fail.
'use strict';

const { Report } = require('./report.cjs');

function observe() {
  Report.open().claim();
}

module.exports = { observe };
