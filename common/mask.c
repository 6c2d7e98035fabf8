#include "common/mask.h"

#include <ctype.h>
#include <string.h>

/* A shorter line of a longer secret, such as the last of a PEM key, would match too much. */
#define SHORTEST_LINE 24

/* The length of the longest secret at `text`; or, if `more` may follow and could make one, -1. */
static long secret_at(const struct strings *secrets, const char *text, size_t left, bool more)
{
    size_t longest = 0;
    strings_each (secret, secrets) {
        size_t length = *secret == *text ? strlen(secret) : 0;
        if (memcmp(text, secret, length < left ? length : left) != 0)
            continue;
        if (length > left && more)
            return -1;
        if (length <= left && length > longest)
            longest = length;
    }
    return (long)longest;
}

static void pass(struct mask *mask, bool more, struct buffer *out)
{
    const char *text = buffer_text(&mask->held);
    size_t at = 0, copied = 0;
    while (at < mask->held.length) {
        long length = secret_at(mask->secrets, text + at, mask->held.length - at, more);
        if (length < 0)
            break;
        if (length == 0) {
            at++;
            continue;
        }
        buffer_add(out, text + copied, at - copied);
        buffer_add_text(out, MASK_MARK);
        copied = at += (size_t)length;
        mask->found = true;
    }
    buffer_add(out, text + copied, at - copied);
    buffer_drop_front(&mask->held, at);
}

void mask_add(struct mask *mask, const char *bytes, size_t length, struct buffer *out)
{
    buffer_add(mask->secrets->count ? &mask->held : out, bytes, length);
    pass(mask, true, out);
}

void mask_end(struct mask *mask, struct buffer *out)
{
    pass(mask, false, out);
    buffer_free(&mask->held);
}

char *mask_text(const struct strings *secrets, const char *text)
{
    struct mask mask = {.secrets = secrets};
    struct buffer out = {0};
    mask_add(&mask, text, strlen(text), &out);
    mask_end(&mask, &out);
    return buffer_take(&out);
}

void mask_json(const struct strings *secrets, cJSON *value)
{
    if (secrets->count == 0)
        return;
    if (cJSON_IsString(value))
        replace_text(&value->valuestring, mask_text(secrets, value->valuestring));
    json_each (member, value) {
        if (member->string)
            replace_text(&member->string, mask_text(secrets, member->string));
        mask_json(secrets, member);
    }
}

bool mask_finds(const struct strings *secrets, const char *bytes, size_t length)
{
    strings_each (secret, secrets) {
        if (length && memmem(bytes, length, secret, strlen(secret)))
            return true;
    }
    return false;
}

void secrets_add(struct strings *secrets, const char *value)
{
    auto_free char *trimmed = text_trim(value);
    if (!*trimmed)
        return;
    auto_json cJSON *string = json_string(trimmed);
    auto_free char *quoted = json_pack(string);
    auto_strings struct strings lines = {0};
    quoted[strlen(quoted) - 1] = '\0';
    strings_add_once(secrets, trimmed);
    strings_add_once(secrets, quoted + 1);
    /* As it appears in a host name. */
    for (char *at = quoted; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    strings_add_once(secrets, quoted + 1);
    strings_split(&lines, trimmed, '\n');
    strings_each (line, &lines) {
        auto_free char *bare = text_trim(line);
        if (strlen(bare) >= SHORTEST_LINE && !text_starts(bare, "-----"))
            strings_add_once(secrets, bare);
    }
}
