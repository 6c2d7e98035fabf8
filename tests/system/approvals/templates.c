/* `skep template`, and naming a template in a run. */
#include "tests/system/approvals/scene.h"

APPROVALS_SUITE(approvals_templates);

Test(approvals_templates, are_added_listed_shown_renamed_and_removed)
{
    sh_ok("skep template add deps --network @pypi --shell-allow 'pip install' --worker local");
    expect_has(sh_ok("skep template list"), "any repository: network pypi.org");
    const char *shown = sh_ok("skep template show deps");
    expect_has(shown, "coding/local on any repository");
    expect_has(shown, "grants  commands that start with pip install\n  other commands need");
    sh_ok("skep template rename deps python");
    expect_refusal("skep template show deps", "no template called deps");
    expect_text(listed("template show python", "shell_allow"), json("[['pip','install']]"));
    expect_text(sh_ok("skep template remove python"), "removed the template python");
    expect_text(sh_ok("skep template list"), "No templates.");
}

Test(approvals_templates, list_and_suggest_keep_to_a_repository)
{
    sh_ok("git clone -q repo twin; skep template add general --instructions 'Update the lock file';"
          "skep template add locks --repo repo --instructions 'Update the lock file'");
    expect_text(listed("template list repo", "1.name"), "locks");
    expect_text(listed("template list twin", "1"), "(absent)");
    expect_text(listed("template suggest repo 'updating lock files'", "0.name"), "locks");
    expect_text(sh_ok("skep template suggest repo 'Delete the tests' --json"), "[]");
    expect_text(sh_ok("skep template suggest twin 'Update the lock file' --json"), "[]");
}

Test(approvals_templates, mistakes_exit_2_and_change_nothing)
{
    const char *before = sh_ok("{ skep template add one; skep template add two; } >&2; "
                               "skep template list --json");
    expect_refusal("skep template", "add, list, show");
    expect_refusal("skep template add one --network site.test", "already a template");
    expect_refusal("skep template rename one two", "already a template");
    expect_refusal("skep template rename one 'a b'", "name");
    expect_refusal("skep template remove three", "no template");
    expect_refusal("skep template add x --caste drone", "no caste");
    expect_refusal("skep template add x --worker drone", "no worker");
    expect_refusal("skep template add x --caste script --network site.test", "refuses --network");
    expect_refusal("skep template add x --caste script --resolve a.test=127.0.0.1", "--resolve");
    expect_refusal("skep template add x --network @none", "no preset");
    expect_refusal("skep template add x --shell-allow 'a | b'", "an operator");
    expect_refusal("skep run repo x --template three", "no template");
    expect_refusal("skep run repo --template one", "INSTRUCTIONS");
    expect_refusal("skep run repo x --template one --minimal", "not both");
    expect_refusal("skep run repo x --template one --no-template", "not both");
    expect_text(sh_ok("skep template list --json"), before);
}

Test(approvals_templates, supply_the_caste_and_instructions_with_parameters_filled)
{
    sh_ok("skep template add sum --caste script --instructions 'print({{a}} * {{b}})'");
    expect_text(listed("template show sum", "parameters"), json("['a','b']"));
    expect_completed(run_json("repo --template sum --param a=6 --param b=7"));
    expect_text(evidence("artifacts/output.txt"), "42");
    expect_completed(run_json("repo --template sum 'print(1)'"));
    expect_text(evidence("artifacts/output.txt"), "1");
    expect_refusal("skep run repo --template sum --param a=6", "--param b=");
    expect_refusal("skep run repo --template sum --param a=6 --param b=7 --param zed=8", "zed");
    expect_refusal("skep run repo x --param a=6", "goes with --template");
}

Test(approvals_templates, show_marks_the_grants_that_recent_runs_never_used)
{
    sh_ok("skep template add web --network site.test,other.test --shell-allow curl "
          "--shell-allow make");
    expect_text(listed("template show web", "unused"), "[]");
    put("plan", json("[{'op': 'run', 'command': 'curl -so page site.test'}]"));
    expect_completed(run_json("repo - --template web < plan"));
    expect_text(listed("template show web", "unused"),
                json("['network other.test','commands that start with make']"));
    const char *shown = sh_ok("skep template show web");
    expect_has(shown, "network other.test  (unused");
    expect_has(shown, "network site.test\n");
}
