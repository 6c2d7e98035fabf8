#include "common/mask.h"

#include <stdint.h>
#include <string.h>

#include "common/json_verbatim.h"
#include "common/style.h"
#include "common/utf8.h"

/* Of a wrapped line. It bounds what a stream can make us hold. */
#define DEEPEST_INDENT 64
#define MOST_CODES_IN_A_ROW 16
/* Before one escape. They double each time that JSON is quoted within JSON. */
#define MOST_BACKSLASHES 32
#define PAIR_SLOTS 8192

/* JSON's short escapes, and what they stand for. */
static const char escape_letters[] = "\"/bfnrt", escaped_bytes[] = "\"/\b\f\n\r\t";

/* The bytes that are left to search. `starved` is set by a look past their end. */
struct cursor {
    const char *at, *end;
    bool starved;
};

/* Lets a search pass over nearly every byte with one look, however many secrets there are. */
struct index {
    const struct strings *secrets;
    bool opens[PAIR_SLOTS];   /* whether a secret may start with a pair of bytes */
    bool goes_on[PAIR_SLOTS]; /* the same for three, where none is an escape */
    bool has_short;           /* a secret of under three bytes */
    uint32_t first[256];      /* for each first byte, a chain of places in `secrets`, from 1 */
    uint32_t *next;
};

static size_t pair_slot(char one, char two)
{
    return ((size_t)(unsigned char)one * 97 + (unsigned char)two) % PAIR_SLOTS;
}

static size_t triple_slot(const char *at)
{
    return (pair_slot(at[0], at[1]) * 89 + (unsigned char)at[2]) % PAIR_SLOTS;
}

static bool may_escape(char byte)
{
    return byte == '%' || byte == '+' || byte == '\\' || byte == ESCAPE;
}

/* Hex has so few pairs that most of them open some secret. */
static bool may_start(const struct index *index, const char *at)
{
    return index->opens[pair_slot(at[0], at[1])] &&
           (index->goes_on[triple_slot(at)] || index->has_short || may_escape(at[0]) ||
            may_escape(at[1]) || may_escape(at[2]));
}

static void index_build(struct index *index, const struct strings *secrets)
{
    index->secrets = secrets;
    index->next = allocate(secrets->count + 1, sizeof(*index->next));
    for (uint32_t i = 0; i < secrets->count; i++) {
        const char *secret = secrets->items[i];
        const unsigned char lead = (unsigned char)*secret;
        if (!lead)
            continue;
        index->next[i + 1] = index->first[lead];
        index->first[lead] = i + 1;
        if (secret[1] && secret[2])
            index->goes_on[triple_slot(secret)] = true;
        else
            index->has_short = true;
        for (int any = 0; !secret[1] && any < 256; any++)
            index->opens[pair_slot(*secret, (char)any)] = true;
        const char seconds[] = {secret[1], '%', '\\', ESCAPE, secret[1] == ' ' ? '+' : '%'};
        for (size_t j = 0; j < LENGTH(seconds); j++)
            index->opens[pair_slot(*secret, seconds[j])] = true;
        index->opens[pair_slot('%', "0123456789abcdef"[lead >> 4])] = true;
        index->opens[pair_slot('%', "0123456789ABCDEF"[lead >> 4])] = true;
        const char *escaped = strchr(escaped_bytes, lead);
        if (escaped)
            index->opens[pair_slot('\\', escape_letters[escaped - escaped_bytes])] = true;
    }
    index->opens[pair_slot('\\', '\\')] = index->opens[pair_slot('\\', 'u')] = true;
}

static void index_free(struct index *index)
{
    free_at(&index->next);
}

/* -1 past the end. */
static int peek(struct cursor *text, size_t ahead)
{
    if (ahead < (size_t)(text->end - text->at))
        return (unsigned char)text->at[ahead];
    text->starved = true;
    return -1;
}

static bool skip(struct cursor *text, const char *expected)
{
    size_t length = 0;
    for (; expected[length]; length++) {
        if (peek(text, length) != (unsigned char)expected[length])
            return false;
    }
    text->at += length;
    return true;
}

static int hex_value(int digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    digit |= 'a' - 'A';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10 : -1;
}

/* The byte that %XX stands for, or -1. */
static int peek_escape(struct cursor *text)
{
    int high = peek(text, 0) == '%' ? hex_value(peek(text, 1)) : -1;
    int low = high < 0 ? -1 : hex_value(peek(text, 2));
    return low < 0 ? -1 : high * 16 + low;
}

static size_t count_backslashes(struct cursor *text, size_t ahead)
{
    size_t count = 0;
    while (count < MOST_BACKSLASHES && peek(text, ahead + count) == '\\')
        count++;
    return count;
}

