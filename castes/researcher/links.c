#include "castes/researcher/links.h"

#include <string.h>
#include <strings.h>

#define SEPARATORS ",;"

static const char *const bullets[] = {"-", "*", "+", ">", "•", "–", "—", NULL};
static const char *const openers[] = {" ", ",", ";", "(", "\"", "'", "`", "“", "‘", NULL};
static const char *const closers[] = {".", ",", ";", "\"", "'", "`", "”", "’", NULL};

/* The length of the mark that `text` starts with, or 0. */
static size_t mark_at(const char *text, const char *const *marks)
{
    while (*marks && !text_starts(text, *marks))
        marks++;
    return *marks ? strlen(*marks) : 0;
}

static const char *skip_bullet(const char *line)
{
    size_t digits = strspn(line, "0123456789");
    if (digits && (text_starts(line + digits, ". ") || text_starts(line + digits, ") ")))
        return line + digits + 1;
    return line + mark_at(line, bullets);
}

/* A URL may hold parentheses of its own, in pairs. */
static size_t word_length(const char *word)
{
    size_t length = 0;
    for (long depth = 0; word[length] && word[length] != ' '; length++) {
        depth += (word[length] == '(') - (word[length] == ')');
        if (depth < 0)
            break;
    }
    return length;
}

/* A comma parts two links after a host or before a scheme. In a path or a password it is data. */
static void cut_at_separator(char *word)
{
    char *host = word + strcspn(word, ":/" SEPARATORS);
    host = text_starts(host, "://") ? host + strlen("://") : word;
    char *path = host + strcspn(host, "/?#");
    char *credentials_end = memrchr(host, '@', (size_t)(path - host));
    for (char *at = credentials_end ? credentials_end : host; (at = strpbrk(at, SEPARATORS));
         at++) {
        if (at < path || strncasecmp(at + 1, "http://", strlen("http://")) == 0 ||
            strncasecmp(at + 1, "https://", strlen("https://")) == 0) {
            *at = '\0';
            return;
        }
    }
}

static void trim_closers(char *word)
{
    char *end = word + strlen(word);
    for (const char *const *closer = closers; *closer;) {
        size_t length = strlen(*closer);
        if ((size_t)(end - word) >= length && text_is(end - length, *closer)) {
            end -= length;
            *end = '\0';
            closer = closers;
        } else {
            closer++;
        }
    }
}

/* Each of these reads one link, and gives what follows it. */
static const char *read_word(const char *at, struct strings *links)
{
    auto_free char *word = copy_span(at, word_length(at));
    cut_at_separator(word);
    at += *word ? strlen(word) : 1;
    trim_closers(word);
    if (*word && strcasecmp(word, "and") != 0)
        strings_add(links, word);
    return at;
}

static const char *read_bracketed(const char *at, struct strings *links)
{
    const char *end = strchrnul(at, '>');
    auto_free char *inside = copy_span(at + 1, (size_t)(end - at) - 1);
    strings_adopt(links, text_trim(inside));
    return *end ? end + 1 : end;
}

/* `target` follows "[label](", and may have a title between itself and the parenthesis. */
static const char *read_markdown(const char *target, struct strings *links)
{
    if (*target == '<')
        return strchrnul(read_bracketed(target, links), ')');
    size_t length = word_length(target);
    strings_adopt(links, copy_span(target, length));
    return strchrnul(target + length, ')');
}

void links_split(const char *line, struct strings *links)
{
    for (const char *at = skip_bullet(line); *at;) {
        size_t opener = mark_at(at, openers);
        const char *label_end = *at == '[' ? strstr(at, "](") : NULL;
        if (opener)
            at += opener;
        else if (label_end)
            at = read_markdown(label_end + strlen("]("), links);
        else
            at = *at == '<' ? read_bracketed(at, links) : read_word(at, links);
    }
}
