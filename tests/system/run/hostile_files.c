/* Whatever a worker leaves behind, the run fails with a reason, and nothing of the host's leaks. */
#include "tests/system/run/fixture.h"

#define SECRET "the host's own"

struct fault {
    const char *steps;
    const char *words; /* of the summary */
};

static void enter(void)
{
    fixture_enter();
    put("host/secret", SECRET);
}

TestSuite(run_hostile_files, .init = enter, .fini = fixture_leave);

/* The steps know the path of a directory of the host's as `host`, and its file's hash. */
static void expect_faults(const char *reason, const struct fault *faults, size_t count)
{
    const char *names = sh_ok("echo \"host = '$SCRATCH/host'\"\n"
                              "echo \"known = '$(sha256sum < host/secret | cut -c-64)'\"");
    for (size_t i = 0; i < count; i++) {
        strings_each (mode, &modes)
            expect_end(run_python(mode, scratch_text("%s\nchange()\n%s", names, faults[i].steps)),
                       3, reason, faults[i].words);
    }
    expect_text(sh_ok("ls state/work"), "");
    expect_text(sh_ok("ls host && cat host/secret"), "secret\n" SECRET);
    expect_status(sh("grep -r \"" SECRET "\" state"), 1);
}

#define expect_all_fail(reason, ...)                                                               \
    expect_faults(reason, (const struct fault[]){__VA_ARGS__},                                     \
                  sizeof((const struct fault[]){__VA_ARGS__}) / sizeof(struct fault))

Test(run_hostile_files, an_artifact_cannot_lead_out_of_the_workspace)
{
    expect_all_fail(
        "invalid_artifact",
        {"artifact('../' * 20 + host + '/secret', sha256=known)", "not a path inside"},
        {"artifact(host + '/secret', sha256=known)", "not a path inside"},
        {"os.symlink(host + '/secret', 'l'); artifact('l', sha256=known)", "symbolic link"},
        {"os.symlink(host, 'l'); artifact('l/secret', sha256=known)", "symbolic link"},
        {"artifact('.git/config')", "lies in a .git"},
        {"artifact('./.git/config')", "lies in a .git"}, {"artifact('', sha256=known)", "empty"});
}

Test(run_hostile_files, an_artifact_must_be_the_file_that_was_declared)
{
    expect_all_fail("invalid_artifact",
                    {"os.mkfifo('f.log'); artifact('f.log', sha256=known)", "FIFO"},
                    {"artifact('dir', sha256=known)", "directory"},
                    {"terabyte('t.log'); artifact('t.log', sha256=known)", "larger than the limit"},
                    {"artifact('absent', sha256=known)", "absent"},
                    {"artifact('b.txt', sha256=known)", "but the result says"},
                    {"artifact('b.txt'); os.unlink('b.txt')", "b.txt"},
                    {"artifact('dir/c.txt'); sh('rm -r dir && mkdir dir')", "dir/c.txt"},
                    {"for _ in range(1001): artifact('b.txt')", "more than 1000"});
}

Test(run_hostile_files, the_result_must_be_a_small_file_of_json_about_this_task)
{
    expect_all_fail("invalid_result", {"terminal(); os.mkfifo(out); sys.exit()", "FIFO"},
                    {"terminal(); os.symlink(host + '/secret', out); sys.exit()", "symbolic link"},
                    {"terminal(); terabyte(out); sys.exit()", "larger than the limit"},
                    {"terminal(); write(out, '{\"a\": '); sys.exit()", "line 1"},
                    {"terminal(); write(out, '[' * 1000000); sys.exit()", "line 1"},
                    {"terminal(); write(out, '[]'); sys.exit()", "object"},
                    {"result['task_id'] = task['trace_id']", "task_id"},
                    {"result['trace_id'] = task['task_id']", "trace_id"});
}

Test(run_hostile_files, the_event_log_must_be_a_small_file)
{
    expect_all_fail(
        "invalid_events", {"os.unlink(log); os.mkfifo(log); time.sleep(99)", "FIFO"},
        {"os.unlink(log); os.symlink(host + '/secret', log); time.sleep(99)", "symbolic link"},
        {"sh(f'rm -r .events && ln -s {host} .events'); time.sleep(99)", "symbolic link"},
        {"terabyte(log); time.sleep(99)", "than the limit"},
        {"while True: append('x' * 65536); time.sleep(0.001)", "than the limit"});
}

Test(run_hostile_files, each_event_must_be_json_about_this_task)
{
    expect_all_fail("invalid_events", {"append('not json\\n')", "line 2"},
                    {"append('\\0\\n')", "line 2"},
                    {"emit('heartbeat', task_id=task['trace_id'])", "task_id"},
                    {"emit('heartbeat', seq=0)", "seq"}, {"emit('heartbeat', seq=1e300)", "seq"},
                    {"terminal('superseded')", "status"});
}

Test(run_hostile_files, a_flood_of_events_is_stopped)
{
    expect_end(run_python("--quiet", "while True: append(''.join(line('x') for _ in range(999)))"),
               3, "invalid_events", "more than 100000 events");
    expect_end(run_python("--quiet", "same = line('x', {'x': 'x' * 999999})\n"
                                     "while True: append(same); time.sleep(0.002)"),
               3, "invalid_events", "larger than the limit");
}

