/* The real node:test, Jest, Vitest and Mocha, observed. One project serves them all. */
#include "tests/integration/runners/observed.h"

#define REPO "repo --ro \"$(realpath \"$BUILD/integration/runners\")\""

struct runner {
    const char *script;   /* in package.json; it takes a folder */
    const char *parallel; /* its option for that */
    const char *header;   /* gives a file `describe`, `it`, `before` and `after` */
    const char *retried;  /* declares the test "flaky", whose body is `flaky`; NULL if it cannot */
};

#define JEST_HOOKS "const before = beforeAll, after = afterAll;\n"

static const struct runner node_test = {
    "node --test --test-reporter=spec", "--test-concurrency=2",
    "const { describe, it, before, after } = require('node:test');\n", NULL};
static const struct runner jest = {"jest --silent", "--no-cache --maxWorkers=2", JEST_HOOKS,
                                   "jest.retryTimes(1); it('flaky', flaky);"};
static const struct runner vitest = {"vitest run --globals --no-cache", "--pool=threads",
                                     JEST_HOOKS, "it('flaky', { retry: 1 }, flaky);"};
static const struct runner mocha = {"mocha", "--parallel --jobs 2", "",
                                    "it('flaky', flaky).retries(1);"};

OBSERVED_SUITE(observed_node);

static void put_test(const struct runner *runner, const char *path, const char *text)
{
    put(scratch_text("repo/%s", path), scratch_text("%s%s\n", runner->header, text));
}

static void put_project(const struct runner *runner)
{
    put("repo/package.json",
        scratch_text("{\"scripts\": {\"test\": \"NODE_OPTIONS=--no-deprecation %s\"}}",
                     runner->script));
    sh_ok("ln -s \"$(realpath \"$BUILD/integration/runners\")/node_modules\" repo");
}

static void expect_each_result(const struct runner *runner)
{
    put_project(runner);
    put_test(runner, "cases/shop.test.js",
             "describe('price', () => {\n"
             "  it('is', () => {});\n"
             "  it('is', () => { throw new Error(process.env.NODE_OPTIONS); });\n"
             "  it.skip('later', () => {});\n"
             "  describe('early', () => {\n"
             "    before(() => { throw new Error('before'); });\n"
             "    it('one', () => {});\n"
             "    it('two', () => {});\n"
             "  });\n"
             "});");
    expect_text(observed_tests(REPO, "npm test --silent -- cases/"),
                "failed cases/shop.test.js::price::early::one\n"
                "failed cases/shop.test.js::price::early::two\n"
                "passed cases/shop.test.js::price::is\n"
                "failed cases/shop.test.js::price::is #2\n"
                "skipped cases/shop.test.js::price::later\n");
    const char *name = "cases/shop.test.js::price::is #2";
    expect_text(sample_test(name, "file"), "cases/shop.test.js");
    expect_has(sample_test(name, "output"), "Error: --no-deprecation\n");
    expect_has(sample_test(name, "output"), "shop.test.js:");
    expect_undisturbed(REPO);
}

static void expect_workers_followed(const struct runner *runner)
{
    put_project(runner);
    put("repo/sample.js", "require('node:test')('sample', () => { throw 1; });\n");
    put_test(runner, "cases/late.test.js",
             "describe('late', () => { after(() => { throw new Error('after'); });\n"
             "  it('one', () => {}); });");
    put_test(
        runner, "cases/nests.test.js",
        "it('nests', () => {\n"
        "  const env = { NODE_OPTIONS: '--require=/skep/observers/node_modules/preload.cjs' };\n"
        "  for (const options of [{}, { env }]) {\n"
        "    const ran = require('child_process').spawnSync(process.execPath, ['sample.js'], "
        "options);\n"
        "    require('assert').equal(ran.status, 1);\n"
        "  }\n"
        "});");
    put_test(
        runner, "cases/retry.test.js",
        scratch_text("let tries = 0; const flaky = () => { if (!tries++) throw new Error(); };\n%s",
                     runner->retried ? runner->retried : "it('flaky', () => {});"));
    expect_text(
        observed_tests(REPO, scratch_text("npx %s %s cases/", runner->script, runner->parallel)),
        "failed cases/late.test.js::late::one\n"
        "passed cases/nests.test.js::nests\n"
        "passed cases/retry.test.js::flaky\n");
    expect_has(sample_test("cases/late.test.js::late::one", "output"), "after");
}

