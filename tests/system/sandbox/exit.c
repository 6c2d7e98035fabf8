/* How `skep exec` exits, and what it says when the command does not start. */
#include <stdlib.h>

#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_exit);

static void expect_failure(const char *arguments, int status, const char *message)
{
    struct ran ran = sh("skep exec %s", arguments);
    expect_status(ran, status);
    expect_has(ran.err, message);
    expect_text(ran.out, "");
}

/* Runs the command again with the grants that its failure suggested. */
static const char *follow_hint(const char *command)
{
    struct ran ran = sh("skep exec -- %s", command);
    expect_status(ran, 127);
    expect_has(ran.err, "grant it: --ro ");
    put("../hint", ran.err);
    return sh_ok("eval set -- $(sed -n 's/.*grant it://p' ../hint); skep exec \"$@\" -- %s",
                 command);
}

Test(sandbox_exit, gives_the_commands_status_and_adds_nothing)
{
    static const int statuses[] = {0, 1, 42, 125, 255};
    for (size_t i = 0; i < LENGTH(statuses); i++) {
        struct ran ran = inside("", scratch_text("exit %d", statuses[i]));
        expect_status(ran, statuses[i]);
        expect_text(ran.err, "");
    }
}

Test(sandbox_exit, gives_128_plus_the_signal)
{
    struct ran ended = inside("", "kill -TERM $$"), killed = inside("", "kill -KILL $$");
    expect_status(ended, 143);
    expect_status(killed, 137);
}

Test(sandbox_exit, an_orphans_status_is_not_the_jobs)
{
    struct ran ran = inside("", "orphan=$(sh -c 'exit 9' & echo $!); "
                                "while test -e /proc/$orphan; do sleep 0.01; done; exit 3");
    expect_status(ran, 3);
}

Test(sandbox_exit, gives_126_for_what_cannot_be_run)
{
    put("data", "");
    expect_failure("-- ./data", 126, "cannot run ./data: Permission denied");
    expect_failure("-- /usr", 126, "cannot run /usr");
}

Test(sandbox_exit, gives_127_for_what_is_not_there)
{
    expect_failure("-- no-such-program", 127, "cannot run no-such-program");
    put("script", "#!/no/such/shell\n");
    expect_failure("-- ./script", 127, "its interpreter, /no/such/shell, does not exist");
}

Test(sandbox_exit, names_the_grant_for_a_hidden_program)
{
    put("../my tools/tool", "#!/bin/sh\necho ran\n");
    expect_text(follow_hint("\"$SCRATCH/my tools/tool\""), "ran");
}

Test(sandbox_exit, names_the_grant_for_a_hidden_interpreter)
{
    put("../runtime/shell", "#!/bin/sh\necho ran\n");
    put("script", scratch_text("#!%s/runtime/shell -e\n", getenv("SCRATCH")));
    expect_text(follow_hint("./script"), "ran");
}

Test(sandbox_exit, names_the_grants_for_a_tool_linked_into_an_unknown_installation)
{
    put("../home/.own/v1/bin/own-node", "#!/bin/sh\necho ran\n");
    put("../home/.own/v1/lib/tool/bin/cli.js", "#!/usr/bin/env own-node\n");
    sh_ok("mkdir -p ~/.local/bin && ln -s ~/.own/v1/lib/tool/bin/cli.js ~/.local/bin/tool");
    const char *home = getenv("HOME");
    setenv("PATH", scratch_text("%s/.local/bin:%s/.own/v1/bin:%s", home, home, getenv("PATH")), 1);
    expect_text(sh_ok("tool"), "ran");
    expect_text(follow_hint("tool"), "ran");
}

Test(sandbox_exit, names_the_grant_for_a_command_that_a_shell_misses)
{
    put("../home/bin/tool", "#!/bin/sh\necho ran\n");
    put("../home/lib/notes", "");
    setenv("PATH", scratch_text("%s/bin:%s", getenv("HOME"), getenv("PATH")), 1);
    expect_text(follow_hint("sh -c 'cd /; tool'"), "ran");
    expect_has(sh_ok("cat ../hint"), scratch_text("--ro %s/bin/tool", getenv("HOME")));
}

Test(sandbox_exit, words_after_the_command_belong_to_it)
{
    expect_text(sh_ok("skep exec printf '%%s|' --rw '' -- --help"), "--rw||--|--help|");
}

Test(sandbox_exit, a_usage_error_is_125_and_runs_nothing)
{
    static const char *const cases[][2] = {
        {"--stirct", "--strict"},
        {"--ro absent", "absent: No such file"},
        {"--rw ''", "--rw"},
        {"--hide ''", "--hide needs a path"},
        {"--rw /proc/sys", "the job has its own"},
        {"--ro /dev", "the job has its own"},
        {"--rw . --cow .", "granted in two ways"},
        {"--timeout soon", "--timeout"},
        {"--timeout -1", "--timeout"},
        {"--env-allow HOME", "private HOME"},
        {"--report absent/report.json", "cannot write the report"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_failure(scratch_text("%s -- echo ran", cases[i][0]), 125, cases[i][1]);
    expect_failure("", 125, "COMMAND");
    expect_failure("--ro", 125, "--ro");
}

Test(sandbox_exit, a_value_given_to_env_allow_is_not_repeated)
{
    struct ran ran = sh("skep exec --env-allow TOKEN=hunter2 -- true");
    expect_status(ran, 125);
    expect_has(ran.err, "--env-allow TOKEN");
    expect_lacks(ran.err, "hunter2");
}

Test(sandbox_exit, help_lists_the_options)
{
    expect_has(sh_ok("skep exec --help"), "--cow PATH");
}