Test(run_hostile_files, a_change_that_git_cannot_hold_is_refused_by_name)
{
    expect_all_fail("capture_failed", {"terabyte('huge')", "huge is larger than the limit"},
                    {"terabyte('b.txt')", "b.txt is larger than the limit"},
                    {"os.unlink('b.txt'); os.mkfifo('b.txt')", "b.txt has become a FIFO"},
                    {"sh('git init -q sub')", "nested repository in sub"},
                    {"write('dir/.git', 'gitdir: ' + host)", "nested repository in dir"});
}

Test(run_hostile_files, a_name_that_git_forbids_is_refused)
{
    expect_all_fail("capture_failed", {"write('.GIT/config', 'x')", "forbids the path .GIT"},
                    {"write('dir/git~1', 'x')", "forbids the path dir/git~1"},
                    {"write('.git. /config', 'x')", "forbids the path .git. "},
                    {"os.symlink('a.txt', '.gitmodules')", "forbids the path .gitmodules"});
}

Test(run_hostile_files, a_file_of_rules_must_be_a_small_file)
{
    expect_all_fail("capture_failed", {"terabyte('.gitignore')", ".gitignore is larger"},
                    {"terabyte('dir/.gitattributes')", ".gitattributes is larger"},
                    {"os.mkfifo('dir/.gitignore')", ".gitignore is a FIFO"},
                    {"os.mkfifo('.gitattributes')", ".gitattributes is a FIFO"});
}

Test(run_hostile_files, a_link_is_never_read_as_rules)
{
    put("host/rules", "*\n");
    const char *steps = sh_ok("echo \"ln -s $SCRATCH/host/rules dir/.gitignore; touch dir/new\"");
    strings_each (mode, &modes)
        expect_field(run_commands(mode, steps), "changed_files",
                     "[\"dir/.gitignore\",\"dir/new\"]");
}

Test(run_hostile_files, deep_and_closed_directories_fail_the_run_and_are_removed)
{
    expect_all_fail("capture_failed",
                    {"top = os.getcwd()\n"
                     "for _ in range(500): os.mkdir('deeper-still'); os.chdir('deeper-still')\n"
                     "write('f', 'x'); os.chdir(top)",
                     "128 levels"},
                    {"write('shut/in/f', 'x'); sh('chmod 0 shut/in shut')", "shut is not readable"},
                    {"sh('chmod 0 b.txt')", "b.txt is not readable"});
}

Test(run_hostile_files, the_job_must_keep_its_repository)
{
    expect_all_fail("git_replaced", {"sh('rm -rf .git')", "removed or replaced .git"},
                    {"sh(f'rm -rf .git; echo gitdir: {host} > .git')", "removed or replaced .git"},
                    {"sh(f'rm -rf .git; ln -s {host} .git')", "removed or replaced .git"},
                    {"sh('rm -rf .git; git init -q')", "removed or replaced .git"});
}

Test(run_hostile_files, a_submodule_is_kept_but_cannot_be_edited)
{
    commit_in_repo("mkdir sub; git update-index --add --cacheinfo 160000,$(git rev-parse @),sub");
    expect_all_fail("capture_failed", {"write('sub/f', 'x')", "inside the submodule sub"});
    strings_each (mode, &modes) {
        struct ended run = run_python(mode, "change()");
        expect_field(run, "changed_files", "[\"a.txt\"]");
        expect_has(field(run.record, "notes"), "the submodule sub as empty");
    }
}

Test(run_hostile_files, nothing_in_the_jobs_git_directory_is_obeyed)
{
    put("host/trap", sh_ok("echo '#!/bin/sh'; echo touch $SCRATCH/sprung"));
    const char *steps = scratch_text(
        "trap=%s; mkdir .git/hooks\n"
        "for h in pre-commit post-commit reference-transaction; do ln -s $trap .git/hooks/$h; "
        "done\n"
        "for key in core.fsmonitor filter.x.clean diff.external; do git config $key $trap; done\n"
        "echo '* filter=x' > .gitattributes; echo new >> .git/info/exclude; touch new\n"
        "rm .git/index; mkfifo .git/index",
        sh_ok("echo $SCRATCH/host/trap"));
    strings_each (mode, &modes) {
        struct ended run = run_commands(scratch_text("%s --verify 'git status'", mode), steps);
        expect_field(run, "changed_files", "[\".gitattributes\",\"new\"]");
        sh_ok("skep review $ID && skep review $ID --approve && test ! -e sprung");
    }
}

Test(run_hostile_files, a_scripts_links_and_fifos_do_not_come_back)
{
    struct ended run = run_json("repo --caste script \"Language: shell\nCode:\n"
                                "ln -s $SCRATCH/host/secret link; mkfifo pipe; git init -q sub\"");
    expect_has(field(run.record, "notes"), "link and 2 more are left out");
    expect_status(sh("grep -r \"" SECRET "\" state"), 1);
    expect_end(run_json("repo --caste script 'open(\"big\", \"w\").truncate(1 << 40)'"), 3,
               "invalid_artifact", "big is larger than the limit");
}
