/* Shell words, the allow-list, and what a pin or a set-up command names. */
#include "policy/commands.h"
#include "common/words.h"
#include "policy/dependencies.h"
#include "policy/risk_pin.h"
#include "tests/fuzz/input.h"

static void check_spelling(const struct strings *words)
{
    auto_error struct error err = {0};
    auto_strings struct strings again = {0};
    auto_free char *line = words_join(words->items);
    assert(words_split(line, &again, &err) == 0 && again.count == words->count);
    for (size_t i = 0; i < again.count; i++)
        assert(text_is(again.items[i], words->items[i]));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    const char *command = input.text[0], *path = input.text[1];
    auto_strings struct strings words = {0}, argv = {0}, prefixes = {0}, paths = {0},
                                programs = {0};
    if (accepted(words_split(command, &words, &err) == 0, &err))
        check_spelling(&words);
    command_argv(command, &argv);
    check_spelling(&argv);
    /* With no quoting, nothing that chains or expands may pass for plain words. */
    if (!strpbrk(command, "'\"\\") && strpbrk(command, ";&|<>`$("))
        assert(argv.count == 3 && text_is(argv.items[0], "/bin/sh"));
    auto_free char *prefix = command_prefix_parse(command, &err);
    if (accepted(prefix, &err)) {
        strings_add(&prefixes, prefix);
        auto_free char *trimmed = text_trim(command);
        strings_free(&argv);
        command_argv(trimmed, &argv);
        assert(command_allowed(&argv, &prefixes, &(struct strings){0}));
    }
    risk_pin_names(command, input.text[2] + strspn(input.text[2], "/"), path);
    dependencies_named_by(command, "sub", &paths, &programs);
    dependencies_included_by("sub/requirements.txt", command, &paths);
    dependencies_depend_on(path);
    dependencies_may_include(path);
    return 0;
}
