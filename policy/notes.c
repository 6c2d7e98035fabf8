#include "policy/notes.h"

#include <ctype.h>
#include <locale.h>
#include <string.h>
#include <wctype.h>

#include "common/buffer.h"
#include "common/text.h"
#include "common/utf8.h"

/* These tell C from C++, and x < 1 from x > 1. */
#define MEANINGFUL "+#<>=$%&|~^@*/\\"

char *note_tidy(const char *text)
{
    auto_buffer struct buffer out = {0};
    for (const char *at = text + utf8_bom_length(text, strlen(text)); *at; at++) {
        if (*at != '\r' || at[1] != '\n')
            buffer_add_byte(&out, *at);
    }
    return text_trim(buffer_text(&out));
}

int note_check(const char *note, struct error *err)
{
    size_t length = strlen(note);
    if (length == 0)
        return error_set(err, "the text is empty");
    if (length <= NOTE_LIMIT)
        return 0;
    error_set(err, "the text has %zu bytes, and the limit is %zu", length, NOTE_LIMIT);
    return error_fix(err, "split it into one note for each point");
}

static bool is_apostrophe(uint32_t character)
{
    return character == '\'' || character == 0x2019 || character == 0x2bc;
}

static bool is_wide_separator(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {0xa0, 0xa1},     {0xab, 0xab},     {0xbb, 0xbb},     {0xbf, 0xbf},
        {0x2000, 0x206f}, {0x3000, 0x3002}, {0xfeff, 0xfeff}, {0xff01, 0xff01},
        {0xff0c, 0xff0c}, {0xff1a, 0xff1b}, {0xff1f, 0xff1f},
    };
    for (size_t i = 0; i < LENGTH(ranges); i++) {
        if (character >= ranges[i][0] && character <= ranges[i][1])
            return true;
    }
    return false;
}

/* Whether this is the letter of a short option, where case matters: -d is not -D. */
static bool is_option_letter(const char *note, const char *at)
{
    return at > note && at[-1] == '-' && (at - note == 1 || strchr(" `", at[-2])) &&
           isalpha((unsigned char)*at) && !isalnum((unsigned char)at[1]);
}

/* Not punctuation: the first character of -1, -f, .env, ../ and !=, and the point of 1.5. */
static bool is_operator(const char *note, const char *at)
{
    int before = at == note ? ' ' : (unsigned char)at[-1];
    if (*at == '.' && !isalnum(before) && before != '.' &&
        (isalnum((unsigned char)at[1]) || text_starts(at, "../")))
        return true;
    if (isdigit((unsigned char)at[1]))
        return (*at == '-' && !isalpha(before)) || (strchr(".,:", *at) && isdigit(before));
    return is_option_letter(note, at + 1) || (*at == '!' && at[1] == '=');
}

static void locale_release(const locale_t *locale)
{
    if (*locale)
        freelocale(*locale);
}

char *note_key(const char *note)
{
    cleanup(locale_release) locale_t unicode = NULL;
    auto_buffer struct buffer key = {0};
    bool apart = false;
    for (const char *at = note, *end = note + strlen(note); at < end;) {
        uint32_t character = 0;
        size_t size = utf8_decode(at, (size_t)(end - at), &character);
        bool wide = size > 1, symbol = !wide && strchr(MEANINGFUL, *at);
        if (wide && !unicode)
            unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
        if (is_apostrophe(character)) {
            at += size;
            continue;
        }
        bool kept = wide ? !is_wide_separator(character)
                         : symbol || isalnum((unsigned char)*at) || is_operator(note, at);
        if (kept && (apart || symbol) && key.length)
            buffer_add_byte(&key, ' ');
        if (kept && wide)
            buffer_format(&key, "{%x}", unicode ? towlower_l(character, unicode) : character);
        else if (kept)
            buffer_add_byte(&key,
                            (char)(is_option_letter(note, at) ? *at : tolower((unsigned char)*at)));
        apart = !kept || symbol;
        at += size ? size : 1;
    }
    return key.length ? buffer_take(&key) : copy_text(note);
}
