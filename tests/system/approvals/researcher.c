/* The researcher, through the sandbox and its gate. */
#include "tests/system/approvals/scene.h"

APPROVALS_SUITE(approvals_researcher);

static struct ended research(const char *options, const char *sources)
{
    return run_json("repo --caste researcher %s 'Question: What is a skep woven from?\n"
                    "Sources: %s'",
                    options, sources);
}

Test(approvals_researcher, quotes_what_is_granted_and_lists_what_is_not)
{
    struct ended run = research("--network site.test", "http://site.test/a http://other.test/b "
                                                       "http://site.test/to/http://other.test/c");
    expect_completed(run);
    expect_field(run, "patch", "null");
    expect_field(run, "connections.0.host", "site.test");
    expect_field(run, "denials.0.target", "other.test");
    const cJSON *sources = parsed(evidence("artifacts/sources.json"));
    expect_text(field(sources, "0.outcome"), "fetched");
    expect_text(field(sources, "0.sha256"), sh_ok("printf '" PAGE "' | sha256sum | cut -c-64"));
    expect_text(field(sources, "1.outcome"), "denied");
    expect_text(field(sources, "1.allowed"), "false");
    expect_text(field(sources, "2.outcome"), "redirected-away");
    expect_text(evidence("artifacts/sources/01.body"), PAGE);
    expect_has(evidence("artifacts/report.md"), "woven from straw");
    expect_has(evidence("artifacts/report.html"), "woven from straw");
    expect_text(sh_ok("sort -u served"), "site.test");
}

Test(approvals_researcher, with_none_fetched_it_waits_for_each_host_in_turn)
{
    expect_pending(research("", "http://site.test/to/http://other.test/"), "network_denied",
                   "['site.test']", "[]");
    expect_pending(decide("--approve"), "network_denied", "['other.test']", "[]");
    expect_completed(decide("--approve"));
    expect_text(field(parsed(evidence("artifacts/sources.json")), "0.final_url"),
                "http://other.test/");
}

Test(approvals_researcher, fails_when_no_grant_would_help)
{
    expect_failed(
        research("--network site.test --resolve site.test=127.0.0.1:1", "http://site.test/"),
        "worker_reported");
    expect_text(field(parsed(evidence("artifacts/sources.json")), "0.outcome"), "failed");
}
