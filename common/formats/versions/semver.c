/* Semantic versions: MAJOR.MINOR.PATCH[-PRE][+BUILD]. Advisories also have missing parts,
 * leading zeros and stray spaces, which are read as loose. */
#include <ctype.h>

#include "common/formats/versions/scheme.h"
#include "common/text.h"

#define PARTS 3

/* In their order. */
#define RANK_NUMBER 'n'
#define RANK_WORD 'w'
#define RANK_FINAL 'z'

static bool has_leading_zero(const char *digits)
{
    return digits[0] == '0' && isdigit((unsigned char)digits[1]);
}

static size_t identifier_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '-')
        length++;
    return length;
}

static bool read_core(const char **at, struct reading *reading)
{
    for (int i = 0; i < PARTS; i++) {
        struct number part = {0};
        bool present = i == 0 || **at == '.';
        *at += i && present;
        reading->loose |= !present || has_leading_zero(*at);
        if (present && !number_read(at, &part))
            return false;
        if (i)
            buffer_add_byte(&reading->normal, '.');
        number_add_text(&reading->normal, part);
        number_add_key(&reading->key, part);
        if (!reading->series && (part.length || i == 1))
            reading->series = reading->key.length;
    }
    return true;
}

static bool read_prerelease(const char **at, struct reading *reading)
{
    do {
        buffer_add_byte(&reading->normal, **at);
        const char *start = ++*at;
        size_t length = identifier_length(start);
        struct number number;
        if (!length)
            return false;
        if (number_read(at, &number) && *at == start + length) {
            reading->loose |= has_leading_zero(start);
            buffer_add_byte(&reading->key, RANK_NUMBER);
            number_add_key(&reading->key, number);
            number_add_text(&reading->normal, number);
        } else {
            buffer_add(&reading->normal, start, length);
            buffer_add_byte(&reading->key, RANK_WORD);
            buffer_add(&reading->key, start, length);
            buffer_add_byte(&reading->key, KEY_END);
        }
        *at = start + length;
    } while (**at == '.');
    return true;
}

static bool skip_build(const char **at)
{
    do {
        size_t length = identifier_length(++*at);
        if (!length)
            return false;
        *at += length;
    } while (**at == '.');
    return true;
}

bool semver_read(const char *text, struct reading *reading)
{
    auto_free char *trimmed = text_trim(text);
    const char *at = trimmed + (*trimmed == 'v');
    reading->loose = !text_is(trimmed, text);
    if (!read_core(&at, reading))
        return false;
    reading->prerelease = *at == '-';
    if (reading->prerelease && !read_prerelease(&at, reading))
        return false;
    buffer_add_byte(&reading->key, reading->prerelease ? KEY_END : RANK_FINAL);
    buffer_add_text(&reading->normal, at);
    return (*at != '+' || skip_build(&at)) && !*at;
}
