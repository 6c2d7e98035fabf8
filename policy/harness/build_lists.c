/* A change that adds a source file must add it to the build, and that is no change to the harness.
 * Nor is a new version number, or a line of Gradle's that only names a dependency. */
#include <regex.h>
#include <string.h>

#include "common/path.h"
#include "policy/harness/mixed.h"

#define GAPS " \t\r\n\\(),[]\"'"
#define DEPENDENCY                                                                                 \
    "^[ \t]*((api|[a-zA-Z]*([iI]mplementation|[cC]ompileOnly|[rR]untimeOnly))[ (]+"                \
    "([\"'][-A-Za-z0-9_.]+(:[-A-Za-z0-9_.+]+)+[\"']|libs[.][A-Za-z0-9.]+)[)]?)[ \t\r]*$"
/* Beyond this, a change is no mere addition to a list. */
#define MOST_LIST_EDITS 200

static const char *const endings[] = {"*.[cChsSom]", "*.cc", "*.[ch]pp", "*.cxx", "*.hh",
                                      "*.lo",        "*.cu", "*.f90",    NULL};

struct word {
    const char *start;
    size_t length;
};

struct words {
    struct word *items;
    size_t count;
};

static void words_free(struct words *words)
{
    free_at(&words->items);
}

static void split(const char *text, struct words *words)
{
    for (const char *at = text; *(at += strspn(at, GAPS)); at += strcspn(at, GAPS))
        *array_add(words) = (struct word){at, strcspn(at, GAPS)};
}

static bool same(const struct word *one, const struct word *other)
{
    return one->length == other->length && memcmp(one->start, other->start, one->length) == 0;
}

/* The name of a compiled source or of its object, without folder or ending; or NULL. */
static char *stem_of(const char *path)
{
    const char *name = path_name(path);
    if (!name_among(name, endings) || strpbrk(path, ";&|<>=#`") || *path == '-')
        return NULL;
    return copy_span(name, (size_t)(strrchr(name, '.') - name));
}

void compiled_note(struct compiled *compiled, const char *path, bool is_added)
{
    char *stem = stem_of(path);
    if (stem)
        strings_adopt(is_added ? &compiled->added : &compiled->removed, stem);
}

/* Whether a word names one of these sources, or any at all if `stems` is NULL. */
static bool names(const struct word *word, const struct strings *stems)
{
    auto_free char *text = copy_span(word->start, word->length);
    auto_free char *stem = stem_of(text);
    return stem && (!stems || strings_has_sorted(stems, stem));
}

static size_t count_before(const struct words *words, const struct word *end,
                           const struct word *word)
{
    size_t count = 0;
    for (const struct word *other = words->items; other < end; other++)
        count += same(other, word);
    return count;
}

/* The word of `to` that is where `word` is in `from`, or NULL. */
static const struct word *counterpart(const struct words *from, const struct word *word,
                                      const struct words *to)
{
    size_t earlier = count_before(from, word, word);
    array_each (other, to) {
        if (same(other, word) && earlier-- == 0)
            return other;
    }
    return NULL;
}

/* Whether only what parts the items of a list lies between a word and the next. */
static bool are_listed(const struct word *word)
{
    const char *gap = word->start + word->length;
    return gap + strspn(gap, " \t\r\n\\,\"'") == word[1].start;
}

/* Puts one word of `from` into `text`, beside the source that it is listed with. */
static void insert(struct buffer *text, const struct words *from, const struct word *word)
{
    cleanup(words_free) struct words to = {0};
    split(buffer_text(text), &to);
    bool follows = word > from->items && names(word - 1, NULL) && are_listed(word - 1);
    const struct word *beside = follows ? word - 1 : word + 1;
    if (counterpart(from, word, &to) || (!follows && (beside == from->items + from->count ||
                                                      !names(beside, NULL) || !are_listed(word))))
        return;
    const struct word *anchor = counterpart(from, beside, &to);
    if (!anchor)
        return;
    const char *start = follows ? beside->start + beside->length : word->start;
    const char *end = follows ? word->start + word->length : beside->start;
    const char *place = anchor->start + (follows ? anchor->length : 0);
    auto_free char *edited = format("%.*s%.*s%s", (int)(place - text->data), text->data,
                                    (int)(end - start), start, place);
    buffer_resize(text, 0);
    buffer_add_text(text, edited);
}

