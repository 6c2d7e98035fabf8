/* What `skep ci` writes, and where. tests/integration/ci gives the files to real readers. */
#include <stdlib.h>

#include "tests/system/ci/proposed.h"
#include "tests/system/receipt/signed.h"

GATE_SUITE(ci_outputs);

#define POLICY "--policy skep.toml"
#define IMPORT "skep --home far import out/run.skep repo "
#define ALL_FILES "junit.xml\nrisks.sarif\nrun.json\nrun.skep\nsummary.md"

static void expect_gate(const char *options, int status, const char *in_junit)
{
    const struct ran ran = gate(options);
    expect_status(ran, status);
    expect_text(sh_ok("ls -A out"), ALL_FILES);
    expect_has(output("junit.xml"), in_junit);
    cr_assert_eq(sh("grep -E '<(failure|error)' out/junit.xml").status == 0, status != 0);
}

Test(ci_outputs, a_pass_leaves_every_file_and_the_checkout_alone)
{
    propose(ADD_TEST("more", "true"));
    as_github("");
    put("step-summary", "earlier\n");
    const struct ran ran = sh("cd clone; skep ci " POLICY);
    expect_status(ran, 0);
    expect_lacks(ran.out, "::error");
    const char *out = sh_ok("sed -n 's/^out=//p' step-output");
    expect_has(out, "/temp/runner/skep-ci-");
    expect_text(sh_ok("mv %s out; ls -A out; git -C clone status -s --ignored", out), ALL_FILES);
    expect_has(output("junit.xml"), "name=\"" NAMED "more\"");
    expect_has(output("junit.xml"), "tests=\"4\" failures=\"0\" errors=\"0\"");
    expect_has(output("summary.md"), "## skep: completed");
    expect_text(sh_ok("cat step-summary"), scratch_text("earlier\n%s", output("summary.md")));
    expect_text(output("run.json"), sh_ok("skep review last --json"));

    sh_ok("truncate -s 1M step-summary");
    expect_has(gate("--verify true").err, "no room left");
    expect_text(sh_ok("stat -c %%s step-summary"), "1048576");
}

Test(ci_outputs, junit_has_a_failure_exactly_when_the_gate_fails)
{
    propose("sed -i 's/1 \\* 2/1 * 3/' lib.sh");
    as_gitlab("");
    expect_gate(POLICY, 3, "double gives 6");
    expect_gate("--verify false", 3, "name=\"verdict\"><failure");
    propose(REWRITE);
    as_gitlab("");
    expect_gate(POLICY, 4, "<testsuite name=\"tests of the base\" tests=\"1\" failures=\"1\"");
    expect_gate(POLICY " --accept tests_rewritten", 0, "<skipped");
    advance_main("sed -i 's/1 \\* 2/2 * $1/' lib.sh");
    as_github("");
    expect_gate(POLICY, 3, "type=\"merge_conflict\"");
    expect_has(gate(POLICY).out, "::error title=merge_conflict,file=lib.sh::");
    expect_has(output("risks.sarif"), "test_changed");
}

Test(ci_outputs, flags_become_results_and_annotations_within_the_limit)
{
    propose("for n in $(seq 12); do ln -s a.txt \"link $n,:\"; done; echo x >.gitlab-ci.yml");
    as_github("");
    sh_ok("cd clone; skep ci --verify true >../log");
    expect_text(sh_ok("grep -c ^::warning log"), "10");
    expect_has(sh_ok("cat log"), "::warning title=new_symlink,file=link 1%2C%3A::");
    expect_has(sh_ok("cat log"), "::warning title=ci_config,file=.gitlab-ci.yml::");
    expect_has(sh_ok("cat log"), "::warning title=skep::4 more");

    expect_gate("--verify true --fail-on-risk --accept ci_config", 3, "type=\"risk_flagged\"");
    const cJSON *sarif = parsed(output("risks.sarif"));
    expect_text(field(sarif, "runs.0.results.0.suppressions.0.kind"), "external");
    expect_text(field(sarif, "runs.0.results.1.level"), "error");
    expect_text(field(sarif, "runs.0.results.1.locations.0.physicalLocation.artifactLocation.uri"),
                "link%201%2C%3A");
}

