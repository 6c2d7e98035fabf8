#include "runner/command/actions.h"

#include <string.h>

#include "common/buffer.h"
#include "common/completion.h"

static const char *word_of(const struct action *action)
{
    return strrchr(action->line.name, ' ') + 1;
}

static const struct action *find(const struct action *actions, const char *word)
{
    while (actions->run && !text_is(word, word_of(actions)))
        actions++;
    return actions->run ? actions : NULL;
}

static char *usage_of(const struct action *actions)
{
    auto_buffer struct buffer usage = {0};
    for (const struct action *action = actions; action->run; action++)
        buffer_format(&usage, "%s skep %s%s%s", action == actions ? "usage:" : "\n      ",
                      action->line.name, *action->line.operands ? " " : "", action->line.operands);
    return buffer_take(&usage);
}

static int print_help(const char *command, const struct action *actions)
{
    auto_free char *usage = usage_of(actions);
    printf("%s\n\n", usage);
    for (const struct action *action = actions; action->run; action++)
        printf("  %-11s %s\n", word_of(action), action->line.about);
    printf("\nSee: skep %s ACTION --help, and man skep\n", command);
    return 0;
}

static int refuse(const char *command, const struct action *actions, struct error *err)
{
    auto_buffer struct buffer words = {0};
    for (const struct action *action = actions; action->run; action++) {
        if (action != actions)
            buffer_add_text(&words, action[1].run ? ", " : " or ");
        buffer_add_text(&words, word_of(action));
    }
    auto_free char *usage = usage_of(actions);
    error_usage(err, "%s needs %s", command, buffer_text(&words));
    return error_fix(err, "%s", usage);
}

static int complete(const struct action *actions, char *const *words, struct error *err)
{
    bool chosen = words[0] && words[1];
    const struct action *action = chosen ? find(actions, words[0]) : NULL;
    if (action) {
        auto_strings struct strings request = {0};
        strings_add(&request, COMPLETION_REQUEST);
        while (*++words)
            strings_add(&request, *words);
        return action->run(action, request.items, err);
    }
    completion_begin((struct completion){.kind = VALUE_TEXT});
    if (chosen)
        return 0;
    if (words[0] && *words[0] == '-')
        completion_add("--help", "show the help");
    for (action = actions; action->run; action++)
        completion_add(word_of(action), action->line.about);
    return 0;
}

int actions_dispatch(const char *command, const struct action *actions, char *const *argv,
                     struct error *err)
{
    if (text_is(argv[0], COMPLETION_REQUEST))
        return complete(actions, argv + 1, err);
    if (text_is(argv[0], "--help") || text_is(argv[0], "-h"))
        return print_help(command, actions);
    const struct action *action = find(actions, argv[0]);
    return action ? action->run(action, argv + 1, err) : refuse(command, actions, err);
}

struct command_line action_line(const struct action *action, const struct option_row *options)
{
    struct command_line line = action->line;
    line.options = options;
    return line;
}
