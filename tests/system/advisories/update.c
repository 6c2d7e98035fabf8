#include "tests/support/shell.h"

#define MIRROR "http://127.0.0.1:8001"
#define STORED "\"$SKEP_HOME\"/advisories"

EMBED(advisories_mirror, "tests/system/advisories/mirror.py");

SCRATCH_SUITE(advisories_update);

static struct ran update_with(const char *environment, const char *arguments)
{
    put("mirror.py", advisories_mirror);
    return sh("%s probe offline -- python3 mirror.py skep advisories update %s", environment,
              arguments);
}

static const cJSON *update(const char *environment, const char *arguments)
{
    struct ran ran = update_with(environment, scratch_text("--json %s", arguments));
    expect_status(ran, 0);
    return parsed(ran.out);
}

Test(advisories_update, stores_each_export_and_status_describes_it)
{
    expect_has(sh_ok("skep advisories status"), "skep advisories update");
    struct ran ran = update_with("EDITION=3", "--from " MIRROR "/osv/");
    expect_status(ran, 0);
    expect_has(ran.out, "3 advisories  updated, from " MIRROR "/osv/crates.io/all.zip");
    expect_text(sh_ok("LC_ALL=C ls " STORED), "Go.zip\nPyPI.zip\ncrates.io.zip\nnpm.zip");
    const cJSON *status = parsed(sh_ok("skep advisories status --json"));
    expect_text(field(status, "files.1.source"), MIRROR "/osv/PyPI/all.zip");
    expect_text(field(status, "files.1.ecosystems.PyPI"), "3");
    expect_text(field(status, "files.1.ecosystems.npm"), "0");
    sh_ok("sed -i 's/\"checked_ms\":[^,}]*/\"checked_ms\":1000/' " STORED "/.Go.zip.receipt");
    expect_has(sh_ok("skep advisories status"), " days ago, from " MIRROR "/osv/Go/all.zip");
}

Test(advisories_update, downloads_only_what_changed)
{
    const char *const sources[] = {"--ecosystem go --from " MIRROR "/dated",
                                   "--ecosystem go --from " MIRROR "/osv"};
    for (size_t i = 0; i < LENGTH(sources); i++) {
        expect_text(field(update("", sources[i]), "files.0.outcome"), "updated");
        expect_text(field(update("", sources[i]), "files.0.outcome"), "unchanged");
        expect_has(sh_ok("cat mirror.log"), "304");
    }
    expect_text(field(update("EDITION=2", sources[1]), "files.0.advisories"), "2");
    sh_ok("echo damage >>" STORED "/Go.zip");
    expect_has(sh_ok("skep advisories status"), "changed by hand");
    expect_text(field(update("EDITION=2", sources[1]), "files.0.outcome"), "updated");
    expect_text(sh_ok("ls " STORED), "Go.zip");
}

Test(advisories_update, a_bad_download_keeps_the_stored_copy)
{
    static const char *const faults[][2] = {
        {"missing", "HTTP 404"},    {"cut", "cut short"},
        {"half", "zip is damaged"}, {"page", "not a zip"},
        {"empty", "no advisories"}, {"broken", "0.json: invalid JSON at line 2"},
        {"loop", "redirects"},      {"local", "redirects away"},
        {"stall", "--timeout"},
    };
    update("", "--from " MIRROR "/osv/npm/all.zip");
    sh_ok("cp " STORED "/npm.zip local.zip && cp -a " STORED " before");
    for (size_t i = 0; i < LENGTH(faults); i++) {
        bool stalls = text_is(faults[i][0], "stall");
        struct ran ran = update_with("", scratch_text("--ecosystem npm --from " MIRROR "/%s %s",
                                                      faults[i][0], stalls ? "--timeout 1" : ""));
        expect_status(ran, 3);
        expect_has(ran.err, faults[i][1]);
        expect_has(ran.err, "the stored copy stays");
        sh_ok("diff -r before " STORED);
    }
}

Test(advisories_update, one_failure_does_not_stop_the_rest)
{
    struct ran ran = update_with("", "--json --from " MIRROR "/partial");
    expect_status(ran, 3);
    expect_text(field(parsed(ran.out), "files.1.outcome"), "failed");
    expect_has(field(parsed(ran.out), "files.1.error"), "HTTP 404");
    expect_text(sh_ok("LC_ALL=C ls " STORED), "Go.zip\nPyPI.zip\ncrates.io.zip");
}

Test(advisories_update, takes_one_json_file)
{
    const cJSON *report = update("", "--from " MIRROR "/map/floors.json");
    expect_text(field(report, "files.0.advisories"), "1");
    expect_text(sh_ok("cat " STORED "/extra-floors.json"), "{\"left\": \"1.2.0\"}");
}

Test(advisories_update, uses_the_proxy_in_the_environment)
{
    update("http_proxy=" MIRROR, "--ecosystem npm --from http://127.0.0.1:8003/osv");
    expect_text(sh_ok("cat mirror.log"), "200 http://127.0.0.1:8003/osv/npm/all.zip -");
}

Test(advisories_update, credentials_reach_their_server_alone)
{
    update("", "--ecosystem npm --from 'http://me:hunter2@127.0.0.1:8001/moved?key=hunter2'");
    expect_text(sh_ok("cat mirror.log"),
                "302 /moved/npm/all.zip?key=hunter2 Basic bWU6aHVudGVyMg==\n"
                "200 /osv/npm/all.zip -");
    expect_status(sh("grep -r hunter2 \"$SKEP_HOME\""), 1);
    static const char *const attempts[][2] = {
        {"", "--json --from http://me:hunter2@127.0.0.1:8001/missing"},
        {"", "--from http://me:hunter2/x@127.0.0.1:8001/osv"},
        {"", "--from ftp://me:hunter2@127.0.0.1:8001/osv"},
        {"", "--from " MIRROR "/osv http://me:hunter2@127.0.0.1:8001/osv"},
        {"http_proxy=odd://me:hunter2@127.0.0.1:8001", "--from " MIRROR "/osv"},
    };
    for (size_t i = 0; i < LENGTH(attempts); i++) {
        struct ran ran = update_with(attempts[i][0], attempts[i][1]);
        cr_assert_neq(ran.status, 0, "%s", ran.command);
        expect_has(ran.err, "skep: ");
        expect_lacks(scratch_text("%s%s", ran.out, ran.err), "hunter2");
    }
}

Test(advisories_update, refuses_a_wrong_request)
{
    static const char *const requests[][2] = {
        {"--from ./osv", "--advisories PATH"},
        {"--from " MIRROR "/osv --ecosystem maven", "PyPI, npm, Go and crates.io"},
        {"--from " MIRROR "/map/a.json --ecosystem npm", "one file"},
    };
    for (size_t i = 0; i < LENGTH(requests); i++) {
        struct ran ran = update_with("", requests[i][0]);
        expect_status(ran, 2);
        expect_has(ran.err, requests[i][1]);
        expect_text(sh_ok("cat mirror.log"), "");
    }
}