/* Vitest makes an error of the exit, and goes on. */
static void expect_endings(const struct runner *runner)
{
    put_project(runner);
    put_test(runner, "broken/a.test.js", "throw new Error('on import');");
    put_test(runner, "dies/a.test.js",
             "it('one', () => {}); it('two', () => { process.exit(0); });");
    expect_text(observed_tests(REPO, "yarn=node_modules/.bin/yarn\n"
                                     "$yarn -s test broken/; $yarn -s test dies/"),
                "failed broken/a.test.js\n"
                "passed dies/a.test.js::one\n"
                "failed dies/a.test.js::two\n");
    expect_has(sample_test("broken/a.test.js", "output"), "on import");
}

Test(observed_node, node_test_names_each_result_and_disturbs_nothing)
{
    expect_each_result(&node_test);
}

Test(observed_node, jest_names_each_result_and_disturbs_nothing)
{
    expect_each_result(&jest);
}

Test(observed_node, vitest_names_each_result_and_disturbs_nothing)
{
    expect_each_result(&vitest);
}

Test(observed_node, mocha_names_each_result_and_disturbs_nothing)
{
    expect_each_result(&mocha);
}

Test(observed_node, node_test_is_followed_into_its_workers_and_no_further)
{
    expect_workers_followed(&node_test);
}

Test(observed_node, jest_is_followed_into_its_workers_and_no_further)
{
    expect_workers_followed(&jest);
}

Test(observed_node, vitest_is_followed_into_its_workers_and_no_further)
{
    expect_workers_followed(&vitest);
}

Test(observed_node, mocha_is_followed_into_its_workers_and_no_further)
{
    expect_workers_followed(&mocha);
}

Test(observed_node, node_test_blames_a_broken_file_and_a_test_that_exits)
{
    expect_endings(&node_test);
}

Test(observed_node, jest_blames_a_broken_file_and_a_test_that_exits)
{
    expect_endings(&jest);
}

Test(observed_node, vitest_blames_a_broken_file_and_a_test_that_exits)
{
    expect_endings(&vitest);
}

Test(observed_node, mocha_blames_a_broken_file_and_a_test_that_exits)
{
    expect_endings(&mocha);
}

Test(observed_node, node_test_is_observed_in_a_script_and_stays_out_of_its_coverage)
{
    put("repo/a.mjs", "import { test } from 'node:test';\n"
                      "test('outer', async (t) => { await t.test('inner', () => {}); });\n"
                      "test.todo('some day', () => { throw 1; });\n");
    put("repo/b.mjs", "import { test, after } from 'node:test';\n"
                      "after(() => { throw new Error('after'); });\n"
                      "test('served', () => {});\n");
    put("repo/plain.js", "require('assert').ok(true);\n");
    expect_text(observed_tests("repo", "node a.mjs; node b.mjs\n"
                                       "node --test --experimental-test-coverage plain.js"),
                "passed a.mjs::outer\n"
                "passed a.mjs::outer::inner\n"
                "skipped a.mjs::some day\n"
                "failed b.mjs::served\n"
                "passed plain.js\n");
    expect_undisturbed("repo");
}

Test(observed_node, a_process_that_may_not_read_the_observer_runs_without_it)
{
    put("repo/a.js", "console.log('it ran');\n");
    expect_text(observed_tests("repo", "node --experimental-permission --allow-fs-read=$PWD a.js"),
                "");
    expect_has(observed_output(), "it ran\n");
    expect_has(observed_output(), "PIN ENDS 0");
}

Test(observed_node, the_samples_of_a_runner_that_is_not_observed_are_left_out)
{
    put("repo/sample.js", "require('node:test')('sample', () => { throw 1; });\n");
    put("repo/node_modules/.bin/tape",
        "#!/usr/bin/env node\n"
        "console.log('status', require('child_process').spawnSync('node', "
        "['sample.js']).status);\n");
    expect_text(observed_tests("repo", "node_modules/.bin/tape"), "");
    expect_has(observed_output(), "status 1\n");
}
