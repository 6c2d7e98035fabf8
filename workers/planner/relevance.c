#include "workers/planner/relevance.h"

#include <ctype.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/path.h"
#include "workers/kit/excerpt.h"
#include "workers/planner/files.h"

#define WORDS_LIMIT 64 /* a bit for each */
#define SHORTEST_WORD 3
#define TOPIC_LIMIT (32 * KIB)
/* Files past this are judged by their paths alone. */
#define SCAN_LIMIT (16 * MIB)

/* A word in a file's content is worth 1 if no other file has it. */
#define WORD_IN_PATH 3.0
#define AGENT_NOTES 500.0
#define NAME_IN_TOPIC 1000.0
#define CHANGED 2000.0
#define PATH_IN_TOPIC 4000.0

struct candidate {
    char *path;
    uint64_t words_in_path, words_anywhere;
    double score;
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
}

static void list_words(const char *text, struct strings *words)
{
    while (*text && words->count < WORDS_LIMIT) {
        size_t length = 0;
        while (is_word_byte(text[length]))
            length++;
        auto_free char *word = copy_span(text, length);
        if (length >= SHORTEST_WORD)
            strings_add_once(words, word);
        text += length ? length : 1;
    }
}

static uint64_t words_in(const char *text, const struct strings *words)
{
    uint64_t found = 0;
    for (size_t i = 0; i < words->count; i++)
        found |= (uint64_t)(strcasestr(text, words->items[i]) != NULL) << i;
    return found;
}

/* As a whole name: "data.c" does not name "a.c". */
static bool names(const char *topic, const char *name)
{
    for (const char *at = topic; (at = strstr(at, name)); at++) {
        if ((at == topic || !is_word_byte(at[-1])) && !is_word_byte(at[strlen(name)]))
            return true;
    }
    return false;
}

static double score_by_name(const char *path, const char *topic, const struct strings *changed)
{
    bool agent_notes = text_is(path, "AGENTS.md") || text_is(path, "CLAUDE.md");
    return PATH_IN_TOPIC * names(topic, path) + CHANGED * strings_has_sorted(changed, path) +
           NAME_IN_TOPIC * names(topic, path_name(path)) + AGENT_NOTES * agent_notes;
}

static void find_words(struct candidate *file, const struct strings *words, size_t *scanned)
{
    file->words_anywhere = file->words_in_path = words_in(file->path, words);
    auto_buffer struct buffer content = {0};
    auto_error struct error unreadable = {0};
    if (*scanned < SCAN_LIMIT && files_read(file->path, &content, &unreadable) == 0)
        file->words_anywhere |= words_in(buffer_text(&content), words);
    *scanned += content.length;
}

/* The files that have a word share its worth. */
static void score_word(struct candidate *files, size_t count, uint64_t word)
{
    size_t holders = 0;
    for (size_t i = 0; i < count; i++)
        holders += (files[i].words_anywhere & word) != 0;
    for (size_t i = 0; i < count; i++) {
        if (files[i].words_anywhere & word)
            files[i].score += (files[i].words_in_path & word ? WORD_IN_PATH : 1) / (double)holders;
    }
}

static int by_score(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return strcmp(a->path, b->path);
}

void relevance_sort(struct strings *paths, const char *topic, const struct strings *changed)
{
    if (!paths->count)
        return;
    auto_free char *opening = excerpt_head(topic, TOPIC_LIMIT);
    auto_strings struct strings words = {0};
    list_words(opening, &words);

    auto_free struct candidate *files = allocate(paths->count, sizeof(*files));
    size_t scanned = 0;
    for (size_t i = 0; i < paths->count; i++) {
        char *path = paths->items[i];
        files[i] = (struct candidate){.path = path, .score = score_by_name(path, opening, changed)};
        find_words(&files[i], &words, &scanned);
    }
    for (size_t i = 0; i < words.count; i++)
        score_word(files, paths->count, (uint64_t)1 << i);
    qsort(files, paths->count, sizeof(*files), by_score);
    for (size_t i = 0; i < paths->count; i++)
        paths->items[i] = files[i].path;
}