/* Appends `text` without the listed words that name these sources and that `other` lacks. */
static void add_without(const char *text, const struct strings *stems, const struct words *other,
                        struct buffer *out)
{
    cleanup(words_free) struct words words = {0};
    const char *at = text;
    split(text, &words);
    array_each (word, &words) {
        if (!names(word, stems) || count_before(other, other->items + other->count, word))
            continue;
        bool follows = word > words.items && names(word - 1, NULL) && are_listed(word - 1) &&
                       word[-1].start + word[-1].length >= at;
        if (!follows &&
            (word + 1 == words.items + words.count || !names(word + 1, NULL) || !are_listed(word)))
            continue;
        buffer_add(out, at,
                   (size_t)((follows ? word[-1].start + word[-1].length : word->start) - at));
        at = follows ? word->start + word->length : word[1].start;
    }
    buffer_add_text(out, at);
}

/* Appends `harness`, with the lists of sources that `source` has. */
static void relist(const char *harness, const char *source, const struct strings *gained,
                   const struct strings *lost, struct buffer *out)
{
    cleanup(words_free) struct words words = {0};
    auto_buffer struct buffer text = {0};
    size_t edits = 0;
    split(source, &words);
    buffer_add_text(&text, harness);
    array_each (word, &words) {
        if (names(word, gained) && edits++ < MOST_LIST_EDITS)
            insert(&text, &words, word);
    }
    add_without(buffer_text(&text), lost, &words, out);
}

/* Leaves out the digits of numbers such as 1.2.3. */
static void add_without_versions(const char *line, struct buffer *out)
{
    for (const char *at = line; *at;) {
        size_t length = strspn(at, "0123456789.");
        if (length < 3 || !memchr(at, '.', length))
            buffer_add(out, at, length ? length : 1);
        at += length ? length : 1;
    }
}

/* What is left of a build file to compare. */
static char *essence(const char *path, const char *text)
{
    struct buffer out = {0};
    auto_strings struct strings lines = {0};
    regex_t dependency;
    bool is_gradle = name_among(path, LIST("*.gradle", "*.gradle.kts")) &&
                     regcomp(&dependency, DEPENDENCY, REG_EXTENDED | REG_NOSUB) == 0;
    strings_split(&lines, text, '\n');
    strings_each (line, &lines) {
        if (is_gradle && regexec(&dependency, line, 0, NULL, 0) == 0)
            continue;
        /* In a condition or a command, a version can decide what runs or what is expected. */
        if (name_among(line + strspn(line, " \t"), LIST("version[ :=?]*", "*_version[ :=?]*=*",
                                                        "project(*", "ac_init(*", "id[ (]*")) &&
            *line != '\t' && !strpbrk(line, ";|&") && !name_among(path, LIST("*.sh")))
            add_without_versions(line, &out);
        else
            buffer_add_text(&out, line);
        buffer_add_byte(&out, '\n');
    }
    if (is_gradle)
        regfree(&dependency);
    return buffer_take(&out);
}

static bool is_text(unsigned mode, const char *content, size_t length)
{
    return mode_is_file(mode) && content && strlen(content) == length;
}

bool divide_build_file(const struct change *change, const struct compiled *compiled,
                       struct division *division)
{
    const char *old = change->old_content, *new = change->new_content;
    if (change->old_mode != change->new_mode ||
        !is_text(change->old_mode, old, change->old_length) ||
        !is_text(change->new_mode, new, change->new_length))
        return false;
    auto_buffer struct buffer relisted = {0};
    relist(old, new, &compiled->added, &compiled->removed, &relisted);
    auto_free char *expected = essence(change->path, buffer_text(&relisted));
    auto_free char *found = essence(change->path, new);
    if (text_is(expected, found)) {
        division->source = true;
        return true;
    }
    if (text_is(buffer_text(&relisted), old))
        return false;
    division->source = division->harness = true;
    division->old_tests.from = division->new_tests.from = VERSION_SPLICED;
    buffer_add_text(&division->old_tests.text, buffer_text(&relisted));
    relist(new, old, &compiled->removed, &compiled->added, &division->new_tests.text);
    return true;
}
