/* Renaming a directory of the host's under --cow is all or nothing, as the job sees it. */
#include "tests/system/sandbox/confined.h"

EMBED(renames_script, "tests/system/sandbox/renames.py");

static void enter(void)
{
    work_enter();
    put("../tools/renames.py", renames_script);
    put("d/deep/file", "content");
    sh_ok("touch d/0 d/log; chmod 2750 d/deep; touch -d 2001-02-03 d/deep d/0");
}

TestSuite(sandbox_renames, .init = enter, .fini = scratch_leave);

static const char *play_with(const char *options, const char *scene)
{
    return inside_ok(scratch_text("--cow . --ro ../tools %s", options),
                     scratch_text("/usr/bin/python3 -S ../tools/renames.py %s", scene));
}

static const char *play(const char *scene)
{
    return play_with("", scene);
}

Test(sandbox_renames, keep_modes_times_and_attributes_even_of_read_only_directories)
{
    sh_ok("chmod 555 d/deep");
    expect_text(play("keeps"), "renamed True ['e']");
    expect_text(sh_ok("chmod 755 d/deep; ls -A"), "d");
}

Test(sandbox_renames, lose_no_concurrent_append_and_show_no_half_way)
{
    sh_ok("cd d; seq 2000 | xargs touch");
    expect_text(play("appends"), "renamed 0 [] ['e']");
}

Test(sandbox_renames, hold_processes_that_keep_forking)
{
    sh_ok("cd d; seq 500 | xargs touch");
    expect_text(play("forks"), "renamed [None, None, None]");
}

Test(sandbox_renames, hold_a_process_whose_thread_execs_meanwhile)
{
    for (int round = 0; round < 3; round++)
        expect_text(play_with("--timeout 20", "meets_an_exec"), "renamed");
}

Test(sandbox_renames, exchange_two_directories)
{
    put("e/other", "");
    expect_text(play("exchanges"), "0 ['other'] True");
}

Test(sandbox_renames, show_no_parent_a_stop_and_leave_stopped_what_was)
{
    expect_text(play("hides_the_hold"), "renamed (0, 0) T");
}

Test(sandbox_renames, cost_no_task_its_working_directory)
{
    expect_text(play("stands_inside"), "EXDEV ['file']");
    expect_text(play("stands_in_a_new_directory"), "renamed /e/new");
}

Test(sandbox_renames, change_nothing_if_a_task_holds_a_directory_open_or_cannot_be_held)
{
    expect_text(play("holds_it_open"), "EXDEV True ['d']");
    expect_text(play("cannot_be_held"), "EXDEV True ['d']");
}

Test(sandbox_renames, change_nothing_without_room_or_around_a_mount)
{
    expect_text(play_with("--hide d/deep/file", "keeps"), "EXDEV True ['d']");
    sh_ok("head -c 3M /dev/zero >d/large");
    expect_text(play_with("--disk 2M", "keeps"), "EXDEV True ['d']");
}

Test(sandbox_renames, keep_within_the_disk_limit_on_an_old_kernel)
{
    const char *script = "/usr/bin/python3 -S ../tools/renames.py keeps";
    sh_ok("head -c 3M /dev/zero >d/large");
    expect_text(sh_ok("probe old-tmpfs -- %s", job("--cow . --ro ../tools --disk 2M", script)),
                "EXDEV True ['d']");
    /* The probe refuses fsetxattr on the disk too, so an attribute is not kept. */
    expect_has(sh_ok("probe old-tmpfs -- %s", job("--cow . --ro ../tools --disk 4M", script)),
               "renamed");
}

/* Pid 1 needs one descriptor for each level to look, and two to rebuild. */
Test(sandbox_renames, put_everything_back_after_a_failure_half_way)
{
    sh_ok("p=d; for n in $(seq 100); do p=$p/z; mkdir $p; touch $p/a; done");
    const char *command = job("--cow . --ro ../tools", "python3 -S ../tools/renames.py keeps");
    expect_text(sh_ok("ulimit -n 160; %s", command), "EXDEV True ['d']");
    expect_text(sh_ok("%s", command), "renamed True ['e']");
}

Test(sandbox_renames, that_fail_anyway_rebuild_nothing)
{
    put("full/file", "");
    expect_text(inside_ok("--cow .", "stat -c %z d >/tmp/before\n"
                                     "! mv -T d full 2>/tmp/said || exit 1\n"
                                     "stat -c %z d | cmp - /tmp/before; sed 's/.*: //' /tmp/said"),
                "Directory not empty");
}
