#include "policy/commands.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(commands);

static const char *argv_of(const char *command)
{
    auto_strings struct strings argv = {0};
    command_argv(command, &argv);
    auto_free char *joined = strings_join(&argv, "|");
    return scratch_text("%s", joined);
}

static bool allowed(const char *command, const char *prefix, const char *approval)
{
    auto_strings struct strings argv = {0};
    auto_strings struct strings prefixes = {0};
    auto_strings struct strings approved = {0};
    command_argv(command, &argv);
    strings_add(&prefixes, prefix);
    strings_add(&approved, approval);
    return command_allowed(&argv, &prefixes, &approved);
}

static const char *prefix_of(const char *text)
{
    auto_error struct error err = {0};
    auto_free char *prefix = command_prefix_parse(text, &err);
    cr_assert(prefix || (err.usage && err.fix));
    return scratch_text("%s", prefix ? prefix : err.cause);
}

Test(commands, a_simple_command_has_the_words_that_a_shell_gives_it)
{
    const char *commands[] = {
        " make\ttest  CC=gcc ", "grep 'a;b $c *' \"d|e\" ''",   "git show HEAD~1 a#b c!",
        "echo \\; \\$x a\\ #b", "echo \"\\$x \\\" \\a\" 'b\\'",
    };
    for (size_t i = 0; i < LENGTH(commands); i++)
        expect_text(scratch_text("%s|", argv_of(commands[i])),
                    sh_ok("printf '%%s|' %s", commands[i]));
}

Test(commands, anything_more_stands_for_a_shell)
{
    const char *commands[] = {
        "a; b",   "a && b",  "a | b",     "a &",       "(a)",         "! a",   "a > f",  "a < f",
        "a $(b)", "a `b`",   "a \"$b\"",  "a \"`b`\"", "a $b",        "a *",   "a ?",    "a [bc]",
        "a ~",    "a {b,c}", "a # b",     "a\nb",      "a\rb",        "A=1 a", " A=1 a", "a 'open",
        "a \\",   "",        "a '\\'; b", "a \\\\; b", "a \"'\"; b'",
    };
    for (size_t i = 0; i < LENGTH(commands); i++)
        expect_text(argv_of(commands[i]), scratch_text("/bin/sh|-c|%s", commands[i]));
}

Test(commands, a_prefix_matches_whole_words)
{
    cr_assert(allowed("make test", "make test", ""));
    cr_assert(allowed("'make'  test -j2", "make test", ""));
    const char *others[] = {"make",          "make testing",      "'make test'",
                            "make test$(x)", "make test; curl x", "make test ; curl x",
                            "X=1 make test", "./make test"};
    for (size_t i = 0; i < LENGTH(others); i++)
        cr_assert_not(allowed(others[i], "make test", ""), "%s", others[i]);
}

Test(commands, an_approval_matches_only_the_whole_command)
{
    cr_assert(allowed("rm 'a b'", "", "rm 'a b'"));
    cr_assert(allowed("a; b", "", "/bin/sh -c 'a; b'"));
    cr_assert_not(allowed("rm 'a b' c", "", "rm 'a b'"));
    cr_assert_not(allowed("rm", "", "rm 'a b'"));
}

Test(commands, a_typed_prefix_gets_one_spelling)
{
    expect_text(prefix_of("  make   \"test\"\r\n"), "make test");
    expect_text(prefix_of("sh -c \"a; b\""), "sh -c 'a; b'");
}

Test(commands, a_typed_prefix_is_refused_with_its_fault)
{
    expect_has(prefix_of("make && make test"), "has an operator");
    expect_has(prefix_of("npm *"), "has a glob");
    expect_has(prefix_of("CI=1 make"), "has a variable assignment");
    expect_has(prefix_of("make 'test"), "left open");
    expect_has(prefix_of(" "), "--shell-allow: the command is empty");
}
