#include "castes/researcher/stem.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"
#include "common/utf8.h"

#define SHORTEST_STEM 3
#define FOREIGN_STEM 5 /* characters */

static bool strip(char *word, const char *ending)
{
    size_t length = strlen(word);
    if (length < SHORTEST_STEM + strlen(ending) || !text_ends(word, ending))
        return false;
    word[length - strlen(ending)] = '\0';
    return true;
}

static void stem_english(char *word)
{
    if (!text_ends(word, "ss") && !text_ends(word, "us"))
        strip(word, "s");
    if (!strip(word, "ing") && !text_ends(word, "eed"))
        strip(word, "ed");
    strip(word, "e");

    size_t length = strlen(word);
    char *last = word + length - 1;
    if (length >= SHORTEST_STEM && *last == 'y')
        *last = 'i';
    else if (length > SHORTEST_STEM && isalpha((unsigned char)*last) && *last == last[-1])
        *last = '\0'; /* as "running" left it */
}

/* With no rules for the language, a word's start does nearly as well. */
static void keep_start(char *word)
{
    size_t length = strlen(word), kept = 0;
    for (int i = 0; i < FOREIGN_STEM; i++)
        kept += utf8_decode(word + kept, length - kept, &(uint32_t){0});
    word[kept] = '\0';
}

void stem(char *word)
{
    if (!isascii(*word))
        keep_start(word);
    else if (*word)
        stem_english(word);
}
