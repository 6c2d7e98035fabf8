/* State directories that releases wrote, which every later one must open whole. */
#include <stdlib.h>
#include <string.h>

#include "tests/support/shell.h"

EMBED(unpack_script, "tests/system/stores/unpack.py");
EMBED(first_release, "tests/system/stores/first-release.json");
EMBED(current_release, "tests/system/stores/current.json");

SCRATCH_SUITE(stores);

/* A later release may print more members, but none may go or change. */
static void expect_kept(const cJSON *then, const cJSON *now, const char *where)
{
    cr_assert_not_null(now, "%s is gone", where);
    if (cJSON_IsObject(then)) {
        for (const cJSON *member = then->child; member; member = member->next)
            expect_kept(member, cJSON_GetObjectItemCaseSensitive(now, member->string),
                        scratch_text("%s.%s", where, member->string));
    } else if (cJSON_IsArray(then)) {
        cr_assert_eq(json_count(now), json_count(then), "%s has another length", where);
        now = json_first(now);
        for (const cJSON *item = then->child; item; item = item->next, now = now->next)
            expect_kept(item, now, where);
    } else {
        cr_assert(cJSON_Compare(then, now, true), "%s was %s, and is %s", where, field(then, ""),
                  field(now, ""));
    }
}

/* Each run's id is then in the variable that is named for what became of it. */
static void unpack(const char *fixture)
{
    put("unpack.py", unpack_script);
    put("fixture.json", fixture);
    const cJSON *contents = parsed(sh_ok("./unpack.py fixture.json && git -C repo reset -q"));
    for (const cJSON *run = json_get(contents, "runs")->child; run; run = run->next)
        setenv(run->string, run->valuestring, 1);
    const cJSON *printed = json_get(contents, "printed");
    cr_assert_geq(json_count(json_get(printed, "status")), 9);
    for (const cJSON *then = printed->child; then; then = then->next)
        expect_kept(then, parsed(sh_ok("skep %s --json", then->string)), then->string);
}

static void expect_whole(const char *fixture)
{
    unpack(fixture);
    sh_ok("for id in $(ls state/runs); do skep review $id && skep logs $id || exit\n"
          "  test $id = $lost || skep review $id --check || exit; done");
    expect_has(sh("skep review $lost --check").out, "unsealed: run");
    expect_has(sh_ok("skep review $landed --approve"), "already approved");
    expect_has(sh("skep review $denied --approve").err, "denied by ada");
    expect_text(sh_ok("skep review $waiting --approve > /dev/null && cd repo && git fsck >&2 && "
                      "git diff --name-status main skep/$waiting | xargs"),
                "D b.txt A dir/new");
    const cJSON *resumed = parsed(sh_ok("skep review $pending --approve --json"));
    expect_text(field(resumed, "changed_files"), "[\"b.txt\",\"d.txt\"]");
    expect_text(field(resumed, "reverify.commands.0"), "test -s a.txt");
    const cJSON *sequel =
        parsed(sh_ok("skep run --continue $waiting --json "
                     "'{\"steps\": [{\"op\": \"delete\", \"path\": \"dir/new\"}]}'"));
    expect_text(field(sequel, "changed_files"), "[\"b.txt\"]");
}

Test(stores, that_of_the_first_release_opens_whole)
{
    expect_whole(first_release);
    expect_has(sh_ok("skep review $cut_short --check"), "unsealed  output.log");
}

Test(stores, that_of_this_release_opens_whole)
{
    expect_whole(current_release);
    scratch_go_offline();
    server_start("serve", "skep serve");
    sh_ok("until test -e serve.status || skep review $queued --check; do sleep 0.1; done");
    expect_has(sh_ok("skep review $queued"), "+queued");
}

/* Its records have no hash of the objects' names. */
Test(stores, the_first_releases_evidence_is_checked_too)
{
    static const char *const cases[][2] = {
        {"echo >> change.patch", "altered   change.patch"},
        {"rm output.log; sed -i /output.log/d SHA256SUMS", "altered   SHA256SUMS"},
        {": > more", "added     more"},
        {"for file in objects/*/*; do truncate -s -1 $file; done", "altered   objects/"},
        {"rm objects/$(printf '\\0\\377' | git hash-object --stdin | sed 's,..,&/,')",
         "removed   objects/"},
        {": > objects/more", "added     objects/more"},
    };
    unpack(first_release);
    sh_ok("cp -a state/runs/$waiting kept");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct ran ran = sh("cd state/runs; rm -r $waiting; cp -a ../../kept $waiting\n"
                            "cd $waiting; %s; skep review $waiting --check",
                            cases[i][0]);
        expect_status(ran, 3);
        expect_has(ran.out, cases[i][1]);
        expect_has(sh("skep review $waiting --approve").err, "is damaged");
    }
}

/* A migration with no new fixture would leave its own tables untested for the next release. */
Test(stores, the_fixture_of_this_release_has_every_migration)
{
    const char *version =
        sh_ok("skep status >&2; python3 -c 'import sqlite3; print(*sqlite3.connect("
              "\"state/skep.db\").execute(\"PRAGMA user_version\").fetchone())'");
    cr_assert_not_null(strstr(current_release, scratch_text("PRAGMA user_version = %s;", version)),
                       "write it again: scripts/write-store");
}
