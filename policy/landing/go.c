/* What may vary in go.mod and go.sum. */
#include <string.h>

#include "common/text.h"
#include "policy/landing/outline.h"
#include "policy/landing/tokens.h"

#define MODULE_BYTES ALPHANUMERIC "-_.~/"

static bool requirement(struct cursor *cursor)
{
    if (!keep_any(cursor, MODULE_BYTES) || !keep_any(cursor, " \t") || !keep(cursor, "v") ||
        !blank(cursor, semver_end))
        return false;
    if (keep_any(cursor, " \t") && keep(cursor, "//"))
        keep(cursor, cursor->at);
    return true;
}

bool outline_go_mod(const char *text, const struct rule *rules, struct buffer *out)
{
    (void)rules;
    bool in_require = false;
    for (struct cursor cursor = {text, out}; *cursor.at; keep(&cursor, "\n")) {
        keep_any(&cursor, " \t");
        bool directive = keep(&cursor, "require ");
        size_t length = strcspn(cursor.at, "\n");
        if (directive && text_starts(cursor.at, "(\n"))
            in_require = true;
        else if (*cursor.at == ')')
            in_require = false;
        outline_value(out, cursor.at, length, directive || in_require ? requirement : NULL);
        cursor.at += length;
    }
    return true;
}

/* What follows the module in a line of go.sum: " v1.2.3/go.mod h1:HASH". */
static const char *sum_end(const char *text)
{
    text = text_starts(text, " v") ? semver_end(text + strlen(" v")) : NULL;
    if (text && text_starts(text, "/go.mod"))
        text += strlen("/go.mod");
    return text && text_starts(text, " h1:") ? base64_end(text + strlen(" h1:")) : NULL;
}

/* A module's lines make one blank, since `go get` adds to them and `go mod tidy` takes away. */
static bool keep_module(struct cursor *cursor)
{
    const char *module = cursor->at;
    size_t length = strspn(module, MODULE_BYTES);
    if (!keep_any(cursor, MODULE_BYTES) || !blank(cursor, sum_end))
        return false;
    while (*cursor->at == '\n' && strncmp(cursor->at + 1, module, length + 1) == 0) {
        if (!(cursor->at = sum_end(cursor->at + 1 + length)))
            return false;
    }
    return keep(cursor, "\n") || !*cursor->at;
}

bool outline_go_sum(const char *text, const struct rule *rules, struct buffer *out)
{
    (void)rules;
    for (struct cursor cursor = {text, out}; *cursor.at;) {
        if (!keep_module(&cursor))
            return false;
    }
    return true;
}
