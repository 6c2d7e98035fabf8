#include <string.h>

#include "common/json.h"
#include "common/path.h"
#include "common/words.h"
#include "runner/readers/inspected/operations.h"

int operation_read_package(struct operation_call *call, struct error *err)
{
    /* A package's builds for each platform are among the optional ones. */
    static const char *const kinds[] = {"dependencies", "optionalDependencies"};
    auto_error struct error unreadable = {0};
    auto_strings struct strings names = {0};
    size_t length;
    const char *text = message_take_bytes(&call->request, &length);
    if (message_finish(&call->request, err) < 0)
        return -1;
    auto_json cJSON *manifest = json_parse(text, length, JSON_LOSSY, &unreadable);
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        json_each (item, json_get(manifest, kinds[i])) {
            if (item->string)
                strings_add(&names, item->string);
        }
    }
    message_put_strings(&call->answer, &names);
    return 0;
}

static char *interpreter_of(const char *line)
{
    auto_strings struct strings words = {0};
    auto_error struct error unreadable = {0};
    if (words_split(line, &words, &unreadable) < 0)
        return NULL;
    char **word = words.items;
    if (text_is(path_name(*word), "env")) {
        do
            word++;
        while (*word && (**word == '-' || strchr(*word, '=')));
    }
    return copy_or_null(*word);
}

static void put_launched(struct message *answer, const char *line)
{
    auto_strings struct strings words = {0};
    auto_error struct error unreadable = {0};
    if (words_split(line, &words, &unreadable) < 0 || words.count < 2 ||
        !text_is(words.items[0], "exec"))
        return;
    message_put_text(answer, words.items[1]);
    message_put_text(answer, words.count > 2 ? words.items[2] : "");
}

int operation_read_script(struct operation_call *call, struct error *err)
{
    static const char *const shells[] = {"sh", "bash", "dash", "zsh", NULL};
    auto_strings struct strings lines = {0};
    size_t length;
    const char *text = message_take_bytes(&call->request, &length);
    bool whole = message_take_flag(&call->request);
    if (message_finish(&call->request, err) < 0)
        return -1;
    strings_split(&lines, text, '\n');
    auto_free char *interpreter =
        text_starts(text, "#!") ? interpreter_of(lines.items[0] + 2) : NULL;
    message_put_text(&call->answer, interpreter);
    if (!whole || !interpreter || !text_among(path_name(interpreter), shells))
        return 0;
    for (size_t i = 1; i < lines.count; i++)
        put_launched(&call->answer, lines.items[i]);
    return 0;
}
