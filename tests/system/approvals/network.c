/* Which runs have a network, and what their records say of it. */
#include "tests/system/approvals/scene.h"

APPROVALS_SUITE(approvals_network);

Test(approvals_network, a_connection_and_a_denial_are_in_the_record_and_in_review)
{
    struct ended run =
        run_python("--network SITE.test.", NEED("site.test") "reach('other.test'); change()");
    expect_completed(run);
    expect_field(run, "connections.0.host", "site.test");
    expect_field(run, "connections.0.port", "80");
    expect_field(run, "connections.0.count", "1");
    cr_assert_gt(json_integer(json_first(json_get(run.record, "connections")), "bytes_received", 0),
                 (int64_t)sizeof(PAGE));
    expect_field(run, "denials.0.kind", "network");
    expect_field(run, "denials.0.target", "other.test");
    expect_field(run, "pending", "null");
    expect_text(field(parsed(evidence("task.json")), "permissions.network"), json("['site.test']"));
    expect_text(sh_ok("cat served"), "site.test");
    const char *review = sh_ok("skep review $ID");
    expect_has(review, "connected  site.test:80, 1 time; sent ");
    expect_has(review, "denied     network other.test");
    expect_has(review, "(--network other.test)");
}

Test(approvals_network, coding_has_none_until_the_operator_or_the_project_gives_one)
{
    expect_pending(run_python("", NEED("site.test") "change()"), "network_denied", "['site.test']",
                   "[]");
    expect_text(sh_ok("cat served"), "");
    sh_ok("skep project setup repo --network site.test");
    expect_completed(run_python("", NEED("site.test") "change()"));
}

Test(approvals_network, a_runs_resolve_comes_before_the_projects)
{
    sh_ok("skep project setup repo --network site.test --resolve site.test=127.0.0.1:1");
    struct ended run = run_python("", NEED("site.test") "change()");
    expect_failed(run, "worker_reported");
    expect_has(field(run.record, "connections.0.error"), "refused");
    expect_completed(
        run_python("--resolve site.test=127.0.0.1:8080", NEED("site.test") "change()"));
}

Test(approvals_network, other_castes_refuse_the_flag_by_name)
{
    expect_refusal("skep run repo --caste script pass --network site.test",
                   "the script caste never has a network, so it refuses --network");
    expect_refusal("skep run repo --caste verifier --verify true --network site.test",
                   "the verifier caste never has a network");
    expect_refusal("skep run repo --caste script pass --resolve site.test=127.0.0.1",
                   "refuses --resolve");
    expect_refusal("skep run repo x --network https://site.test/page", "--network site.test");
    expect_text(sh_ok("skep status --json"), "[]");
}

Test(approvals_network, other_castes_ignore_the_projects_and_never_wait_for_one)
{
    sh_ok("skep project setup repo --network site.test");
    static const char *const runs[] = {"--caste script '#!/bin/sh\ncurl -s site.test'",
                                       "--caste verifier --verify 'curl -s site.test'"};
    for (size_t i = 0; i < LENGTH(runs); i++) {
        struct ended run = run_json("repo %s", runs[i]);
        expect_failed(run, "worker_reported");
        expect_field(run, "denials.0.target", "site.test");
        expect_has(field(run.record, "denials.0.hint"), "caste never has a network");
    }
    expect_text(sh_ok("cat served"), "");
}

Test(approvals_network, verification_has_none_and_offers_none)
{
    sh_ok("skep project setup repo --network site.test --verify-command 'curl -s site.test'");
    struct ended run = run_python("--network '*'", "change()");
    expect_failed(run, "reverify_failed");
    expect_field(run, "denials.0.hint", "no flag allows this: verification never has a network");
    expect_text(sh_ok("cat served"), "");
}

Test(approvals_network, minimal_drops_the_projects_grants_and_keeps_its_limits)
{
    sh_ok("skep project setup repo --network site.test --env-allow GATE --hide b.txt");
    expect_pending(run_python("--minimal",
                              "assert 'GATE' not in os.environ\n"
                              "assert not os.path.exists('b.txt')\n" NEED("site.test") "change()"),
                   "network_denied", "['site.test']", "[]");
    expect_completed(decide("--approve"));
    expect_text(field(parsed(evidence("task.json")), "permissions.shell_allowlist"), "[]");
}
