#include "common/glob.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "common/memory.h"

/* Git does not count a form feed or a vertical tab. */
static int is_space(int byte)
{
    return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r';
}

static const struct named_class {
    const char *spelling;
    int (*holds)(int byte);
} named_classes[] = {
    {"[:alnum:]", isalnum},  {"[:alpha:]", isalpha}, {"[:blank:]", isblank},
    {"[:cntrl:]", iscntrl},  {"[:digit:]", isdigit}, {"[:graph:]", isgraph},
    {"[:lower:]", islower},  {"[:print:]", isprint}, {"[:punct:]", ispunct},
    {"[:space:]", is_space}, {"[:upper:]", isupper}, {"[:xdigit:]", isxdigit},
};

static const struct named_class *find_class(const char *glob)
{
    for (size_t i = 0; i < LENGTH(named_classes); i++) {
        if (strncmp(glob, named_classes[i].spelling, strlen(named_classes[i].spelling)) == 0)
            return &named_classes[i];
    }
    return NULL;
}

/* Reads one byte that may be escaped. Gives 0, and stays there, at the end of the glob. */
static unsigned char read_literal(const char **glob)
{
    *glob += **glob == '\\';
    return **glob ? (unsigned char)*(*glob)++ : 0;
}

/* Reads a byte or a range of a set, and says whether `byte` is in it. */
static bool read_range(const char **glob, unsigned char byte)
{
    unsigned char low = read_literal(glob), high = low;
    if ((*glob)[0] == '-' && (*glob)[1] != ']') {
        ++*glob;
        high = read_literal(glob);
    }
    /* A backwards range still holds its first byte. */
    return byte == low || (byte > low && byte <= high);
}

/* `glob` follows a "[". Gives what follows the set if `byte` is in it, else NULL. */
static const char *match_set(const char *glob, unsigned char byte)
{
    bool negated = *glob == '!' || *glob == '^', found = false;
    glob += negated;
    const char *bracket = NULL; /* the next "]", kept so that "[[:[:[:" is not quadratic */
    do {
        if ((!bracket || bracket < glob) && !(bracket = strchr(glob, ']')))
            return NULL;
        if (glob[0] == '[' && glob[1] == ':' && bracket > glob + 2 && bracket[-1] == ':') {
            const struct named_class *named = find_class(glob);
            if (!named)
                return NULL;
            found |= isascii(byte) && named->holds(byte);
            glob = bracket + 1;
        } else {
            found |= read_range(&glob, byte);
        }
    } while (*glob != ']');
    return found != negated ? glob + 1 : NULL;
}

/* Gives what follows the glob's first element if that matches `byte`, else NULL. */
static const char *match_byte(const char *glob, unsigned char byte)
{
    if (*glob == '?')
        return byte == '/' ? NULL : glob + 1;
    if (*glob == '[')
        return byte == '/' ? NULL : match_set(glob + 1, byte);
    return read_literal(&glob) == byte ? glob : NULL;
}

bool glob_can_match(const char *glob)
{
    while (glob && *glob) {
        const char *next = *glob == '*' ? glob + 1 : NULL;
        for (int byte = 1; !next && byte <= UCHAR_MAX; byte++)
            next = match_byte(glob, (unsigned char)byte);
        glob = next;
    }
    return glob != NULL;
}

/* A place in both strings. As a point to retry from, it is unset while `glob` is NULL. */
struct place {
    const char *glob;
    const char *path;
};

/* Only the latest star of each kind is ever retried: whatever an earlier one could gain by taking
 * more of the path, the later one can take instead. That is what rules out exponential time. */
struct match {
    const char *start;
    struct place at;
    struct place star;        /* after the latest "*" in this component */
    struct place directories; /* after the latest "**" that is a component of its own */
};

/* Moves past a run of stars. Returns true if they match all the rest of the path. */
static bool enter_stars(struct match *match)
{
    const char *first = match->at.glob, *after = first + strspn(first, "*");
    bool crosses = after - first > 1 && (first == match->start || first[-1] == '/');
    size_t slash = after[0] == '/' ? 1 : after[0] == '\\' && after[1] == '/' ? 2 : 0;
    if (!crosses || !slash) {
        match->at.glob = after;
        match->star = match->at;
        return crosses && !*after;
    }
    match->at.glob = after + slash;
    match->directories = match->at;
    match->star.glob = NULL;
    /* An escaped slash has to be there, so no directory at all is not an option: fail for now. */
    if (slash == 2)
        match->at.glob = NULL;
    return false;
}

/* Lets a star take one more byte, or else one more directory. Returns false if none can. */
static bool retry(struct match *match)
{
    if (match->star.glob && *match->star.path && *match->star.path != '/') {
        match->star.path++;
        match->at = match->star;
        return true;
    }
    const char *slash = match->directories.glob ? strchr(match->directories.path, '/') : NULL;
    if (!slash)
        return false;
    match->star.glob = NULL;
    match->directories.path = slash + 1;
    match->at = match->directories;
    return true;
}

static void step(struct match *match)
{
    unsigned char byte = (unsigned char)*match->at.path;
    match->at.glob = byte ? match_byte(match->at.glob, byte) : NULL;
    if (!match->at.glob)
        return;
    match->at.path++;
    if (byte == '/')
        match->star.glob = NULL;
}

bool glob_matches(const char *glob, const char *path)
{
    struct match match = {.start = glob, .at = {glob, path}};
    while (match.at.glob || retry(&match)) {
        if (!*match.at.glob && !*match.at.path)
            return true;
        if (*match.at.glob != '*')
            step(&match);
        else if (enter_stars(&match))
            return true;
    }
    return false;
}
