#include "policy/risk.h"

#include <string.h>

#include "common/formats/git/lfs_pointer.h"
#include "common/utf8.h"
#include "tests/support/shell.h"

#define auto_risks cleanup(risks_free)
#define PLAIN 0100644
#define EXECUTABLE 0100755
#define SYMLINK 0120000
/* U+202E and the U+202C that ends it. */
#define REVERSED "\xe2\x80\xae\xe2\x80\xac"

SCRATCH_SUITE(risk);

static const char *flags_of(struct change change)
{
    auto_risks struct risks risks = {0};
    auto_strings struct strings names = {0};
    risks_assess(&risks, &change, (struct risk_context){0});
    array_each (risk, &risks) {
        expect_text(risk->path, change.path);
        strings_add(&names, risk->kind->name);
    }
    auto_free char *joined = strings_join(&names, " ");
    return scratch_text("%s", joined);
}

/* NULL content is an absent file. */
static const char *edited(const char *path, const char *before, const char *after)
{
    return flags_of((struct change){path, before ? PLAIN : 0, after ? PLAIN : 0, before,
                                    before ? strlen(before) : 0, after, after ? strlen(after) : 0});
}

static const char *remoded(unsigned old_mode, unsigned new_mode, const char *after)
{
    return flags_of((struct change){"a", old_mode, new_mode, old_mode ? "a" : NULL, old_mode != 0,
                                    after, after ? strlen(after) : 0});
}

/* Modifies each of the space-separated paths. */
static void expect_flags(const char *expected, const char *paths)
{
    auto_strings struct strings list = {0};
    strings_split(&list, paths, ' ');
    strings_each (path, &list) {
        const char *flags = edited(path, "a", "b");
        cr_assert_str_eq(flags, expected, "%s raises \"%s\", not \"%s\"", path, flags, expected);
    }
}

Test(risk, flags_ci_configuration)
{
    expect_flags("ci_config", ".github/workflows/a.yml .github/actions/a/b.js a/action.yml "
                              ".gitlab-ci.yml .circleci/config.yml a/Jenkinsfile .ci/run "
                              "azure-pipelines.yml .buildkite/a.yml .travis.yml .drone.yml "
                              ".woodpecker/a.yaml bitbucket-pipelines.yml cloudbuild.yaml "
                              ".forgejo/workflows/a.yml .gitea/workflows/a.yml docs/CODEOWNERS");
    expect_flags("", ".github/FUNDING.yml docs/.github/workflows/a.yml src/ci/a.c travis.yml "
                     "docs/codeowners.md transaction.yml .circleci.md");
    expect_text(edited(".travis.yml", "a", NULL), "ci_config");
}

Test(risk, flags_what_runs_unasked_but_not_react_hooks)
{
    expect_flags("hooks", ".githooks/a web/.husky/pre-push .pre-commit-config.yaml lefthook.yml "
                          "hooks/pre-commit hooks/post-checkout.sh a/.envrc .vscode/tasks.json "
                          ".claude/settings.json .mcp.json .devcontainer/devcontainer.json");
    expect_flags("", "src/hooks/useCart.ts hooks/useCart.ts hooks/update.ts .envrc.example "
                     ".vscode/extensions.json tasks.json docs/pre-commit.md");
}

Test(risk, flags_the_files_that_steer_git)
{
    expect_flags("git_attributes", ".gitattributes a/b/.gitattributes .lfsconfig");
    expect_flags("git_modules", ".gitmodules");
    expect_flags("", ".gitignore a.gitattributes a/.gitmodules");
    expect_text(remoded(0160000, 0, NULL), "git_modules");
}

Test(risk, sees_through_spellings_that_other_systems_treat_as_the_same)
{
    expect_flags("ci_config", ".GitHub/Workflows/a.yml .github./workflows/a .github\\workflows\\a");
    expect_flags("git_modules", ".GITMODULES .gitmodules. GITMOD~1 .git\xe2\x80\x8cmodules "
                                ".gitmodule\xc5\xbf");
    expect_flags("", ".gitmodules\xc3\xa9 .gitmodules\xff");
}