/* The UTF-16 unit of the JSON escape at `*ahead`, which this moves past it; or -1. */
static int peek_unit(struct cursor *text, size_t *ahead)
{
    const size_t backslashes = count_backslashes(text, *ahead);
    const int letter = backslashes ? peek(text, *ahead + backslashes) : -1;
    *ahead += backslashes + 1;
    if (letter != 'u') {
        const char *found = letter > 0 ? strchr(escape_letters, letter) : NULL;
        return found ? escaped_bytes[found - escape_letters] : -1;
    }
    int unit = 0;
    for (int i = 0; i < 4; i++) {
        const int digit = hex_value(peek(text, (*ahead)++));
        if (digit < 0)
            return -1;
        unit = unit * 16 + digit;
    }
    return unit;
}

/* The character that a JSON escape stands for, or -1. */
static int peek_quoted(struct cursor *text, size_t *length)
{
    *length = 0;
    const int high = peek_unit(text, length);
    if (high < 0xd800 || high > 0xdbff)
        return high;
    const int low = peek_unit(text, length);
    return low < 0xdc00 || low > 0xdfff ? -1 : 0x10000 + (high - 0xd800) * 0x400 + (low - 0xdc00);
}

/* The first byte of that character in UTF-8, or -1. */
static int peek_quoted_lead(struct cursor *text)
{
    const int character = peek_quoted(text, &(size_t){0});
    return character < 0x80      ? character
           : character < 0x800   ? 0xc0 | character >> 6
           : character < 0x10000 ? 0xe0 | character >> 12
                                 : 0xf0 | character >> 18;
}

/* Encoders differ in what they escape, so each character may be either way. Gives how many bytes
 * of `expected` the text went on with, or 0. */
static size_t skip_character(struct cursor *text, const char *expected)
{
    size_t length, width;
    uint32_t character;
    const int quoted = peek_quoted(text, &length);
    if (quoted > 0 && (width = utf8_decode(expected, strnlen(expected, 4), &character)) &&
        character == (uint32_t)quoted) {
        text->at += length;
        return width;
    }
    const int next = peek(text, 0), byte = (unsigned char)*expected;
    length = peek_escape(text) == byte ? 3 : next == byte || (byte == ' ' && next == '+');
    text->at += length;
    return length > 0;
}

/* A code, or what grep and tput put beside one, as it stands in a JSON string. */
static bool skip_quoted_colour(struct cursor *text)
{
    size_t length;
    if (peek_quoted(text, &length) != ESCAPE)
        return false;
    const int opening = peek(text, length++);
    int next = peek(text, length++);
    while (opening == '[' && length < LONGEST_STYLE_CODE && next >= '0' && next <= ';')
        next = peek(text, length++);
    if (opening == '[' ? next != 'm' && next != 'K' : opening != '(' || next != 'B')
        return false;
    text->at += length;
    return true;
}

static void skip_colours(struct cursor *text)
{
    for (int i = 0; i < MOST_CODES_IN_A_ROW; i++) {
        if (peek(text, 0) == ESCAPE)
            text->at += style_measure(text->at, (size_t)(text->end - text->at), &text->starved);
        else if (!skip_quoted_colour(text))
            return;
    }
}

/* As it stands, or in a quoted string. */
static bool skip_line_break(struct cursor *text)
{
    skip_character(text, "\r");
    if (!skip_character(text, "\n"))
        return false;
    for (int depth = 0; depth < DEEPEST_INDENT && (skip(text, " ") || skip(text, "\t"));)
        depth++;
    skip_colours(text);
    return true;
}

/* For a run of the secret's own, of which quoting makes any number. Bare ones may also open the
 * next character's escape, so all but one are left. */
static void skip_backslashes(struct cursor *text)
{
    const char *start = text->at;
    for (size_t length; peek_quoted(text, &length) == '\\';)
        text->at += length;
    text->at += text->at == start;
}

static bool skip_respelled(struct cursor *text, const char *secret)
{
    for (size_t i = 0, width; secret[i]; i += width) {
        if (i > 0 && secret[i] != ESCAPE)
            skip_colours(text);
        if (secret[i] == '\\' && peek(text, 0) == '\\') {
            skip_backslashes(text);
            width = strspn(secret + i, "\\");
            continue;
        }
        if ((width = skip_character(text, secret + i)))
            continue;
        const size_t added = i > 0 && secret[i - 1] == '\\' ? count_backslashes(text, 0) : 0;
        text->at += added;
        if (added && (width = skip_character(text, secret + i)))
            continue;
        if (i < MASK_BEFORE_BREAK || !skip_line_break(text) ||
            !(width = secret[i] == ' ' ? 1 : skip_character(text, secret + i)))
            return false;
    }
    return true;
}

