/* The examples of skep-castes(7), taken from the page and run as they stand. */
#include <string.h>

#include "tests/system/castes/replies.h"

EMBED(page, "man/skep-castes.7");

#define DISPLAY "\n.Bd -literal"

/* The displays under a heading that hold `words`, as a reader sees them. */
static const char *examples(const char *heading, const char *words)
{
    const char *start = strstr(page, scratch_text("\n%s\n", heading));
    cr_assert_not_null(start, "the page has no %s", heading);
    const char *end = strstr(start + 1, "\n.S"), *all = "";
    for (const char *at = start; (at = strstr(at + 1, DISPLAY)) && at < end;) {
        const char *text = strchr(at + 1, '\n');
        const char *display = scratch_text("%.*s", (int)(strstr(text, "\n.Ed") - text), text);
        if (strstr(display, words))
            all = scratch_text("%s%s", all, display);
    }
    cr_assert(*all, "%s has no example", heading);
    put("roff", all);
    return sh_ok("sed 's/\\\\&//g; s/\\\\e/\\\\/g' roff");
}

static void enter(void)
{
    model_enter();
    sh_ok("%s", examples(".Sh DESCRIPTION", "git init"));
    sh_ok("skep provider set --kind openai --model tiny --api-key-env OPENAI_API_KEY "
          "--endpoint http://127.0.0.1:8401/v1");
}

TestSuite(castes_manual, .init = enter, .fini = fixture_leave);

static const char *examples_of(const char *caste)
{
    return examples(scratch_text(".Ss %s", caste), "skep run ");
}

/* Gives the record of the last run. */
static struct ended follow(const char *caste)
{
    const char *printed = sh_ok("%s", examples_of(caste));
    const char *id = field(parsed(sh_ok("skep status --json")), "0.task_id");
    struct ended run = ended_as(sh("skep review %s --json", id));
    expect_field(run, "caste", caste);
    expect_field(run, "state", "completed");
    run.ran.out = printed;
    return run;
}

Test(castes_manual, every_caste_has_an_example)
{
    const cJSON *castes = parsed(sh_ok("skep castes --json"));
    cr_assert_eq(json_count(castes), 8, "a new caste's example needs a test here");
    json_each (caste, castes)
        examples_of(field(caste, "name"));
}

Test(castes_manual, coding)
{
    expect_field(follow("coding"), "reverify.confirmed", "true");
    expect_text(sh_ok("git -C demo rev-parse 'fix^{tree}'"), sh_ok("echo $TREE"));
}

Test(castes_manual, script)
{
    expect_has(field(follow("script").record, "artifacts"), "sizes.txt");
}

Test(castes_manual, verifier)
{
    expect_field(follow("verifier"), "verification.outcome", "passed");
}

Test(castes_manual, audit)
{
    follow("audit");
    expect_has(sh_ok("cat \"$PATCH\""), "+requests==2.31.0");
}

Test(castes_manual, researcher)
{
    put("offline/skep", "#!/bin/sh\nexec probe offline -- python3 -IS \"$SCRATCH/tools/site.py\" "
                        "'This domain is for use in examples.' \"$BUILD/bin/skep\" \"$@\"\n");
    sh_ok("skep project setup demo --resolve example.org=127.0.0.1:8080");
    follow("researcher");
    expect_has(evidence("artifacts/report.md"), "for use in examples");
}

Test(castes_manual, reviewer)
{
    model_script("{'say': '{\"verdict\": \"ship\", \"findings\": []}'}");
    expect_has(follow("reviewer").ran.out, "review.md");
    expect_has(message_sent(0, 1), "+total() { echo $(($1 + $2)); }");
}

Test(castes_manual, document)
{
    model_script("{'say': 'The total is checked by test.sh.'}");
    expect_has(field(follow("document").record, "summary"), "2 files; it holds the 2 required");
    expect_has(message_sent(0, 1), "total() { echo $(($1 - $2)); }");
}

Test(castes_manual, curator)
{
    expect_has(follow("curator").ran.out, "Never round a price");
    put("inbox.json", examples(".Ss curator", "\"items\""));
    expect_end(run_json("demo --caste curator --inbox inbox.json"), 0, "null", "2 proposals");
}

Test(castes_manual, each_example_of_a_class_gets_that_class)
{
    put("page", page);
    const char *table = sh_ok("sed -n '/^.It Sy Class /,/^.El/s/^.It \\([a-z_]*\\) Ta /\\1 /p' page"
                              " | tee table | sort");
    expect_text(sh_ok("wc -l < table"), "7");
    sh_ok("cut -d ' ' -f 2- table | xargs -d '\\n' -n 1 skep memory note --repo demo");
    expect_completed(run_json("demo --caste curator"));
    const char *got = "";
    json_each (item, parsed(sh_ok("skep memory proposals --repo demo --json")))
        got = scratch_text("%s%s %s\n", got, field(item, "memory_class"), field(item, "content"));
    put("got", got);
    expect_text(sh_ok("sort got"), table);
}
