/* The researcher caste. */
#include <stdlib.h>

#include "tests/system/worker/site.h"

DRIVE_SUITE(worker_researcher);

#define QUESTION "Question: How far do bees fly?\nSources: "
#define ANSWER "Bees fly up to 5 km from the hive."
#define OTHER "http://127.0.0.1:8002"
#define SECURE "https://127.0.0.1:8443"

static struct driven research(const char *sources, const char *network)
{
    put("../site/bees.html", "<title>Bees</title><p>Wasps are different.<h2>Range</h2><p>" ANSWER);
    return site_research(
        (struct drive){.instructions = scratch_text(QUESTION "%s", sources), .network = network});
}

static const char *source_field(const char *path)
{
    return field(parsed(sh_ok("cat .artifacts/sources.json")), path);
}

static void expect_in_reports(const char *text)
{
    expect_has(sh_ok("cat .artifacts/report.md"), text);
    expect_has(sh_ok("cat .artifacts/report.html"), text);
}

static void expect_source(int index, const char *outcome, const char *detail)
{
    expect_has(source_field(scratch_text("%d.detail", index)), detail);
    expect_text(source_field(scratch_text("%d.outcome", index)), outcome);
    expect_text(source_field(scratch_text("%d.fetched", index)),
                text_is(outcome, "fetched") ? "true" : "false");
    expect_in_reports(scratch_text("Source %d, %s:", index + 1, outcome));
}

Test(worker_researcher, quotes_the_matching_passage_and_keeps_the_evidence)
{
    struct driven driven = research(SITE "/to//gzip/bees.html", SITE_GRANT);
    expect_ending(driven, "completed", "fetched 1 of 1 source and quoted 1 passage");
    expect_has(sh_ok("cat .artifacts/report.md"),
               "> “" ANSWER "”\n\nSource 1: `" SITE "/gzip/bees.html`, under “Range”");
    expect_in_reports(ANSWER);
    expect_lacks(sh_ok("cat .artifacts/report.*"), "Wasps");

    expect_text(source_field("0.url"), SITE "/to//gzip/bees.html");
    expect_text(source_field("0.final_url"), SITE "/gzip/bees.html");
    expect_text(source_field("0.allowed"), "true");
    expect_text(source_field("0.status"), "200");
    sh_ok("date -d %s && cmp %s ../site/bees.html", source_field("0.fetched_at"),
          source_field("0.body"));
    expect_has(sh_ok("sha256sum ../site/bees.html"), source_field("0.sha256"));

    const char *declared[] = {"sources/01.body", "report.md", "report.html", "sources.json"};
    for (size_t i = 0; i < LENGTH(declared); i++)
        expect_has(field(driven.result, "artifacts"), scratch_text(".artifacts/%s", declared[i]));
}

Test(worker_researcher, lists_each_source_that_it_could_not_use)
{
    put("../site/bees.pdf", ANSWER);
    struct driven driven =
        research(SITE "/bees.pdf " SITE "/absent " SITE "/swell " SITE "/cut " SITE "/loop " SITE
                      "/to/ftp://127.0.0.1:8002/ http://127.0.0.1:8003",
                 SITE_GRANT "\n127.0.0.1:8002\n127.0.0.1:8003");
    expect_ending(driven, "completed", "fetched 1 of 7 sources");
    expect_in_reports("no passage matches the question");
    expect_source(0, "fetched", "kept but not quoted: application/pdf");
    expect_source(1, "failed", "HTTP 404");
    expect_source(2, "oversized", "limit of 8");
    expect_source(3, "failed", "96 bytes");
    expect_source(4, "failed", "more than 10 times");
    expect_source(5, "failed", "not an http or https URL");
    expect_source(6, "failed", "connect");
    expect_text(sh_ok("ls .artifacts/sources"), "01.body");
}

Test(worker_researcher, dials_a_host_that_is_not_granted_but_asks_it_nothing)
{
    struct driven driven = research(OTHER "/bees.html " SITE "/to/" OTHER "/bees.html", SITE_GRANT);
    expect_ending(driven, "failed", "no source could be fetched; add --network 127.0.0.1:8002");
    expect_source(0, "denied", "add --network 127.0.0.1:8002");
    expect_source(
        1, "redirected-away",
        "redirects to 127.0.0.1:8002, which is not granted; add --network 127.0.0.1:8002");
    expect_text(source_field("0.allowed"), "false");
    expect_text(source_field("1.allowed"), "true");
    /* The third is the site's own. */
    expect_text(sh_ok("grep 8002$ ../site.log | grep -c ^connection"), "3");
    expect_lacks(sh_ok("cat ../site.log"), "GET 8002");
    expect_lacks(sh_ok("ls .artifacts"), "sources\n");
}

