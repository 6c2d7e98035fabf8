#include "common/formats/variables.h"

#include <string.h>

#include "common/buffer.h"

#define NAME_BYTES "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
/* Values that name each other can grow without end. */
#define MOST_REPLACEMENTS 256
#define LONGEST_VALUE (64 * KIB)

static size_t place_of(const struct variables *variables, const char *name)
{
    size_t place = 0;
    while (place < variables->names.count && !text_is(variables->names.items[place], name))
        place++;
    return place;
}

const char *variables_get(const struct variables *variables, const char *name)
{
    size_t place = place_of(variables, name);
    return place < variables->names.count ? variables->values.items[place] : NULL;
}

void variables_set(struct variables *variables, const char *name, const char *value)
{
    size_t place = place_of(variables, name);
    if (strlen(value) > LONGEST_VALUE)
        return;
    if (place < variables->names.count) {
        replace_text(&variables->values.items[place], copy_text(value));
        return;
    }
    strings_add(&variables->names, name);
    strings_add(&variables->values, value);
}

void variables_free(struct variables *variables)
{
    strings_free(&variables->names);
    strings_free(&variables->values);
}

/* Copies what the bracket at `at` holds, and moves past it. */
static char *take_bracketed(const char **at)
{
    const char opener = **at, closer = opener == '(' ? ')' : '}', *start = *at + 1, *end = start;
    for (size_t depth = 1; *end && (depth += (size_t)((*end == opener) - (*end == closer)));)
        end++;
    *at = end + (*end != '\0');
    return copy_span(start, (size_t)(end - start));
}

static void expand_make(const struct variables *variables, const char *at, struct buffer *out,
                        int *budget)
{
    while (*at) {
        if (*at != '$' || (at[1] != '(' && at[1] != '{')) {
            buffer_add_byte(out, *at);
            at += text_starts(at, "$$") ? 2 : 1;
            continue;
        }
        at++;
        auto_free char *inner = take_bracketed(&at);
        bool runs = text_starts(inner, "shell ");
        const char *value = runs || text_starts(inner, "wildcard ")
                                ? strchr(inner, ' ') + 1
                                : variables_get(variables, inner);
        if (!value || --*budget < 0) {
            buffer_format(out, "${%s}", inner[strspn(inner, NAME_BYTES)] ? "_" : inner);
            continue;
        }
        buffer_add_text(out, runs ? "$(" : "");
        expand_make(variables, value, out, budget);
        buffer_add_text(out, runs ? ")" : "");
    }
}

char *variables_expand_make(const struct variables *variables, const char *text)
{
    struct buffer out = {0};
    expand_make(variables, text, &out, &(int){MOST_REPLACEMENTS});
    return buffer_take(&out);
}

char *variables_expand_shell(const struct variables *variables, const char *text)
{
    struct buffer out = {0};
    for (const char *at = text; *at && out.length <= LONGEST_VALUE;) {
        if (*at++ != '$') {
            buffer_add_byte(&out, at[-1]);
            continue;
        }
        bool braced = *at == '{';
        auto_free char *inner =
            braced ? take_bracketed(&at) : copy_span(at, strspn(at, NAME_BYTES));
        auto_free char *name = copy_span(inner, strspn(inner, NAME_BYTES));
        const char *rest = inner + strlen(name), *value = variables_get(variables, name);
        at += braced ? 0 : strlen(name);
        rest += *rest == ':';
        if (!value && (*rest == '-' || *rest == '='))
            value = rest + 1;
        if (value)
            buffer_add_text(&out, value);
        else
            buffer_format(&out, "${%s}", name);
    }
    return buffer_take(&out);
}
