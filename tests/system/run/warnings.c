/* Risk flags and denials, from the job to the review. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_warnings);

Test(run_warnings, flags_come_from_our_own_diff)
{
    static const char *const shown[] = {
        "ci_config: .github/workflows/ci.yml",
        "hooks: .githooks/pre-commit",
        "git_attributes: .gitattributes",
        "git_modules: .gitmodules",
        "new_symlink: link",
        "new_executable: b.txt",
        "binary: blob",
        "test_deleted: tests/test_a.py",
        "test_changed: tests/test_b.py",
        "pin_file: check.sh",
        "conflict_markers: merged",
        "bidi_control: a.txt",
    };
    commit_in_repo(
        "mkdir tests; echo a > tests/test_a.py; echo b > tests/test_b.py; echo false > check.sh");
    struct ended run = run_python(
        "--verify 'sh check.sh' --accept tests_rewritten",
        "for path in '.github/workflows/ci.yml .githooks/pre-commit .gitattributes .gitmodules "
        "tests/test_b.py check.sh'.split(): write(path, '#')\n"
        "write('blob', b'\\0'); write('a.txt', '\\u202e')\n"
        "write('merged', '<<<<<<< HEAD')\n"
        "sh('ln -s a.txt link; chmod +x b.txt; rm tests/test_a.py')");
    expect_completed(run);
    expect_has(field(run.record, "risk_flags"), "\"ci_config\"");
    const char *review = sh_ok("skep review $ID");
    for (size_t i = 0; i < LENGTH(shown); i++)
        expect_has(review, shown[i]);
}

Test(run_warnings, the_repositorys_own_hooks_folder_and_test_paths_are_flagged)
{
    sh_ok("git -C repo config core.hooksPath mine");
    run_python("--test-path b.txt", "write('mine/pre-push', '#'); write('b.txt', 'x')");
    const char *review = sh_ok("skep review $ID");
    expect_has(review, "hooks: mine/pre-push");
    expect_has(review, "test_changed: b.txt");
}

Test(run_warnings, a_false_claim_is_flagged_in_both_directions)
{
    struct ended run = run_python("", "change(); write('unsaid', 'x')\n"
                                      "result['changed_files'].append('undone')");
    expect_field(run, "risk_flags", "[\"claim_mismatch\"]");
    expect_has(field(run.record, "risks.0.paths"), "unsaid");
    expect_has(field(run.record, "risks.0.paths"), "undone");
    expect_lacks(field(run.record, "risks.0.paths"), "a.txt");
}

Test(run_warnings, a_workers_own_flags_are_labelled)
{
    run_python("", "change(); result['risk_flags'] = ['scary']");
    expect_has(sh_ok("skep review $ID"), "scary (reported by the worker)");
}

Test(run_warnings, denials_of_the_worker_and_the_pin_add_up)
{
    struct ended run =
        run_python("--verify '! unshare --user true'", "change(); sh('! unshare --user true')");
    expect_completed(run);
    expect_field(run, "denials.0.kind", "syscall");
    expect_field(run, "denials.0.target", "unshare");
    expect_field(run, "denials.0.count", "2");
    expect_has(sh_ok("skep review $ID"), "syscall unshare, 2 times");
}

Test(run_warnings, strict_turns_a_denial_into_a_failure)
{
    expect_completed(run_python("--strict --verify true", "change()"));
    expect_end(run_python("--strict", "change(); sh('! unshare --user true')"), 3, "strict",
               "unshare");
}
