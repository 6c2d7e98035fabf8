#include "common/formats/git/pattern.h"

#include <string.h>

#include "common/glob.h"
#include "common/path.h"

struct pattern pattern_parse(char *text)
{
    struct pattern pattern = {.negated = *text == '!', .directory_only = text_ends(text, "/")};
    if (pattern.directory_only)
        text[strlen(text) - 1] = '\0';
    text += pattern.negated;
    pattern.anchored = strchr(text, '/') != NULL;
    pattern.glob = text + (*text == '/');
    pattern.length = strlen(pattern.glob);
    pattern.literal = strcspn(pattern.glob, GLOB_SPECIAL);
    pattern.suffix = !pattern.anchored && *text == '*' && !strpbrk(text + 1, GLOB_SPECIAL);
    return pattern;
}

bool subject_below(struct subject *subject, const char *directory, const char *path,
                   bool is_directory)
{
    const char *rest = *directory ? path_within(path, directory) : path;
    if (!rest || !*rest)
        return false;
    *subject = (struct subject){rest, path_name(rest), rest + strlen(rest), is_directory};
    return true;
}

bool pattern_matches(const struct pattern *pattern, const struct subject *subject)
{
    const char *text = pattern->anchored ? subject->path : subject->name;
    size_t length = (size_t)(subject->end - text), literal = pattern->literal;
    if (pattern->directory_only && !subject->is_directory)
        return false;
    if (pattern->suffix) {
        size_t tail = pattern->length - 1;
        return length >= tail && memcmp(subject->end - tail, pattern->glob + 1, tail) == 0;
    }
    if (literal == pattern->length)
        return length == literal && memcmp(text, pattern->glob, literal) == 0;
    /* The glob starts afresh after its literal part. So, as in git 2.39, a "**" that comes first
     * after that part crosses directories even in the middle of a name. */
    return length >= literal && memcmp(text, pattern->glob, literal) == 0 &&
           glob_matches(pattern->glob + literal, text + literal);
}
