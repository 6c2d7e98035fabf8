/* The shim for `cargo test`. It has Cargo start each test program, and rustdoc, through us: see
 * cargo_target.c. */
#include "runner/observe/launcher/cargo.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/formats/reports/build_failures.h"
#include "runner/observe/launcher/cargo_settings.h"
#include "runner/observe/launcher/child.h"
#include "runner/observe/launcher/compiled.h"
#include "runner/observe/launcher/events.h"
#include "runner/observe/launcher/nesting.h"

#define DEEPEST_ALIAS 8
#define NEEDS_QUOTES " \"#$%&()*:;<>?@[]^`{|}~"

static const char *const with_a_value[] = {"--color", "--config", "-Z", "-C", NULL};
/* No alias can replace these, and they are run the most. */
static const char *const not_tests[] = {"build", "check", "run", "metadata", NULL};

/* The index of the command, or the count. */
static size_t find_command(const struct strings *arguments)
{
    size_t at = 0;
    while (at < arguments->count && strchr("+-", arguments->items[at][0]))
        at += text_among(arguments->items[at], with_a_value) ? 2 : 1;
    return at < arguments->count ? at : arguments->count;
}

/* Replaces an alias among the arguments with what it stands for. */
static bool runs_tests(struct cargo_settings *settings, struct strings *arguments)
{
    for (int depth = 0; depth < DEEPEST_ALIAS; depth++) {
        size_t at = find_command(arguments);
        const char *command = at < arguments->count ? arguments->items[at] : NULL;
        if (!command || text_among(command, not_tests))
            return false;
        if (depth == 0)
            cargo_settings_load(settings);
        if (text_is(command, "test"))
            return true;
        auto_strings struct strings meaning = {0};
        cargo_words(settings, (const char *const[]){"alias", command, NULL}, &meaning);
        if (!meaning.count)
            return text_is(command, "t");
        auto_strings struct strings before = *arguments;
        *arguments = (struct strings){0};
        for (size_t i = 0; i < before.count; i++) {
            if (i == at)
                strings_add_all(arguments, &meaning);
            else
                strings_add(arguments, before.items[i]);
        }
    }
    return false;
}

/* The values of an option of Cargo's own. */
static void find_values(const struct strings *arguments, const char *option, struct strings *values)
{
    for (char **at = arguments->items; *at && !text_is(*at, "--"); at++) {
        if (text_is(*at, option) && at[1])
            strings_add(values, at[1]);
        else if (text_starts(*at, option) && (*at)[strlen(option)] == '=')
            strings_add(values, *at + strlen(option) + 1);
    }
}

/* Whether the command line has settings that we would overrule or miss. */
static bool has_own_settings(const struct strings *arguments)
{
    auto_strings struct strings values = {0};
    find_values(arguments, "--config", &values);
    strings_each (value, &values) {
        if (!strchr(value, '=') || strstr(value, "runner") || strstr(value, "build.rustdoc"))
            return true;
    }
    return strings_has(arguments, "-C");
}

static const char *toolchain_of(const struct strings *arguments)
{
    return arguments->items[0][0] == '+' ? arguments->items[0] : NULL;
}

/* NULL if the tests are not programs for Linux, which we could look into. */
static char *find_triple(const char *program, struct cargo_settings *settings,
                         const struct strings *arguments)
{
    auto_strings struct strings triples = {0};
    auto_strings struct strings version = {0};
    find_values(arguments, "--target", &triples);
    if (!triples.count)
        cargo_words(settings, (const char *const[]){"build", "target", NULL}, &triples);
    const char *toolchain = toolchain_of(arguments);
    const char *ask[] = {program, toolchain ? toolchain : "-vV", toolchain ? "-vV" : NULL, NULL};
    if (!triples.count)
        child_ask((char *const *)ask, &version);
    strings_each (line, &version) {
        if (text_starts(line, "host: "))
            strings_add(&triples, line + strlen("host: "));
    }
    return triples.count && strstr(triples.items[0], "-linux-") ? copy_text(triples.items[0])
                                                                : NULL;
}

static void set_lines(const char *variable, const struct strings *lines)
{
    auto_free char *text = strings_join(lines, "\n");
    setenv(variable, text, 1);
}

static void overrule(const char *variable, const char *value, struct strings *to_restore)
{
    const char *before = getenv(variable);
    strings_adopt(to_restore, before ? format("%s=%s", variable, before) : copy_text(variable));
    setenv(variable, value, 1);
}

static void stand_between(const char *triple, const struct strings *runner,
                          const struct strings *rustdoc)
{
    auto_strings struct strings to_restore = {0};
    auto_free char *variable =
        cargo_variable((const char *const[]){"target", triple, "runner", NULL});
    overrule(variable, CARGO_RUNNER, &to_restore);
    overrule("RUSTDOC", CARGO_RUSTDOC, &to_restore);
    set_lines(OWN_RUNNER, runner);
    set_lines(OWN_RUSTDOC, rustdoc);
    set_lines(TO_RESTORE, &to_restore);
}

static void find_rustdoc(struct cargo_settings *settings, struct strings *rustdoc)
{
    const char *chosen = getenv("RUSTDOC");
    if (chosen)
        strings_add(rustdoc, chosen);
    else
        cargo_command(settings, (const char *const[]){"build", "rustdoc", NULL}, rustdoc);
    if (!rustdoc->count)
        strings_add(rustdoc, "rustdoc");
    settings->unclear |= rustdoc->count > 1;
}

static int run(const char *program, char **argv, const struct strings *runner)
{
    /* Cargo quotes the command of a test program that crashes. */
    auto_buffer struct buffer shown = {0};
    buffer_add_byte(&shown, '`');
    strings_each (word, runner)
        buffer_format(&shown, strpbrk(word, NEEDS_QUOTES) ? "'%s' " : "%s ", word);
    auto_child struct child child = {
        .program = program, .argv = argv, .hidden = "`" CARGO_RUNNER " ", .shown = shown.data};
    if (child_run(&child) < 0)
        return UNOBSERVED;
    if (child.status) {
        auto_report struct report failures = {0};
        build_failures_of_cargo(buffer_text(&child.printed), &failures);
        events_write(&failures);
    }
    return child_follow(&child);
}

int cargo_observe(const char *program, char **argv)
{
    auto_cargo_settings struct cargo_settings settings = {0};
    auto_strings struct strings arguments = {0};
    for (char **argument = argv + 1; *argument; argument++)
        strings_add(&arguments, *argument);
    if (!runs_tests(&settings, &arguments) || nesting_is_in_test())
        return UNOBSERVED;
    nesting_enter();
    /* On a terminal, we could not take out the warning that --logfile brings. */
    if (has_own_settings(&arguments) || isatty(STDERR_FILENO))
        return UNOBSERVED;

    auto_free char *triple = find_triple(program, &settings, &arguments);
    if (!triple)
        return UNOBSERVED;
    auto_strings struct strings runner = {0};
    auto_strings struct strings rustdoc = {0};
    cargo_runner(&settings, toolchain_of(&arguments), triple, &runner);
    find_rustdoc(&settings, &rustdoc);
    if (settings.unclear)
        return UNOBSERVED;
    stand_between(triple, &runner, &rustdoc);
    return run(program, argv, &runner);
}
