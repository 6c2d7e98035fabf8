/* The helper that the other tests rely on to notice a failure. */
#include "tests/support/shell.h"

SCRATCH_SUITE(strict_shell);

Test(strict_shell, fails_when_any_command_fails)
{
    static const char *const scripts[] = {
        "false; true",
        "false\ntrue",
        "false | cat",
        "echo $(false)",
        "echo \"$(false; echo late)\" 2> /dev/null",
        "for word in $(false | cat); do :; done",
        "for word in false true; do $word; done",
        "step() { false; true; }; step",
        "(false; true) | cat",
        ALL_AT_ONCE(3, "test $n != 2"),
    };
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        struct ran ran = sh_strict("%s", scripts[i]);
        expect_status(ran, 1);
        expect_has(ran.err, " at: ");
    }
}

Test(strict_shell, stops_at_the_failure_and_names_it)
{
    struct ran ran = sh_strict("echo before; sh -c 'exit 7'; echo after");
    expect_status(ran, 7);
    expect_text(ran.out, "before\n");
    expect_has(ran.err, "status 7 at: sh -c 'exit 7'");
    sh_ok("true");
}

Test(strict_shell, refuses_a_script_that_would_hide_a_failure)
{
    static const char *const scripts[] = {
        "true && true; true",
        "! false\ntrue",
        "true; ! false; true",
        "{ true && true; }; true",
        "for word in a b; do true && true; done",
        "true || true && true 2>&1; true",
        "true & wait",
        "true & wait; true",
    };
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        struct ran ran = sh_strict("touch started; %s", scripts[i]);
        expect_status(ran, 2);
        expect_has(ran.err, "would go unnoticed");
    }
    sh_ok("test ! -e started");
}

Test(strict_shell, allows_a_failure_that_the_script_handles)
{
    static const char *const scripts[] = {
        "false || true; true",
        "! false",
        "! false || exit 1; true",
        "true; true &&\ntrue 2>&1 && true\n",
        "{ false && true; } || true; true",
        "{ true && true; } > /dev/null",
        "if false && true; then exit 1; fi; true",
        "until test $(false | wc -l) = 0; do exit 1; done",
        "test ! -e absent; echo 'a && b; c' \"! a; \\\" && b; c\"; true",
        "true & wait $!; true",
    };
    for (size_t i = 0; i < LENGTH(scripts); i++)
        sh_ok("%s", scripts[i]);
    expect_text(sh_ok(RECORD_STATUS("sh -c 'exit 7'", "status") "; cat status"), "7");
}
