#include "policy/templates.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/contract/task.h"

#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define LETTERS LOWER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define DIGITS "0123456789"

#define LONGEST_NAME 64
#define NAME_WORDS 5
#define SHORTEST_STEM 3

static const char *const stop_words[] = {
    "a",  "all", "an",   "and",  "are",   "as",   "at",   "be",     "by",     "can",   "could",
    "do", "for", "from", "i",    "in",    "into", "is",   "it",     "its",    "me",    "my",
    "of", "on",  "or",   "our",  "s",     "so",   "that", "the",    "then",   "these", "this",
    "to", "us",  "we",   "with", "would", "you",  "your", "please", "thanks", NULL,
};

/* What any two plans, or any two diffs, have in common. */
static const char *const boilerplate[] = {
    "op",    "steps", "run", "command", "path", "content", "write", "new", "diff", "git",
    "index", "mode",  "dev", "null",    "a",    "b",       "sh",    "c",   NULL,
};

static const char *const plan_or_diff_openings[] = {"{", "[", "diff ", "--- ", NULL};

/* Each is tried once, in this order, so that "updates", "updated" and "update" meet. */
static const struct ending {
    const char *suffix;
    const char *replacement;
} endings[] = {
    {"ies", "y"}, {"ied", "y"}, {"s", ""}, {"ing", ""}, {"ed", ""}, {"e", ""},
};

/* A tree, so that no choice of words makes it slow. It owns its words; a zeroed struct is empty. */
struct word_set {
    void *root;
    size_t count;
};

#define auto_word_set cleanup(word_set_free)

static int compare_words(const void *left, const void *right)
{
    return strcmp(left, right);
}

static bool word_set_has(const struct word_set *set, const char *word)
{
    return tfind(word, &set->root, compare_words) != NULL;
}

/* Returns false if the word was there already. */
static bool word_set_add(struct word_set *set, const char *word)
{
    if (word_set_has(set, word))
        return false;
    must(tsearch(copy_text(word), &set->root, compare_words));
    set->count++;
    return true;
}

static void word_set_free(struct word_set *set)
{
    tdestroy(set->root, free);
}

static size_t parameter_name_length(const char *text)
{
    return *text && strchr(LETTERS "_", *text) ? strspn(text, LETTERS DIGITS "_-") : 0;
}

/* The length of the {{NAME}} that `text` starts with, or 0. */
static size_t placeholder_length(const char *text)
{
    if (text[0] != '{' || text[1] != '{')
        return 0;
    size_t name = parameter_name_length(text + 2);
    return name && text_starts(text + 2 + name, "}}") ? name + 4 : 0;
}

static bool is_word_byte(char byte)
{
    return (byte & 0x80) || (byte && strchr(LETTERS DIGITS, byte));
}

/* A placeholder is not a word, and neither is the "n" of a "\n" in a plan. */
static size_t separator_length(const char *text)
{
    if (text[0] == '\\' && text[1] && strchr("nrt\\", text[1]))
        return 2;
    size_t placeholder = placeholder_length(text);
    return placeholder ? placeholder : 1;
}

/* Reads the next word, in lower case. Returns false at the end of the text. */
static bool next_word(const char **text, struct buffer *word)
{
    const char *at = *text;
    while (*at && !is_word_byte(*at))
        at += separator_length(at);
    *text = at;
    if (!*at)
        return false;
    buffer_drop_front(word, word->length);
    for (; is_word_byte(*at); at++)
        buffer_add_byte(word, (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at));
    *text = at;
    return true;
}

/* "17" or "v4", but not "log4j". */
static bool is_number(const char *word)
{
    word += *word == 'v';
    return *word && !word[strspn(word, DIGITS)];
}

static void stem(struct buffer *word)
{
    for (const struct ending *ending = endings; ending < endings + LENGTH(endings); ending++) {
        size_t cut = strlen(ending->suffix);
        if (word->length >= cut + SHORTEST_STEM && text_ends(word->data, ending->suffix)) {
            buffer_resize(word, word->length - cut);
            buffer_add_text(word, ending->replacement);
        }
    }
    /* The doubled letter of "pinned". */
    size_t length = word->length;
    if (length > SHORTEST_STEM && word->data[length - 1] == word->data[length - 2])
        buffer_resize(word, length - 1);
}

static bool is_plan_or_diff(const char *text)
{
    text += strspn(text, " \t\r\n");
    if (placeholder_length(text))
        return false;
    for (const char *const *opening = plan_or_diff_openings; *opening; opening++) {
        if (text_starts(text, *opening))
            return true;
    }
    return false;
}

/* Reads the stem of the next word that says something about the task. */
static bool next_keyword(const char **text, bool structured, struct buffer *word)
{
    while (next_word(text, word)) {
        if (is_number(word->data) || text_among(word->data, stop_words) ||
            (structured && text_among(word->data, boilerplate)))
            continue;
        stem(word);
        return true;
    }
    return false;
}

static size_t count_parameters(const char *text)
{
    auto_strings struct strings names = {0};
    template_parameters(text, &names);
    return names.count;
}

/* Two thirds of the keywords in either text must be in both. Each parameter excuses one keyword
 * that only the instructions have: its value. */
