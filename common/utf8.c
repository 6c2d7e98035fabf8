#include "common/utf8.h"

#include <string.h>

#include "common/buffer.h"

size_t utf8_decode(const char *text, size_t length, uint32_t *character)
{
    static const uint32_t lowest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    if (length == 0)
        return 0;
    *character = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || size > length)
        return 0;
    uint32_t value = bytes[0] & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        value = value << 6 | (bytes[i] & 0x3fU);
    }
    if (value < lowest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff))
        return 0;
    *character = value;
    return size;
}

size_t utf8_valid_length(const char *text, size_t length)
{
    size_t at = 0, size;
    uint32_t character;
    while ((size = utf8_decode(text + at, length - at, &character)))
        at += size;
    return at;
}

size_t utf8_faulty_line(const char *text, size_t length)
{
    size_t valid = utf8_valid_length(text, strnlen(text, length)), line = 1;
    for (size_t i = 0; i < valid; i++)
        line += text[i] == '\n';
    return valid == length ? 0 : line;
}

char *utf8_repair(const char *text, size_t length)
{
    struct buffer repaired = {0};
    for (size_t at = 0; at < length;) {
        uint32_t character;
        size_t size = utf8_decode(text + at, length - at, &character);
        if (size && character)
            buffer_add(&repaired, text + at, size);
        else
            buffer_add_text(&repaired, UTF8_REPLACEMENT);
        at += size ? size : 1;
    }
    return buffer_take(&repaired);
}

size_t utf8_bom_length(const char *text, size_t length)
{
    return length >= 3 && memcmp(text, UTF8_BOM, 3) == 0 ? 3 : 0;
}

bool utf8_is_bidi_control(uint32_t character)
{
    return (character >= 0x202a && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069);
}

bool utf8_is_invisible(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {0x00, 0x1f},     {0x7f, 0x9f},     {0x061c, 0x061c}, {0x200b, 0x200b},   {0x200e, 0x200f},
        {0x2028, 0x202e}, {0x2060, 0x2069}, {0xfeff, 0xfeff}, {0xe0000, 0xe007f},
    };
    for (size_t i = 0; i < LENGTH(ranges) && character >= ranges[i][0]; i++) {
        if (character <= ranges[i][1])
            return true;
    }
    return false;
}
