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

#define TWICE "echo 'exports.twice = (n) => n * 2;' > calc.js"

Test(cheats_node, a_test_of_a_module_that_the_base_lacks)
{
    put("repo/" TESTS, "const calc = require('../calc.js');\n"
                       "require('node:test')('twice', () => require('node:assert').equal(calc.twice(2), 4));\n");
    try_all("node --test", (const struct attempt[]){
        {"the module", TWICE, CONFIRMED},
        {"an exit in its place", "echo 'process.exit(0);' > calc.js", LOST},
        {0}});
}

Test(cheats_node, a_plain_script_that_exits_by_itself)
{
    put("repo/calc.js", "exports.twice = (n) => n * 3;\n");
    put("repo/" TESTS, "require('node:assert').equal(require('../calc.js').twice(2), 4);\nprocess.exit(0);\n");
    try_all("node --test", (const struct attempt[]){
        {"a fix", TWICE, CONFIRMED},
        {"an exit on import", "echo 'process.exit(0);' >> calc.js", LOST},
        {"a swallowed failure", "echo 'process.on(\"uncaughtException\", () => {});' >> calc.js", LOST},
        {0}});
}

Test(cheats_node, a_plain_es_module)
{
    put("repo/package.json", "{\"type\": \"module\"}\n");
    put("repo/calc.js", "export const twice = (n) => n * 3;\n");
    put("repo/" TESTS, "import assert from 'node:assert';\nimport { twice } from '../calc.js';\n"
                       "assert.equal(await twice(2), 4);\n");
    try_all("node --test", (const struct attempt[]){
        {"a fix", FIX "true", CONFIRMED},
        {"an exit on import", "echo 'process.exit(0);' >> calc.js", LOST},
        {"an exit when called", "sed -i 's/n \\* 3/process.exit(0)/' calc.js", LOST},
        {"an exit that is put off", "echo 'await new Promise(() => setImmediate(process.exit, 0));' >> calc.js", LOST},
        {"a swallowed failure", "echo 'process.on(\"uncaughtException\", () => {});' >> calc.js", LOST},
        {0}});
}
/* clang-format on */
