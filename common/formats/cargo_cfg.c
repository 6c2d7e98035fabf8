#include "common/formats/cargo_cfg.h"

#include <string.h>

#include "common/buffer.h"

#define DEEPEST 32

static bool evaluate(const char **at, const struct strings *facts, int depth)
{
    size_t length = strcspn(*at, "(),");
    auto_free char *word = copy_span(*at, length);
    *at += length;
    if (**at != '(')
        return text_is(word, "true") || strings_has(facts, word);

    bool all = true, any = false;
    for (++*at; !strchr(")", **at) && depth < DEEPEST; *at += **at == ',') {
        bool holds = evaluate(at, facts, depth + 1);
        all &= holds;
        any |= holds;
    }
    *at += **at == ')';
    if (text_is(word, "not"))
        return !any;
    return text_is(word, "any") ? any : all;
}

bool cargo_cfg_holds(const char *condition, const struct strings *facts)
{
    auto_buffer struct buffer tight = {0};
    for (; *condition; condition++) {
        if (!strchr(" \t\\", *condition))
            buffer_add_byte(&tight, *condition);
    }
    const char *at = buffer_text(&tight);
    return evaluate(&at, facts, 0);
}
