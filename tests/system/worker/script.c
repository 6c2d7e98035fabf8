#include "tests/system/worker/drive.h"

DRIVE_SUITE(worker_script);

static struct driven script(const char *instructions)
{
    return drive_worker((struct drive){.caste = "script", .instructions = instructions});
}

Test(worker_script, keeps_and_streams_both_outputs_in_order)
{
    struct driven driven = script("Language: shell\r\nCode:\r\necho a\r\necho b >&2\r\necho c\r\n");
    expect_ending(driven, "completed", "status 0: c");
    expect_text(driven.ran.out, "a\nb\nc\n");
    expect_text(sh_ok("cat .artifacts/output.txt"), "a\nb\nc");
    expect_text(field(driven.result, "artifacts.0.path"), ".artifacts/output.txt");
    expect_text(field(driven.result, "changed_files"), "[]");
}

Test(worker_script, python_imports_from_the_workspace_and_leaves_nothing)
{
    put("script.py", "answer = 42\n");
    struct driven driven = script("import script\nprint(script.answer, __file__, end='')");
    expect_ending(driven, "completed", "42 /tmp/");
    expect_text(sh_ok("git status -s"), "?? script.py");
    sh_ok("set -- %s; test ! -e $2", driven.ran.out);
}

Test(worker_script, fails_with_the_status_and_last_line)
{
    struct driven driven = script("print('before')\nraise ValueError('no good')");
    expect_ending(driven, "failed", "status 1: ValueError: no good");
    expect_text(sh_ok("head -1 .artifacts/output.txt"), "before");
    expect_text(field(driven.result, "verification.outcome"), "failed");
}

Test(worker_script, honours_a_shebang_and_its_argument)
{
    expect_ending(script("Language: shell\nCode:\n#!/bin/sh -e\nfalse\ntrue"), "failed",
                  "status 1");
    expect_ending(script("#!/usr/bin/env bash\necho ${BASH_VERSION:+bash}"), "completed", ": bash");
}

Test(worker_script, names_an_interpreter_that_is_missing)
{
    struct driven driven = script("#!/no/such/ruby\nputs 1");
    expect_ending(driven, "failed", "/no/such/ruby");
    expect_has(driven.summary, "--ro PATH");
}

Test(worker_script, keeps_its_output_through_git_clean)
{
    expect_ending(script("Language: sh\necho a; git clean -fdxq; echo b"), "completed", ": b");
    expect_text(sh_ok("cat .artifacts/output.txt"), "a\nb");
}

Test(worker_script, says_that_a_description_was_not_run)
{
    expect_ending(script("Say hello.\nCode:\nprint('hello')"), "completed", "not run: 1 line");
}

Test(worker_script, rejects_an_unknown_language)
{
    expect_ending(script("Language: cobol\nCode:\nx"), "rejected", "cobol");
}

Test(worker_script, needs_no_repository)
{
    sh_ok("rm -rf .git");
    expect_ending(script("Language: shell\nCode: echo hi"), "completed", ": hi");
}