bool template_matches(const char *text, const char *instructions)
{
    if (text_is(text, instructions))
        return true;
    auto_word_set struct word_set wanted = {0};
    auto_word_set struct word_set seen = {0};
    auto_buffer struct buffer word = {0};
    bool structured = is_plan_or_diff(text) || is_plan_or_diff(instructions);
    size_t excused = count_parameters(text), shared = 0, extra = 0;
    while (next_keyword(&text, structured, &word))
        word_set_add(&wanted, word.data);
    /* With more extra keywords than that, the rest of a long text cannot change the answer. */
    while (extra <= wanted.count && next_keyword(&instructions, structured, &word)) {
        if (!word_set_add(&seen, word.data))
            continue;
        if (word_set_has(&wanted, word.data))
            shared++;
        else if (excused)
            excused--;
        else
            extra++;
    }
    return shared && 3 * shared >= 2 * (wanted.count + extra);
}

char *template_name_for(const char *instructions)
{
    auto_buffer struct buffer name = {0};
    auto_buffer struct buffer word = {0};
    bool structured = is_plan_or_diff(instructions);
    size_t words = 0, end = 0;
    while (words < NAME_WORDS && next_word(&instructions, &word)) {
        if (word.data[strspn(word.data, LOWER DIGITS)] || is_number(word.data) ||
            (structured && text_among(word.data, boilerplate)) ||
            name.length + 1 + word.length > LONGEST_NAME)
            continue;
        buffer_format(&name, "%s%s", words++ ? "-" : "", word.data);
        /* A name does not trail off in "-to" or "-of-the". */
        if (!text_among(word.data, stop_words))
            end = name.length;
    }
    return end ? copy_span(name.data, end) : copy_text("template");
}

int template_check_name(const char *name, struct error *err)
{
    size_t length = strspn(name, LOWER DIGITS "-_.");
    /* With a dash first, it would be read as an option. */
    if (length && length <= LONGEST_NAME && !name[length] && *name != '-')
        return 0;
    error_usage(err, "\"%s\" cannot be the name of a template", name);
    return error_fix(err,
                     "use up to %d lower-case letters, digits, '-', '_' or '.', with no '-' first",
                     LONGEST_NAME);
}

/* Moves `text` past the next {{NAME}} and gives NAME, for the caller to free, or NULL if there is
 * none. What comes before it is appended to `passed`. */
static char *next_parameter(const char **text, struct buffer *passed)
{
    const char *at = *text;
    size_t length = 0;
    while (*at && !(length = placeholder_length(at)))
        at++;
    if (passed)
        buffer_add(passed, *text, (size_t)(at - *text));
    *text = at + length;
    return length ? copy_span(at + 2, length - 4) : NULL;
}

void template_parameters(const char *text, struct strings *names)
{
    auto_word_set struct word_set seen = {0};
    strings_each (name, names)
        word_set_add(&seen, name);
    for (char *name; (name = next_parameter(&text, NULL)); free(name)) {
        if (word_set_add(&seen, name))
            strings_add(names, name);
    }
}

static const char *value_of(const struct strings *parameters, const char *name)
{
    size_t length = strlen(name);
    strings_each (parameter, parameters) {
        if (text_starts(parameter, name) && parameter[length] == '=')
            return parameter + length + 1;
    }
    return NULL;
}

static int refuse_unknown(const char *name, const struct strings *names, struct error *err)
{
    auto_free char *known = strings_join(names, ", ");
    error_usage(err, "the template has no parameter %s", name);
    return error_fix(err, "it takes %s", names->count ? known : "none");
}

static int check_parameters(const struct strings *parameters, const struct strings *names,
                            struct error *err)
{
    auto_word_set struct word_set given = {0};
    strings_each (parameter, parameters) {
        size_t length = parameter_name_length(parameter);
        if (!length || parameter[length] != '=')
            return error_usage(err, "--param takes NAME=VALUE, not \"%s\"", parameter);
        auto_free char *name = copy_span(parameter, length);
        if (!strings_has(names, name))
            return refuse_unknown(name, names, err);
        if (!word_set_add(&given, name))
            return error_usage(err, "--param %s is given twice", name);
    }
    strings_each (name, names) {
        if (!word_set_has(&given, name)) {
            error_usage(err, "the template needs a value for %s", name);
            return error_fix(err, "add --param %s=VALUE", name);
        }
    }
    return 0;
}

char *template_fill(const char *text, const struct strings *parameters, struct error *err)
{
    auto_strings struct strings names = {0};
    template_parameters(text, &names);
    if (check_parameters(parameters, &names, err) < 0)
        return NULL;
    auto_buffer struct buffer filled = {0};
    /* A short text can name a long value any number of times. */
    for (char *name;
         filled.length <= TASK_INSTRUCTIONS_LIMIT && (name = next_parameter(&text, &filled));
         free(name))
        buffer_add_text(&filled, value_of(parameters, name));
    if (filled.length <= TASK_INSTRUCTIONS_LIMIT)
        return buffer_take(&filled);
    error_usage(err, "with their parameters, the instructions are longer than %zu MiB",
                TASK_INSTRUCTIONS_LIMIT / MIB);
    return NULL;
}
