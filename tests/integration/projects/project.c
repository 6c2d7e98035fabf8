#include "tests/integration/projects/project.h"

#include <stdlib.h>

/* A build may outlast the patience of one shell command. */
#define MOST_MINUTES 20

void project_copy(const char *folder, const char *paths)
{
    cr_assert_not_null(getenv("SOURCE"), "run these tests with scripts/test-integration");
    fixture_enter();
    sh_ok("rm -rf repo; mkdir repo; cd \"$SOURCE/%s\" && cp -R %s \"$SCRATCH/repo\"", folder,
          paths);
    commit_in_repo("git init -q --template=");
}

struct ended project_work(const char *arguments, const char *commands)
{
    put("steps", commands);
    sh_ok("rm -f status\n"
          "{ env --default-signal SKEP_SHELL_WORKER_CMD='sh -exc' skep run --json --worker shell "
          "%s - < steps &\n"
          "  " RECORD_STATUS("wait $!", "status") "; } > record 2> progress &",
          arguments);
    for (int minute = 0; minute < MOST_MINUTES; minute++) {
        if (sh("timeout 60 sh -c 'until test -e status; do sleep 0.1; done'").status == 0)
            break;
    }
    return ended_as(sh("cat record; tail -n 60 progress >&2; exit $(cat status || echo 124)"));
}

void project_land(struct ended run, const char *files, const char *options)
{
    expect_completed(run);
    expect_field(run, "reverify.confirmed", "true");
    expect_field(run, "denials", "[]");
    expect_field(run, "changed_files", files);
    const char *branch =
        field(parsed(sh_ok("skep review $ID --approve --json %s", options)), "branch");
    expect_text(sh_ok("git -C repo rev-parse '%s^{tree}'", branch), field(run.record, "tree"));
    expect_text(sh_ok("git -C repo status --porcelain"), "");
}