Test(worker_researcher, follows_a_redirect_to_another_granted_host)
{
    expect_ending(research(SITE "/to/" OTHER "/bees.html", SITE_GRANT "\n127.0.0.1:8002"),
                  "completed", "quoted 1 passage");
    expect_text(source_field("0.final_url"), OTHER "/bees.html");
}

Test(worker_researcher, trusts_a_certificate_only_if_told_to)
{
    site_certify();
    expect_ending(research(SECURE "/bees.html", "127.0.0.1:8443"), "failed", "CURL_CA_BUNDLE");
    const char *variables[] = {"CURL_CA_BUNDLE", "SSL_CERT_FILE"};
    for (size_t i = 0; i < LENGTH(variables); i++) {
        setenv(variables[i], "../site.pem", 1);
        expect_ending(research(SECURE "/bees.html", "127.0.0.1:8443"), "completed", "quoted 1");
        unsetenv(variables[i]);
    }
}

Test(worker_researcher, uses_no_proxy_and_no_credentials)
{
    setenv("http_proxy", OTHER, 1);
    put("../home/.netrc", "default login me password hunter2\n");
    expect_ending(research("http://me:hunter2@127.0.0.1:8001/bees.html", SITE_GRANT), "completed",
                  "quoted 1");
    expect_source(0, "fetched", "credentials in its URL were not sent");
    expect_lacks(sh_ok("cat .artifacts/*.* .events/*"), "hunter2");
    expect_lacks(sh_ok("cat ../site.log"), "Authorization");
    expect_lacks(sh_ok("cat ../site.log"), "GET 8002");
}

Test(worker_researcher, fetches_several_at_once)
{
    expect_ending(research(sh_ok("seq -f " SITE "/together/%%g 32"), SITE_GRANT), "completed",
                  "fetched 32 of 32");
}

Test(worker_researcher, gives_up_on_a_stalled_source_within_the_budget)
{
    struct driven driven = site_research((struct drive){
        .instructions = QUESTION SITE "/stall", .network = SITE_GRANT, .wall_clock_seconds = 1});
    expect_ending(driven, "failed", "timed out");
    expect_source(0, "failed", "timed out");
}

Test(worker_researcher, hostile_text_stays_text_in_both_reports)
{
    const char *hostile = "bees &lt;img src=x&gt; ![a](http://a.test/) www.a.test me@a.test `*b*` "
                          "&#27;[2J\u202e\u202c&amp;lt;";
    put("../site/x.html",
        scratch_text("<title>%s</title><h1>%s</h1><p># %s", hostile, hostile, hostile));
    struct driven driven = site_research((struct drive){
        .instructions = "Question: bees <img src=x>\033 [a](b)\nSources: " SITE "/x.html?`<img",
        .network = SITE_GRANT});
    expect_ending(driven, "completed", "quoted 1 passage");
    expect_has(sh_ok("cat .artifacts/report.md"),
               "> “# bees &lt;img src=x&gt; !\\[a\\]\\(http\\://a.test/) www\\.a.test me`@`a.test "
               "&#96;\\*b\\*&#96; \\[2J&amp;lt;”");
    expect_lacks(sh_ok("cat .artifacts/report.md"), "](");
    expect_has(sh_ok("cat .artifacts/report.html"), "default-src 'none'");
    const char *both = sh_ok("cat .artifacts/report.*");
    const char *live[] = {"<img", "<a ", "\033", "\u202c"};
    for (size_t i = 0; i < LENGTH(live); i++)
        expect_lacks(both, live[i]);
}

Test(worker_researcher, rejects_unusable_instructions_before_fetching_anything)
{
    expect_ending(research(SITE "/bees.html nonsense", SITE_GRANT), "rejected", "\"nonsense\"");
    expect_lacks(sh_ok("cat ../site.log"), "8001");
}
