/* Cases of capture that random edits reach seldom or never, and the job's own view of git. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_capture);

Test(run_capture, fails_a_run_that_changed_nothing)
{
    strings_each (mode, &modes) {
        struct ended run = run_commands(mode, "touch a.txt; mkdir empty; echo x > ignored.log");
        expect_end(run, 3, "no_change", "no change");
        expect_field(run, "patch", "null");
    }
}

Test(run_capture, leaves_out_bookkeeping_and_the_jobs_home)
{
    strings_each (mode, &modes) {
        struct ended run = run_commands(mode, "mkdir .artifacts .toolchain dir/.artifacts\n"
                                              "touch .artifacts/a .toolchain/t dir/.artifacts/a\n"
                                              "touch ~/.cache");
        expect_field(run, "changed_files", "[\"dir/.artifacts/a\"]");
    }
}

Test(run_capture, keeps_a_mode_only_change_to_a_binary_file)
{
    commit_in_repo("printf '\\0\\1' > blob");
    strings_each (mode, &modes) {
        expect_completed(run_commands(mode, "chmod +x blob"));
        expect_text(evidence("change.patch"),
                    "diff --git a/blob b/blob\nold mode 100644\nnew mode 100755");
    }
}

Test(run_capture, the_patch_applies_under_a_directory_that_ends_in_a_space)
{
    expect_completed(run_commands("", "mkdir 'end '; touch 'end /empty'"));
    sh_ok("cd repo && git apply $PATCH && test -e 'end /empty'");
}

Test(run_capture, follows_a_renamed_tracked_directory)
{
    strings_each (mode, &modes) {
        const char *moved = "[\"dir/c.txt\",\"dir/d.txt\",\"new/c.txt\",\"new/d.txt\"]";
        expect_field(run_commands(mode, "git mv dir new"), "changed_files", moved);
        expect_field(run_python(mode, "os.rename('dir', 'new')"), "changed_files", moved);
    }
}

Test(run_capture, notices_two_directories_that_swap_names)
{
    commit_in_repo("mkdir one two; echo 1 > one/f; echo 2 > two/f");
    strings_each (mode, &modes)
        expect_field(run_commands(mode, "mv one x; mv two one; mv x two"), "changed_files",
                     "[\"one/f\",\"two/f\"]");
}

Test(run_capture, does_not_renormalise_files_that_the_job_left_alone)
{
    commit_in_repo("printf 'dos\\r\\n' > old.txt");
    strings_each (mode, &modes)
        expect_field(run_commands(mode, "echo '*.txt text' > .gitattributes"), "changed_files",
                     "[\".gitattributes\"]");
}

Test(run_capture, notes_a_fifo_and_leaves_it_out)
{
    strings_each (mode, &modes) {
        struct ended run = run_commands(mode, "mkfifo pipe; echo more >> a.txt");
        expect_field(run, "changed_files", "[\"a.txt\"]");
        expect_has(field(run.record, "notes"), "pipe is left out");
    }
}

Test(run_capture, takes_no_notice_of_what_is_ignored)
{
    commit_in_repo("echo /cache >> .gitignore");
    strings_each (mode, &modes) {
        struct ended run = run_commands(mode, "git init -q cache/nested; truncate -s 1T cache/big\n"
                                              "chmod 0 cache; echo more >> a.txt");
        expect_completed(run);
        expect_field(run, "changed_files", "[\"a.txt\"]");
    }
}

Test(run_capture, the_jobs_git_sees_a_file_replaced_by_one_of_the_same_size)
{
    strings_each (mode, &modes) {
        expect_completed(run_commands(mode, "mv a.txt b.txt; git status --short"));
        expect_text(evidence("output.log"), " D a.txt\n M b.txt");
    }
}

Test(run_capture, the_jobs_index_needs_no_refresh)
{
    strings_each (mode, &modes) {
        expect_completed(run_commands(mode, "echo x >> a.txt; git diff-files --name-only"));
        expect_text(evidence("output.log"), "a.txt");
    }
}

Test(run_capture, one_job_never_sees_the_writes_of_another)
{
    strings_each (mode, &modes) {
        expect_completed(run_commands(mode, "echo x > a.txt; rm -r dir; git commit -qam mine"));
        run_commands(mode, "cat a.txt dir/c.txt; git log --format=%s");
        expect_text(evidence("output.log"), "alpha\ncharlie\ncommit");
    }
}

Test(run_capture, text_with_too_many_lines_to_compare_is_replaced_whole)
{
    struct ended run = run_commands("", "seq 600000 >a.txt; printf last >>a.txt");
    expect_completed(run);
    expect_field(run, "lines_added", "600001");
    expect_text(sh_ok("cd repo && git apply --cached $PATCH && git write-tree"),
                field(run.record, "tree"));
}

Test(run_capture, nested_ignore_files_share_one_limit)
{
    expect_end(run_commands("", "for i in 1 2 3 4 5; do mkdir d; cd d; "
                                "yes '#' | head -c 1000000 >.gitignore; done"),
               3, "capture_failed", "limit of 4 MiB");
}

Test(run_capture, the_whole_change_has_a_size_limit)
{
    expect_end(run_commands("", "truncate -s 90M z1 z2 z3 z4 z5 z6"), 3, "capture_failed",
               "512 MiB");
}

Test(run_capture, keeps_exact_bytes_and_prints_valid_json)
{
    const char *steps = "printf '\\0\\377\\1' > binary; printf 'a\\r\\nb\\r\\n' > a.txt\n"
                        "printf 'caf\\351\\n' > $(printf 'caf\\351'); chmod +x dir/c.txt\n"
                        "mv b.txt renamed";
    const char *tree =
        sh_ok("git clone -q repo plain; cd plain; %s; git add -A; git write-tree", steps);
    strings_each (mode, &modes) {
        expect_field(run_commands(mode, steps), "tree", tree);
        sh_ok("skep review $ID --json | python3 -c "
              "'import json, sys; json.loads(sys.stdin.buffer.read().decode())'");
        expect_text(
            sh_ok("cd plain && git reset -q && git apply --cached $PATCH && git write-tree"), tree);
    }
}
