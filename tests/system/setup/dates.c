/* What a tool that goes by the times of files makes of a layer, and of a carried directory. */
#include "tests/system/run/fixture.h"

#define MAKE "make -s && grep -q alpha out/a && grep -q . out/b"

static void enter(void)
{
    fixture_enter();
    put("repo/Makefile", "all: out/a out/b\n"
                         "out/%: %.txt\n"
                         "\tmkdir -p out; cp $< $@; echo made $@\n");
    commit_in_repo("printf 'out/\\n__pycache__/\\n' >> .gitignore");
}

TestSuite(setup_dates, .init = enter, .fini = fixture_leave);

Test(setup_dates, what_a_fitting_layer_built_is_not_built_again)
{
    sh_ok("skep project setup repo --setup-command make --verify-command 'make -q'");
    expect_completed(run_json("repo --caste verifier"));
    /* A checkout is dated 2 s back, and the next one must be newer than the layer. */
    sh_ok("sleep 3; rm -rf state/cache/snapshots");
    strings_each (mode, &modes) {
        struct ended run = run_commands(
            mode, "make -q; git diff-index --quiet HEAD; echo more >> a.txt; make | grep out/a");
        expect_completed(run);
        expect_field(run, "changed_files", "[\"a.txt\"]");
        put("script", "#!/bin/sh\nmake -q\n");
        run = run_json("repo - --caste script %s < script", mode);
        expect_completed(run);
        expect_lacks(field(run.record, "artifacts"), "b.txt");
    }
}

Test(setup_dates, a_worker_that_goes_on_from_edits_rebuilds_them)
{
    sh_ok("skep project setup repo --setup-command make --verify-command true");
    expect_completed(run_commands("", "echo more >> a.txt"));
    expect_completed(ended_as(sh("SKEP_SHELL_WORKER_CMD='sh -c \"make && grep more out/a\"' "
                                 "skep run --json --continue $ID --worker shell x")));
}

Test(setup_dates, nothing_in_a_carried_directory_passes_for_up_to_date)
{
    sh_ok("skep project setup repo --verify-command '" MAKE "'");
    commit_in_repo("git checkout -q -b pull; echo broken > a.txt");
    expect_status(run_json("repo --caste verifier --ref pull").ran, 3);
    /* The checkout's build is newer than that snapshot, and of an edit that no commit has. */
    sh_ok("cd repo; git checkout -q main; : > b.txt; make; git checkout -q b.txt; "
          "echo x > out/b; skep project setup . --carry out");
    strings_each (mode, &modes) {
        expect_status(run_json("repo --caste verifier --ref pull %s", mode).ran, 3);
        expect_field(run_commands(mode, "echo broken > a.txt"), "reason", "reverify_failed");
        struct ended run = run_commands(
            mode,
            "git diff-index --quiet HEAD; make; cmp b.txt out/b; make -q; echo more >> a.txt");
        expect_completed(run);
        expect_field(run, "changed_files", "[\"a.txt\"]");
    }
}

Test(setup_dates, nor_does_carried_bytecode_of_the_same_size_and_second)
{
    commit_in_repo("echo 'value = 1' > module.py");
    sh_ok("cd repo; echo 'value = 2' > module.py; python3 -ESc 'import module'; "
          "git checkout -q module.py; skep project setup . --carry __pycache__ "
          "--verify-command \"python3 -ESc 'import module; assert module.value == 2'\"");
    expect_field(run_commands("", "echo 'value = 3' > module.py"), "reason", "reverify_failed");
}
