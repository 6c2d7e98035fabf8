#include "castes/document/phrases.h"

#include <ctype.h>
#include <string.h>

#include "common/buffer.h"
#include "common/prose.h"
#include "common/utf8.h"

static int read_line(const struct list_line *line, struct strings *phrases, struct error *err)
{
    bool commas_are_text = line->alone || strchr(line->text, ';');
    cleanup(list_item_free) struct list_item item = {0};
    for (const char *at = line->text; list_item_next(&at, ";", &item);) {
        size_t length = strlen(item.text);
        if (!item.quoted && length > 1 && strchr(".,", item.text[length - 1]))
            item.text[length - 1] = '\0';
        if (!item.quoted && !commas_are_text && strstr(item.text, ", ")) {
            auto_free char *shown = text_headline(item.text, 60);
            error_usage(err, "\"%s\" may be one phrase or several", shown);
            return error_fix(err, "part phrases with \";\", or put this one in quotes");
        }
        strings_add_once(phrases, item.text);
    }
    return 0;
}

int phrases_read(const struct marker_list *list, struct strings *phrases, struct error *err)
{
    array_each (line, list) {
        if (read_line(line, phrases, err) < 0)
            return error_context(err, "line %zu of the instructions", line->number);
    }
    return 0;
}

/* Evens out what makes no difference. A character outside ASCII becomes its number, between
 * control bytes, and so has no word boundary: not every script marks one. */
static char *comparable(const char *text)
{
    auto_free char *line = prose_line(text);
    struct buffer even = {0};
    uint32_t character;
    size_t left = strlen(line), size;
    for (const char *at = line; (size = utf8_decode(at, left, &character));
         at += size, left -= size) {
        uint32_t folded = character == U'‘' || character == U'’'   ? '\''
                          : character == U'“' || character == U'”' ? '"'
                                                                   : prose_fold(character);
        if (folded >= 0x80)
            buffer_format(&even, "\1%06X\2", folded);
        else if (folded != '*' && folded != '`')
            buffer_add_byte(&even, (char)folded);
    }
    return buffer_take(&even);
}

static bool joined(char one, char other)
{
    return isalnum((unsigned char)one) && isalnum((unsigned char)other);
}

static bool includes(const char *text, const char *phrase)
{
    size_t length = strlen(phrase);
    for (const char *at = text; (at = strstr(at, phrase)); at++) {
        if (!(at > text && joined(at[-1], *at)) && !joined(at[length - 1], at[length]))
            return true;
    }
    return false;
}

void phrases_missing(const struct strings *phrases, const char *draft, struct strings *missing)
{
    auto_free char *text = comparable(draft);
    strings_each (phrase, phrases) {
        auto_free char *sought = comparable(phrase);
        if (!(*sought ? includes(text, sought) : strstr(draft, phrase) != NULL))
            strings_add(missing, phrase);
    }
}
