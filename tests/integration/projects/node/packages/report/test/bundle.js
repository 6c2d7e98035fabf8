const assert = require("node:assert");
const { execFileSync } = require("node:child_process");
const test = require("node:test");

test("the bundle uses the other workspace", () => {
  assert.strictEqual(String(execFileSync("node", ["dist/main.js", "2h"])), "7200 s\n");
});
