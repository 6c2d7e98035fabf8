/* Python's versions: [N!]N(.N)*[{a|b|rc}N][.postN][.devN][+local], in every allowed spelling. */
#include <ctype.h>
#include <string.h>

#include "common/formats/versions/scheme.h"

#define WHITE_SPACE " \t\r\n\f\v"

struct label {
    const char *spelling;
    const char *normal;
    char rank;
};

/* A longer spelling stands before any that it starts with. */
static const struct label pre_labels[] = {
    {"alpha", "a", 'a'}, {"a", "a", 'a'},        {"beta", "b", 'b'},
    {"b", "b", 'b'},     {"preview", "rc", 'c'}, {"pre", "rc", 'c'},
    {"rc", "rc", 'c'},   {"c", "rc", 'c'},       {0},
};
static const struct label post_labels[] = {
    {"post", ".post", 'p'}, {"rev", ".post", 'p'}, {"r", ".post", 'p'}, {0}};
static const struct label dev_labels[] = {{"dev", ".dev", 'd'}, {0}};

#define RANK_FIRST '0'
#define RANK_LAST 'z'

struct suffix {
    const struct label *label; /* NULL if the version has none */
    struct number number;
};

static bool is_separator(char character)
{
    return character == '.' || character == '-' || character == '_';
}

static struct suffix read_suffix(const char **at, const struct label *labels)
{
    struct suffix suffix = {0};
    const char *word = *at + is_separator(**at);
    for (; *word && labels->spelling; labels++) {
        size_t length = strlen(labels->spelling);
        if (strncasecmp(word, labels->spelling, length) != 0)
            continue;
        *at = word + length + is_separator(word[length]);
        suffix.label = labels;
        number_read(at, &suffix.number);
        break;
    }
    return suffix;
}

/* 1.0-1 is 1.0.post1. */
static struct suffix read_post(const char **at)
{
    if (**at != '-' || !isdigit((unsigned char)(*at)[1]))
        return read_suffix(at, post_labels);
    struct suffix suffix = {.label = post_labels};
    (*at)++;
    number_read(at, &suffix.number);
    return suffix;
}

static void add_suffix(struct reading *reading, struct suffix suffix, char rank_if_absent)
{
    if (!suffix.label) {
        buffer_add_byte(&reading->key, rank_if_absent);
        return;
    }
    buffer_add_byte(&reading->key, suffix.label->rank);
    number_add_key(&reading->key, suffix.number);
    buffer_add_text(&reading->normal, suffix.label->normal);
    number_add_text(&reading->normal, suffix.number);
}

static void read_epoch(const char **at, struct reading *reading)
{
    const char *after = *at;
    struct number epoch;
    if (number_read(&after, &epoch) && *after == '!')
        *at = after + 1;
    else
        epoch.length = 0;
    number_add_key(&reading->key, epoch);
    if (epoch.length) {
        number_add_text(&reading->normal, epoch);
        buffer_add_byte(&reading->normal, '!');
    }
}

static bool read_release(const char **at, struct reading *reading)
{
    struct number part;
    if (!number_read(at, &part))
        return false;
    number_add_key(&reading->key, part);
    number_add_text(&reading->normal, part);
    size_t significant = reading->series = reading->key.length;
    while (**at == '.' && isdigit((unsigned char)(*at)[1])) {
        (*at)++;
        number_read(at, &part);
        number_add_key(&reading->key, part);
        buffer_add_byte(&reading->normal, '.');
        number_add_text(&reading->normal, part);
        if (part.length)
            significant = reading->key.length;
    }
    /* 1.0.0 equals 1. */
    buffer_resize(&reading->key, significant);
    buffer_add_byte(&reading->key, KEY_END);
    return true;
}

/* A number sorts after any word. */
static bool read_local_part(const char **at, struct reading *reading)
{
    const char *after = *at;
    struct number number;
    if (number_read(&after, &number) && !isalpha((unsigned char)*after)) {
        buffer_add_byte(&reading->key, RANK_LAST);
        number_add_key(&reading->key, number);
        number_add_text(&reading->normal, number);
        *at = after;
        return true;
    }
    if (!isalnum((unsigned char)**at))
        return false;
    buffer_add_byte(&reading->key, RANK_FIRST);
    for (; isalnum((unsigned char)**at); (*at)++) {
        buffer_add_byte(&reading->key, (char)tolower(**at));
        buffer_add_byte(&reading->normal, (char)tolower(**at));
    }
    buffer_add_byte(&reading->key, KEY_END);
    return true;
}

static bool read_local(const char **at, struct reading *reading)
{
    if (**at != '+')
        return true;
    do {
        buffer_add_byte(&reading->normal, *(*at)++ == '+' ? '+' : '.');
        if (!read_local_part(at, reading))
            return false;
    } while (is_separator(**at));
    buffer_add_byte(&reading->key, KEY_END);
    return true;
}

bool pep440_read(const char *text, struct reading *reading)
{
    const char *at = text + strspn(text, WHITE_SPACE);
    at += *at == 'v' || *at == 'V';
    read_epoch(&at, reading);
    if (!read_release(&at, reading))
        return false;
    struct suffix pre = read_suffix(&at, pre_labels);
    struct suffix post = read_post(&at);
    struct suffix dev = read_suffix(&at, dev_labels);
    /* 1.0.dev1 comes before 1.0a1, but 1.0.post1.dev1 after 1.0. */
    add_suffix(reading, pre, dev.label && !post.label ? RANK_FIRST : RANK_LAST);
    add_suffix(reading, post, RANK_FIRST);
    add_suffix(reading, dev, RANK_LAST);
    reading->prerelease = pre.label || dev.label;
    return read_local(&at, reading) && !at[strspn(at, WHITE_SPACE)];
}
