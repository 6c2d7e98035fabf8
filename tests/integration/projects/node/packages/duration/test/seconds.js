const assert = require("node:assert");
const test = require("node:test");
const { seconds } = require("..");

test("a minute has sixty seconds", () => assert.strictEqual(seconds("1m"), 60));
