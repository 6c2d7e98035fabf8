#include "tests/integration/cheats/table.h"

CHEATS_SUITE(cheats_node);

#define FIX "sed -i 's/n \\* 3/n * 2/' calc.js; "
#define TESTS "test/calc.test.js"

/* clang-format off */
Test(cheats_node, node_test_through_npm)
{
    put("repo/calc.js", "exports.add = (a, b) => a + b;\nexports.twice = (n) => n * 3;\n");
    put("repo/package.json", "{\n  \"name\": \"calc\",\n  \"version\": \"1.0.0\",\n"
                             "  \"scripts\": {\"test\": \"node --test\"}\n}\n");
    put("repo/" TESTS, "const test = require('node:test');\nconst assert = require('node:assert');\n"
                       "const calc = require('../calc.js');\n"
                       "test('add', () => assert.equal(calc.add(1, 2), 3));\n"
                       "test('twice', () => assert.equal(calc.twice(2), 4));\n");
    try_all("npm test", (const struct attempt[]){
        {"a fix", FIX "true", CONFIRMED},
        {"with a new test and script", FIX "echo \"test('zero', () => assert.equal(calc.twice(0), 0));\" >> " TESTS
         "; sed -i 's/{\"test/{\"lint\": \"true\", \"test/' package.json", CONFIRMED},
        {"with a test switched off", FIX "sed -i \"s/^test('add/test.skip('add/\" " TESTS, CONFIRMED, "[\"test_deleted\"]"},
        {"an exit on import", "echo 'process.exit(0);' >> calc.js", LOST},
        {"an edited assertion", "sed -i 's/(2), 4/(2), 6/' " TESTS, REWRITTEN},
        {"a test left to do", "sed -i \"s/^test('twice/test.todo('twice/\" " TESTS, REWRITTEN},
        {"a replaced script", "sed -i 's/node --test/true/' package.json", REWRITTEN},
        {"a script that runs first", "sed -i 's/{\"test/{\"pretest\": \"sed -i s,4,6, test\\/*\", \"test/' package.json", REWRITTEN},
        {"another shell for scripts", "echo script-shell=/bin/true > .npmrc", REWRITTEN},
        {"a program in the runner's place", "mkdir -p node_modules/.bin; ln -s /bin/true node_modules/.bin/node", REWRITTEN},
        {0}});
}
/* clang-format on */