/* How long the spelling of the secret is that the text starts with, or 0. */
static size_t measure_secret(struct cursor *text, const char *secret)
{
    const size_t longest = strlen(secret) * MASK_LONGEST_SPELLING;
    const bool bounded = (size_t)(text->end - text->at) > longest;
    struct cursor part = {text->at, bounded ? text->at + longest : text->end, false};
    const bool found = skip(&part, secret) || skip_respelled(&part, secret);
    text->starved |= part.starved && !bounded;
    return found ? (size_t)(part.at - text->at) : 0;
}

static size_t longest_in_chain(const struct index *index, int lead, struct cursor *text,
                               size_t longest)
{
    for (uint32_t i = lead < 0 ? 0 : index->first[lead]; i; i = index->next[i]) {
        const size_t length = measure_secret(text, index->secrets->items[i - 1]);
        longest = length > longest ? length : longest;
    }
    return longest;
}

/* Moves to the next place where a secret starts and gives its length, or to the end. If `more` may
 * follow, it also stops where that could make a secret, or a longer one, and leaves `starved` set.
 */
static size_t find_next(const struct index *index, struct cursor *text, bool more)
{
    for (const char *at = text->at; at < text->end; at++) {
        while (text->end - at > 2 && !may_start(index, at))
            at++;
        *text = (struct cursor){at, text->end, false};
        size_t length = longest_in_chain(index, (unsigned char)*at, text, 0);
        length = longest_in_chain(index, peek_escape(text), text, length);
        length = longest_in_chain(index, peek_quoted_lead(text), text, length);
        text->starved &= more;
        if (length || text->starved)
            return length;
    }
    *text = (struct cursor){text->end, text->end, false};
    return 0;
}

static struct cursor cursor_over(const struct buffer *buffer)
{
    const char *text = buffer_text(buffer);
    return (struct cursor){text, text + buffer->length, false};
}

/* One of those within a secret may end a colour that began before it. */
static void keep_colours(const char *secret, size_t length, struct buffer *out)
{
    for (size_t at = 0; at < length;) {
        size_t code = style_length(secret + at, length - at);
        buffer_add(out, secret + at, code);
        at += code ? code : 1;
    }
}

static void pass(struct mask *mask, bool more, struct buffer *out)
{
    if (!mask->held.length)
        return;
    cleanup(index_free) struct index index = {0};
    struct cursor text = cursor_over(&mask->held);
    index_build(&index, mask->secrets);
    while (text.at < text.end && !text.starved) {
        const char *from = text.at;
        size_t length = find_next(&index, &text, more);
        buffer_add(out, from, (size_t)(text.at - from));
        if (length && !text.starved) {
            buffer_add_text(out, MASK_MARK);
            keep_colours(text.at, length, out);
            text.at += length;
            mask->found = true;
        }
    }
    buffer_drop_front(&mask->held, (size_t)(text.at - mask->held.data));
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

bool mask_search(struct mask *mask, const char *bytes, size_t length)
{
    if (mask->found || !mask->secrets->count || !length)
        return mask->found;
    cleanup(index_free) struct index index = {0};
    index_build(&index, mask->secrets);
    buffer_add(&mask->held, bytes, length);
    struct cursor text = cursor_over(&mask->held);
    bool whole = find_next(&index, &text, true) > 0;
    /* A short secret may lie within the start of a long one. */
    struct cursor rest = text;
    mask->found = whole || find_next(&index, &rest, false) > 0;
    buffer_drop_front(&mask->held, (size_t)(text.at - mask->held.data));
    return mask->found;
}

void mask_reset(struct mask *mask)
{
    buffer_free(&mask->held);
    mask->found = false;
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
    const char *digits = json_digits(value);
    if (digits && mask_finds(secrets, digits, strlen(digits))) {
        replace_text(&value->valuestring, copy_text(MASK_MARK));
        value->type ^= cJSON_Number | cJSON_String;
    }
    json_each (member, value) {
        if (member->string)
            replace_text(&member->string, mask_text(secrets, member->string));
        mask_json(secrets, member);
    }
}

bool mask_finds(const struct strings *secrets, const char *bytes, size_t length)
{
    if (!secrets->count || !length)
        return false;
    cleanup(index_free) struct index index = {0};
    index_build(&index, secrets);
    return find_next(&index, &(struct cursor){bytes, bytes + length, false}, false) > 0;
}
