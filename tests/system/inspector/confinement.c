/* What a subverted inspector cannot reach. See tests/hostile/main.c. */
#include "tests/system/run/fixture.h"

static void enter(void)
{
    fixture_enter();
    put("input/file", "given\n");
    put("outside/file", "private\n");
    sh_ok("mkdir output");
}

TestSuite(inspector_confinement, .init = enter, .fini = fixture_leave);

/* The mounts must hold alone, on a kernel that has no Landlock. */
static const char *const kernels[] = {"", "probe no-landlock --"};

static const char *confined(const char *kernel, const char *attempt)
{
    return sh("%s $BUILD/tests/hostile-inspector confined %s", kernel, attempt).out;
}

static void expect_works_unconfined(const char *attempt)
{
    const char *outcome = sh_ok("$BUILD/tests/hostile-inspector free %s", attempt);
    cr_assert_str_eq(outcome, "reached", "unconfined, %s: %s", attempt, outcome);
}

static void expect_out_of_reach(const char *attempt)
{
    for (size_t i = 0; i < LENGTH(kernels); i++) {
        const char *outcome = confined(kernels[i], attempt);
        cr_assert_str_eq(outcome, "refused\n", "%s %s: %s", kernels[i], attempt, outcome);
    }
    expect_works_unconfined(attempt);
}

Test(inspector_confinement, reads_its_input_and_writes_its_output)
{
    for (size_t i = 0; i < LENGTH(kernels); i++) {
        expect_text(confined(kernels[i], "read $PWD/input/file"), "reached\n");
        expect_text(confined(kernels[i], "write $PWD/output/new"), "reached\n");
        expect_text(sh_ok("cat output/new; rm output/new"), "written");
    }
}

Test(inspector_confinement, cannot_read_or_even_see_the_store_or_credentials)
{
    sh_ok("skep status; echo https://me:secret@git.invalid > \"$HOME/.git-credentials\"\n"
          "ln -s \"$HOME\" input/home");
    static const char *const paths[] = {"$SKEP_HOME/skep.db",
                                        "$HOME/.git-credentials",
                                        "$PWD/repo/.git/config",
                                        "$PWD/input/home/.git-credentials",
                                        "$PWD/input/../outside/file",
                                        "/../../$PWD/outside/file",
                                        "/etc/passwd"};
    for (size_t i = 0; i < LENGTH(paths); i++) {
        expect_out_of_reach(scratch_text("read \"%s\"", paths[i]));
        expect_out_of_reach(scratch_text("see \"%s\"", paths[i]));
    }
}

Test(inspector_confinement, cannot_change_anything_outside_its_output)
{
    static const char *const attempts[] = {"write", "chmod", "touch", "remove"};
    sh_ok("ln -s \"$PWD/outside\" output/way-out; cp outside/file outside/other");
    expect_out_of_reach("link $PWD/input");
    expect_out_of_reach("write $PWD/new");
    for (size_t i = 0; i < LENGTH(attempts); i++) {
        expect_out_of_reach(scratch_text("%s $PWD/input/file", attempts[i]));
        expect_out_of_reach(scratch_text("%s $PWD/outside/file", attempts[i]));
        expect_out_of_reach(scratch_text("%s $PWD/output/way-out/other", attempts[i]));
    }
}

Test(inspector_confinement, cannot_leave_a_setuid_file_or_a_fifo_in_its_output)
{
    expect_out_of_reach("setuid $PWD/output/program");
    expect_out_of_reach("fifo $PWD/output/fifo");
}

Test(inspector_confinement, has_no_network)
{
    scratch_go_offline();
    expect_out_of_reach("tcp 127.0.0.1");
    expect_out_of_reach("unix skep-test");
}

Test(inspector_confinement, has_nothing_of_the_supervisors_environment_memory_or_files)
{
    expect_out_of_reach("variable SKEP_HOME");
    expect_out_of_reach("read its-environment");
    expect_out_of_reach("memory supervisor");
    expect_out_of_reach("descriptor any 7<outside/file 8<outside");
}

Test(inspector_confinement, cannot_act_on_another_process)
{
    expect_out_of_reach("trace supervisor");
    expect_out_of_reach("signal supervisor");
    expect_out_of_reach("sigio supervisor");
    expect_out_of_reach("limit supervisor");
}

Test(inspector_confinement, cannot_start_a_process_a_program_or_a_namespace)
{
    /* It is static, so it would run even in an empty root. */
    put("nothing.c", "int main(void) { return 0; }\n");
    sh_ok("cc -static -o output/nothing nothing.c");
    expect_out_of_reach("exec $PWD/output/nothing");
    expect_out_of_reach("fork once");
    expect_out_of_reach("namespace user");
}

Test(inspector_confinement, is_held_to_the_jobs_memory_and_disk)
{
    expect_text(confined("", "allocate 16"), "reached\n");
    expect_has(confined("", "allocate 128"), "failed: the inspector ended");
    expect_has(confined("", "allocate 128"), "--memory");
    expect_works_unconfined("allocate 128");
    expect_has(confined("", "write-large $PWD/output/large"), "failed: the inspector ended");
    expect_has(confined("", "write-large $PWD/output/large"), "--disk");
    expect_works_unconfined("write-large $PWD/output/large");
}

Test(inspector_confinement, a_crash_or_an_endless_loop_is_a_failure_that_the_caller_outlives)
{
    expect_has(confined("", "crash now"), "failed: the inspector ended by SIG");
    expect_text(confined("", "spin forever"),
                "failed: the inspector passed its time limit of 1 s\n");
}

Test(inspector_confinement, does_not_run_where_it_cannot_be_confined)
{
    const char *outcome = confined("probe forbid-userns --", "write $PWD/output/ran");
    expect_has(outcome, "failed: cannot make a user namespace for the inspector");
    expect_has(outcome, "seccomp=unconfined");
    sh_ok("test ! -e output/ran");
}