Test(ci_outputs, a_jobs_text_commands_nothing_and_its_secrets_are_masked)
{
    setenv("TOKEN", "hunter2-hunter2-hunter2", 1);
    advance_main("echo \"secret-env = ['TOKEN']\" >>skep.toml");
    put("repo/tests/test_loud.sh",
        "printf '::add-mask::x ##[group]y %%0A::stop-commands::z %s ]]> \\1\\377' $TOKEN\n"
        "printf '\\n::add-mask::x\\r::add-mask::x\\n#\\033[m#[group]y\\n' >&2\n"
        "printf '\\033[0Ksection_start:1:x\\r\\033[0K\\n' >&2; false\n");
    propose("ln -s a.txt \"$(printf 'x\\n::add-mask::x\\r##[group]y')\"");
    as_github("");
    const struct ran ran = sh("cd clone; skep ci " POLICY " --out ../out >../log 2>&1");
    expect_status(ran, 3);
    expect_has(sh_ok("cat log"), "section_start");
    expect_has(sh_ok("grep ^::error log"), "%250A");
    expect_text(sh("grep -aE '^\\s*::' log | grep -avE '^::(error|warning) title='").out, "");
    expect_text(sh("grep -alP '##\\[|[\\r\\x1b\\x01]|hunter2' log step-summary out/*.[jmx]* "
                   "out/risks.sarif")
                    .out,
                "");
    expect_has(output("junit.xml"), "[masked] ]]&#62; \\x01");
}

Test(ci_outputs, the_export_is_imported_elsewhere_under_the_policys_key)
{
    make_keys();
    put("policy.toml", "verify-command = 'true'\nreceipt-key = 'key.pem'\n");
    propose("echo more >>a.txt");
    as_gitlab("");
    expect_gate("--policy ../policy.toml", 0, "verdict");
    const cJSON *imported = parsed(sh_ok(IMPORT "--key pub.pem --json"));
    expect_text(field(imported, "state"), "completed");
    expect_text(field(imported, "base"), getenv("HEAD_SHA"));

    advance_main("echo more >>b.txt");
    as_gitlab("");
    expect_gate("--verify false", 3, "verdict");
    expect_unverified(IMPORT "--key pub.pem", "sign");
    imported = parsed(sh_ok(IMPORT "--json"));
    expect_text(field(imported, "state"), "failed");
    expect_text(field(imported, "base"), getenv("HEAD_SHA"));
}

Test(ci_outputs, held_out_tests_reach_neither_the_log_nor_a_file)
{
    put("held/tests/test_hidden.sh",
        "echo the-answer; echo the-answer >&2; touch the-answer /usr/the-answer; false\n");
    put("held/tests/test_unnamed.sh", "true\n");
    propose("echo more >>a.txt");
    as_github("");
    sh_ok("cp repo/skep.toml policy.toml; echo \"held-out = 'held'\" >>policy.toml");
    const struct ran ran =
        sh("cd clone; skep ci --policy ../policy.toml --out ../out >../log 2>&1");
    expect_status(ran, 3);
    expect_has(output("junit.xml"), "<failure");
    expect_has(output("summary.md"), "had held-out tests");
    expect_text(field(parsed(sh_ok(IMPORT "--json")), "state"), "failed");
    expect_text(sh("grep -lE 'the-answer|test_hidden|unnamed' log step-summary out/*").out, "");
    expect_has(sh_ok("cat %s/output.log", field(parsed(output("run.json")), "evidence")),
               "the-answer");
}

Test(ci_outputs, nothing_is_written_in_the_checkout_or_through_a_link)
{
    propose("ln -s ../runner away; ln -s .git/config report.json; ln -s ../runner .farmercode");
    as_gitlab("");
    sh_ok("mkdir runner out; echo mine >runner/file; ln -s runner link; ln -s absent dangling\n"
          "ln -s ../runner/file out/run.json; ln runner/file out/junit.xml");
    const char *config = sh_ok("cat clone/.git/config");
    expect_refusal("cd clone; skep ci --out reports", "is in the checkout");
    expect_refusal("cd clone; TMPDIR=dir skep ci", "is in the checkout");
    expect_refusal("cd clone; skep ci --out away/new", "is a link in a checkout");
    expect_refusal("cd clone; skep ci --out ../link/new", "leads through a link");
    expect_refusal("cd clone; skep ci --out ../dangling", "--out");
    expect_gate("--verify true", 0, "verdict");
    expect_has(sh("cd clone; skep exec --report report.json true").err, "is a link in a checkout");
    expect_refusal("skep phase run x --repo repo --start-sha main --branch b --telemetry-dir repo",
                   "is a link in a checkout");
    expect_text(sh_ok("cat clone/.git/config"), config);
    expect_text(sh_ok("ls -A runner; cat runner/file; git -C clone status -s"), "file\nmine");
}

Test(ci_outputs, a_file_that_cannot_be_written_fails_a_run_that_passed)
{
    propose("echo more >>a.txt");
    as_gitlab("");
    sh_ok("mkdir -p out/.run.skep.part");
    const struct ran ran = gate("--verify true");
    expect_status(ran, 3);
    expect_has(ran.err, "out/run.skep");
    expect_has(output("junit.xml"), "name=\"outputs\"><error");
    expect_has(output("summary.md"), "## skep: error");
}
