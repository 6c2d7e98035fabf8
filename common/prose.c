#include "common/prose.h"

#include <ctype.h>
#include <string.h>

#include "common/buffer.h"
#include "common/utf8.h"

#define SOFT_HYPHEN 0xad

static bool is_space(uint32_t character)
{
    static const uint32_t ranges[][2] = {
        {'\t', '\r'},     {' ', ' '},       {0x85, 0x85},     {0xa0, 0xa0},
        {0x2000, 0x200a}, {0x2028, 0x2029}, {0x202f, 0x202f}, {0x3000, 0x3000},
    };
    for (size_t i = 0; i < LENGTH(ranges) && character >= ranges[i][0]; i++) {
        if (character <= ranges[i][1])
            return true;
    }
    return false;
}

char *prose_line(const char *text)
{
    auto_free char *valid = utf8_repair(text, strlen(text));
    struct buffer line = {0};
    bool space_due = false;
    uint32_t character;
    size_t left = strlen(valid), size;
    for (const char *at = valid; (size = utf8_decode(at, left, &character));
         at += size, left -= size) {
        if (is_space(character)) {
            space_due = line.length > 0;
        } else if (!utf8_is_invisible(character) && character != SOFT_HYPHEN) {
            if (space_due)
                buffer_add_byte(&line, ' ');
            buffer_add(&line, at, size);
            space_due = false;
        }
    }
    return buffer_take(&line);
}

static const struct {
    uint32_t first, last, becomes;
} foldings[] = {
    {0x391, 0x3ab, 0x3b1}, /* Greek */
    {0x3c2, 0x3c2, 0x3c3}, /* final sigma */
    {0x400, 0x40f, 0x450}, /* Cyrillic */
    {0x410, 0x42f, 0x430}, /* Cyrillic */
    {0xff01, 0xff5e, '!'}, /* full-width ASCII */
};

/* What U+00C0 to U+017F are without their accents. */
#define FIRST_ACCENTED 0xc0
static const char unaccented[] = "aaaaaaaceeeeiiiidnooooo ouuuuyts"
                                 "aaaaaaaceeeeiiiidnooooo ouuuuyty"
                                 "aaaaaaccccccccddddeeeeeeeeeegggg"
                                 "gggghhhhiiiiiiiiiiiijjkkklllllll"
                                 "lllnnnnnnnnnoooooooorrrrrrssssss"
                                 "ssttttttuuuuuuuuuuuuwwyyyzzzzzzs";

uint32_t prose_fold(uint32_t character)
{
    if (character >= FIRST_ACCENTED && character < FIRST_ACCENTED + strlen(unaccented))
        return (unsigned char)unaccented[character - FIRST_ACCENTED];
    for (size_t i = 0; i < LENGTH(foldings) && character >= foldings[i].first; i++) {
        if (character <= foldings[i].last)
            return prose_fold(character - foldings[i].first + foldings[i].becomes);
    }
    return character < 0x80 ? (uint32_t)tolower((int)character) : character;
}
