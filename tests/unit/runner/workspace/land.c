#include "runner/workspace/delivery/land.h"

#include "tests/support/shell.h"

SCRATCH_SUITE(landing);

static int land_one_file(const char *name, struct error *err)
{
    cleanup(repository_close) struct repository repository = {0};
    struct id_text commit;
    const struct landing landing = {.objects = "own",
                                    .base = sh_ok("git -C repo rev-parse HEAD"),
                                    .tree =
                                        sh_ok("export GIT_DIR=repo/.git GIT_OBJECT_DIRECTORY=own\n"
                                              "blob=$(echo text | git hash-object -w --stdin)\n"
                                              "printf '100644 blob %%s\\t%s\\n' $blob | git mktree",
                                              name),
                                    .branch = "landed",
                                    .message = "Land\n"};
    cr_assert_eq(repository_open(&repository, "repo", err), 0);
    return land(&repository, &landing, &commit, err);
}

/* Capture refuses such a name, so only a subverted inspector would store one. */
Test(landing, refuses_a_tree_with_a_name_that_git_forbids)
{
    auto_error struct error err = {0};
    sh_ok("git init -q repo; mkdir own\n"
          "git -C repo -c user.name=a -c user.email=a@skep.invalid commit -qm base --allow-empty");
    cr_assert_eq(land_one_file(".GIT", &err), -1);
    expect_has(err.cause, "git forbids the name .GIT");
    expect_text(sh_ok("git -C repo branch --list landed"), "");
    cr_assert_eq(land_one_file("plain", &err), 0, "%s", err.cause);
}
