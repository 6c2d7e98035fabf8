/* Toolchains, hidden commands and --allow-nested, in each stage of a run. */
#include <stdlib.h>

#include "tests/system/setup/project.h"

RUN_SUITE(run_hidden);
RUN_SUITE(setup_toolchains);
APPROVALS_SUITE(run_nested);

#define NEST "unshare --user true"

static void on_path(const char *directory)
{
    setenv("PATH", scratch_text("%s/%s:%s", getenv("HOME"), directory, getenv("PATH")), 1);
}

/* Gives the option that shows it. */
static const char *hide_tool(void)
{
    put("home/bin/tool", "#!/bin/sh\necho ran\n");
    on_path("bin");
    return scratch_text("--ro %s/bin/tool", getenv("HOME"));
}

Test(run_hidden, a_worker_names_the_grant)
{
    const char *grant = hide_tool();
    const char *runs[] = {
        "repo --caste script 'import subprocess; subprocess.run([\"tool\"])'",
        "repo --caste verifier --verify tool check",
        "repo '[{\"op\": \"run\", \"command\": \"sh -c \\\"touch new && tool\\\"\"}]'",
        "repo --worker-cmd tools/worker.py 'sh(\"tool\"); change()'",
    };
    for (size_t i = 0; i < LENGTH(runs); i++) {
        struct ended run = run_json("%s", runs[i]);
        cr_assert_neq(run.ran.status, 0, "%s", runs[i]);
        expect_has(field(run.record, "notes"), grant);
        run = run_json("%s %s", runs[i], grant);
        expect_completed(run);
        expect_lacks(field(run.record, "notes"), "hidden");
    }
}

Test(run_hidden, a_pin_names_the_grant_though_make_hides_the_status)
{
    const char *grant = hide_tool();
    commit_in_repo("printf 'check:\\n\\ttool\\n' >Makefile");
    expect_end(run_python("--verify tool", "change()"), 3, "pin_unavailable", grant);
    expect_end(run_python("--verify make", "change()"), 3, "reverify_failed", grant);
    expect_completed(run_python(scratch_text("--verify make %s", grant), "change()"));
}

Test(run_hidden, a_set_up_names_the_grant)
{
    const char *grant = hide_tool();
    sh_ok("skep project setup repo --setup-command 'tool >made.log'");
    expect_end(run_script("", "true"), 3, "setup_failed", grant);
    sh_ok("skep project setup repo %s", grant);
    expect_completed(run_script("", "grep ran made.log"));
}

Test(run_hidden, a_job_cannot_have_another_path_suggested)
{
    hide_tool();
    put("home/.ssh/key", "#!/bin/sh\n");
    struct ended run = run_script("", scratch_text("%s/.ssh/key", getenv("HOME")));
    expect_status(run.ran, 3);
    expect_lacks(run.ran.out, "grant it");
}

Test(setup_toolchains, the_key_follows_what_lies_behind_a_shim)
{
    static const struct {
        const char *change, *built;
    } steps[] = {
        {"mkdir -p .cargo/bin .rustup/toolchains/a/bin .pyenv/shims env/bin env/conda-meta",
         "true"},
        {"cp /bin/true .rustup/toolchains/a/bin/rustc", "true"},
        {"echo 3.12 >.pyenv/version", "true"},
        {"echo 3.12 >.pyenv/version; mkdir -p .rbenv/versions/3/bin .cargo/registry", "false"},
        {"echo 3.13 >.pyenv/version", "true"},
        {"mkdir -p .pyenv/versions/3.13.1/bin", "true"},
        {": >env/conda-meta/zlib-1.3.json", "true"},
    };
    on_path(".cargo/bin");
    on_path(".pyenv/shims");
    on_path("env/bin");
    sh_ok("skep project setup repo --setup-command true");
    for (size_t i = 0; i < LENGTH(steps); i++) {
        sh_ok("cd; %s", steps[i].change);
        struct ended run = run_script("", "true");
        expect_completed(run);
        cr_assert_str_eq(field(run.record, "setup.0.built"), steps[i].built, "%s", steps[i].change);
    }
    setenv("PYENV_VERSION", "3.11", 1);
    expect_field(run_script("", "true"), "setup.0.built", "true");
}

Test(run_nested, the_flag_reaches_every_stage_of_its_own_run)
{
    sh_ok("skep project setup repo --setup-command '" NEST "' --verify-command '" NEST "'");
    struct ended run = run_commands("--allow-nested --strict", NEST " && echo x >a.txt");
    expect_completed(run);
    expect_field(run, "reverify.outcome", "passed");
    run = run_script("", "true");
    expect_end(run, 3, "setup_failed", "unshare");
    expect_field(run, "denials.0.hint", "--allow-nested");
}

Test(run_nested, a_project_keeps_it_until_a_reset_and_minimal_drops_it)
{
    expect_lacks(sh_ok("skep project show repo"), "allow-nested");
    sh_ok("skep project setup repo --allow-nested && skep project setup repo --pids 500");
    expect_has(sh_ok("skep project show repo"), "\n  allow-nested");
    expect_completed(run_script("", NEST));
    expect_field(run_script("--minimal", NEST), "denials.0.hint", "--allow-nested");
    sh_ok("skep project setup repo --reset");
    expect_field(run_script("", NEST), "denials.0.hint", "--allow-nested");
}

Test(run_nested, a_continued_run_keeps_it)
{
    setenv("SKEP_SHELL_WORKER_CMD", "sh -c '" NEST " && echo x >>a.txt'", 1);
    expect_completed(run_json("repo --worker shell --allow-nested first"));
    expect_completed(run_json("--continue $ID second"));
}

Test(run_nested, a_resumed_run_keeps_it_and_no_template_learns_it)
{
    const char *task = NEED("site.test") "sh('" NEST "'); change()";
    expect_status(run_python("--allow-nested", task).ran, 4);
    struct ended run = decide("--allow-command");
    expect_completed(run);
    run = run_python(scratch_text("--template %s", field(run.record, "learned_template")), task);
    expect_status(run.ran, 7);
    expect_field(run, "denials.0.hint", "--allow-nested");
    expect_refusal("skep template add nests --allow-nested", "--allow-nested");
}
