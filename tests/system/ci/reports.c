/* `review --markdown` and `project list`. */
#include <string.h>

#include "tests/system/run/fixture.h"

RUN_SUITE(ci_reports);

Test(ci_reports, markdown_keeps_a_jobs_text_inside_its_fences)
{
    commit_in_repo("printf '```\\n````\\n' >a.txt");
    expect_completed(run_commands("", "echo '<img src=x> @bo ::error::x' | tee -a a.txt >@bo"));
    const char *page = sh_ok("skep review $ID --markdown | tee page");
    expect_has(page, "## skep: completed");
    expect_has(page, "\n`````diff\n");
    expect_has(page, "+<img src=x> @bo");
    expect_lacks(page, "::error");
    const char *outside = sh_ok("sed '/^```text/,/^```$/d; /^`````diff/,/^`````$/d' page");
    cr_assert_null(strpbrk(outside, "<@["), "%s", outside);
    expect_refusal("skep review $ID --markdown --json", "not both");
}

Test(ci_reports, markdown_fits_in_a_pull_request)
{
    expect_completed(run_commands("", "seq 100000 >a.txt; seq -f name-%090g 200 | xargs touch"));
    const char *page = sh_ok("skep review $ID --markdown");
    cr_assert_lt(strlen(page), 65536);
    expect_has(page, "```\n\nThe rest is left out");
}

Test(ci_reports, lists_projects)
{
    expect_text(sh_ok("skep project list"), "No projects yet.");
    cr_assert_eq(json_count(parsed(sh_ok("skep project list --json"))), 0);
    sh_ok("skep project setup repo --verify-command 'make test'");
    expect_has(sh_ok("skep project list"), "/repo\n  verify-command  make test");
    expect_text(field(parsed(sh_ok("skep project list --json")), "0.verify_command"), "make test");
}