Test(risk, flags_a_link_that_is_new_or_retargeted)
{
    expect_text(remoded(0, SYMLINK, "a"), "new_symlink");
    expect_text(remoded(PLAIN, SYMLINK, "a"), "new_symlink");
    expect_text(remoded(SYMLINK, SYMLINK, "b"), "new_symlink");
    expect_text(remoded(SYMLINK, 0, NULL), "");
}

Test(risk, flags_an_executable_only_when_it_becomes_one)
{
    expect_text(remoded(0, EXECUTABLE, "a"), "new_executable");
    expect_text(remoded(PLAIN, EXECUTABLE, "a"), "new_executable");
    expect_text(remoded(EXECUTABLE, EXECUTABLE, "b"), "");
    expect_text(remoded(EXECUTABLE, PLAIN, "a"), "");
}

Test(risk, flags_binary_content_that_is_added_or_changed)
{
    expect_text(flags_of((struct change){"a", 0, PLAIN, NULL, 0, "\0" REVERSED, 7}), "binary");
    expect_text(flags_of((struct change){"a", PLAIN, PLAIN, "a\0", 2, "b", 1}), "binary");
    expect_text(flags_of((struct change){"a", PLAIN, 0, "a\0", 2, NULL, 0}), "");
    expect_text(flags_of((struct change){"a", EXECUTABLE, PLAIN, "\0", 1, "\0", 1}), "");
    expect_text(edited("a", NULL, "caf\xe9"), "");
    expect_text(edited("a", "text", LFS_POINTER_START "v1\n"), "binary");
}

Test(risk, flags_what_an_agent_is_told_at_any_depth)
{
    expect_flags("hooks", "CLAUDE.md a/b/AGENTS.md .claude/CLAUDE.md .farmerspec/plan/SKILL.md");
    expect_flags("", "docs/claude-notes.md agents.py farmerspec.md");
}

Test(risk, flags_bidi_controls_only_where_the_change_brings_them)
{
    expect_text(edited("a" REVERSED, NULL, ""), "bidi_control");
    expect_text(edited("a", NULL, "a\nb" REVERSED), "bidi_control");
    expect_text(edited("a", "a" REVERSED "\n", "b" REVERSED "\n"), "bidi_control");
    expect_text(edited("a", REVERSED "\n", REVERSED "\n" REVERSED "\n"), "bidi_control");
    expect_text(edited("a", "a\nb" REVERSED, "c\nb" REVERSED "\nd"), "");
    expect_text(edited("a", "a" REVERSED "\nb" REVERSED, "b" REVERSED), "");
    expect_text(edited("a", REVERSED, NULL), "");
    expect_text(edited("a", NULL, "\xd7\x90 \xe2\x80\x94 \xe2\x80"), "");
}

static const char *mismatches(const char *claimed_text, const char *captured_text)
{
    auto_strings struct strings claimed = {0}, captured = {0}, paths = {0};
    auto_risks struct risks risks = {0};
    strings_split(&claimed, claimed_text, ' ');
    strings_split(&captured, captured_text, ' ');
    risks_compare_claim(&risks, &claimed, &captured);
    array_each (risk, &risks) {
        expect_text(risk->kind->name, "claim_mismatch");
        strings_add(&paths, risk->path);
    }
    auto_free char *joined = strings_join(&paths, " ");
    return scratch_text("%s", joined);
}

Test(risk, flags_each_path_that_only_one_side_has)
{
    expect_text(mismatches("a b ./b", "a c\xff"), "c\xff b");
    expect_text(mismatches("", "a"), "a");
    expect_text(mismatches("A", "a"), "a A");
}

Test(risk, accepts_any_spelling_of_a_true_claim)
{
    expect_text(mismatches("b//c ./a a d" UTF8_REPLACEMENT, "a b/c d\xff"), "");
    expect_text(mismatches("", ""), "");
}

Test(risk, compares_a_hundred_thousand_paths_quickly, .timeout = 20)
{
    auto_buffer struct buffer paths = {0};
    for (int i = 0; i < 100000; i++)
        buffer_format(&paths, "src/%d ", i);
    expect_text(mismatches(paths.data + strlen("src/0 "), paths.data), "src/0");
}
