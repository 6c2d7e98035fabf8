#include "castes/researcher/terms.h"

#include <ctype.h>
#include <string.h>

#include "castes/researcher/stem.h"
#include "common/buffer.h"
#include "common/prose.h"
#include "common/utf8.h"

#define STOP_WORDS                                                                                 \
    "a about an and any are as at be been but by can could did do does explain for from had "      \
    "happen happens has have how i if in into is it its many me much my of on or our please s "    \
    "should so t tell than that the their them then there these they this those to was we "        \
    "were what when where which who whom whose why will with would you your"

enum class {
    CLASS_LETTER,
    CLASS_SEPARATOR,
    CLASS_UNSPACED,
    CLASS_ACCENT,
};

/* In order. Any other character outside ASCII is a letter. */
static const struct {
    uint32_t first, last;
    enum class class;
} classes[] = {
    {0x80, 0xbf, CLASS_SEPARATOR},       /* Latin-1 signs */
    {0x300, 0x36f, CLASS_ACCENT},        /* combining marks */
    {0x60c, 0x61f, CLASS_SEPARATOR},     /* Arabic punctuation */
    {0x64b, 0x65f, CLASS_ACCENT},        /* Arabic vowel marks */
    {0x964, 0x965, CLASS_SEPARATOR},     /* dandas */
    {0xe00, 0xeff, CLASS_UNSPACED},      /* Thai and Lao */
    {0x2000, 0x303f, CLASS_SEPARATOR},   /* punctuation and symbols */
    {0x3040, 0x9fff, CLASS_UNSPACED},    /* kana and Han */
    {0xac00, 0xd7af, CLASS_UNSPACED},    /* Hangul, which joins particles to its words */
    {0xfe00, 0xfe6f, CLASS_SEPARATOR},   /* variation selectors and small punctuation */
    {0xff00, 0xffff, CLASS_SEPARATOR},   /* what folding leaves of the full-width forms */
    {0x1f000, 0x1faff, CLASS_SEPARATOR}, /* emoji */
    {0x20000, 0x3ffff, CLASS_UNSPACED},  /* rare Han */
};

static enum class class_of(uint32_t character) {
    if (character < 0x80) return isalnum((int)character) ? CLASS_LETTER : CLASS_SEPARATOR;
        for (size_t i = 0; i < LENGTH(classes) && character >= classes[i].first;
             i++){if (character <= classes[i].last) return classes[i].class;
}
return CLASS_LETTER;
}

/* A folded character takes one or two bytes; any other keeps those that it had. */
static void add_character(struct buffer *run, uint32_t folded, const char *bytes, size_t size)
{
    if (folded < 0x80)
        buffer_add_byte(run, (char)folded);
    else if (folded < 0x800)
        buffer_add(run, (char[]){(char)(0xc0 | folded >> 6), (char)(0x80 | (folded & 0x3f))}, 2);
    else
        buffer_add(run, bytes, size);
}

static void add_pairs(const struct buffer *run, struct strings *terms)
{
    uint32_t unused;
    for (size_t at = 0; at < run->length;) {
        size_t first = utf8_decode(run->data + at, run->length - at, &unused);
        size_t second = utf8_decode(run->data + at + first, run->length - at - first, &unused);
        if (second || at == 0)
            strings_adopt(terms, copy_span(run->data + at, first + second));
        at += first;
    }
}

static void end_run(struct buffer *run, enum class class, struct strings *words)
{
    if (class == CLASS_UNSPACED)
        add_pairs(run, words);
    else if (class == CLASS_LETTER)
        strings_add(words, buffer_text(run));
    buffer_resize(run, 0);
}

static void split_words(const char *text, struct strings *words)
{
    auto_buffer struct buffer run = {0};
    enum class run_class = CLASS_SEPARATOR;
    uint32_t character;
    for (size_t left = strlen(text), size; (size = utf8_decode(text, left, &character));
         text += size, left -= size) {
        character = prose_fold(character);
        enum class class = class_of(character);
        if (class == CLASS_ACCENT)
            continue;
        if (class != run_class)
            end_run(&run, run_class, words);
        run_class = class;
        add_character(&run, character, text, size);
    }
    end_run(&run, run_class, words);
}

void terms_split(const char *text, struct strings *terms)
{
    size_t first = terms->count;
    split_words(text, terms);
    for (size_t i = first; i < terms->count; i++)
        stem(terms->items[i]);
}

void terms_of_question(const char *question, struct strings *terms)
{
    auto_strings struct strings stop_words = {0};
    auto_strings struct strings words = {0};
    strings_split(&stop_words, STOP_WORDS, ' ');
    split_words(question, &words);
    strings_each (word, &words) {
        if (strings_has(&stop_words, word))
            continue;
        stem(word);
        strings_add(terms, word);
    }
    strings_sort(terms);
}
