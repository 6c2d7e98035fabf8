#include "policy/gitconfig.h"

#include <ctype.h>
#include <string.h>

#include "common/text.h"
#include "common/utf8.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What is kept. Git ignores the case of sections and keys, so these are in lower case. */
static const struct allowance {
    const char *section;
    const char *const *keys; /* NULL for all */
    bool named;              /* the section has a subsection: [remote "origin"] */
    bool address;            /* the value may be a URL */
} allowances[] = {
    {"core", .keys = KEYS("repositoryformatversion", "bare", "worktree", "filemode", "symlinks",
                          "ignorecase", "precomposeunicode", "protecthfs", "protectntfs",
                          "autocrlf", "safecrlf", "eol", "whitespace", "sparsecheckout",
                          "sparsecheckoutcone", "logallrefupdates", "sharedrepository",
                          "trustctime", "checkstat", "splitindex", "untrackedcache", "commitgraph",
                          "multipackindex", "longpaths", "quotepath", "abbrev")},
    {"extensions", .address = true}, /* partialClone names a remote, and a URL can be a name */
    {"index", .keys = NULL},
    {"feature", .keys = KEYS("manyfiles")},
    {"gc", .keys = KEYS("auto")},
    {"maintenance", .keys = KEYS("auto")},
    {"lfs", .keys = KEYS("repositoryformatversion")},
    {"user", .keys = KEYS("name", "email")},
    {"remote", .keys = KEYS("fetch", "promisor", "partialclonefilter", "mirror", "tagopt"),
     .named = true},
    {"remote", .keys = KEYS("url", "pushurl"), .named = true, .address = true},
    {"branch", .keys = KEYS("merge", "rebase"), .named = true},
    {"branch", .keys = KEYS("remote", "pushremote"), .named = true, .address = true},
    {"submodule", .keys = KEYS("active")},
    {"submodule", .keys = KEYS("active", "branch", "ignore"), .named = true},
    {"submodule", .keys = KEYS("url"), .named = true, .address = true},
};

struct reader {
    const char *at;
    const char *end;
};

struct filter {
    struct buffer *out;
    char *section;
    char *subsection;    /* may be NULL */
    bool header_pending; /* it is written with the first setting that is kept */
    bool changed;
};

/* Addresses. Each function gives a copy without credentials, or NULL where it cannot be sure which
 * part is one. */

static char *public_url(const char *url, const char *authority)
{
    const char *path = authority + strcspn(authority, "/?#");
    /* A password with an unescaped slash would pass for a host and a path. */
    if (strchr(path, '@') && !text_starts(url, "file:///"))
        return NULL;
    const char *user_end = memrchr(authority, '@', (size_t)(path - authority));
    /* Over HTTP, a token often stands where the user's name would. */
    bool ssh = text_starts(url, "ssh:") || text_starts(url, "git+ssh:");
    bool user_stays = !user_end || (ssh && authority + strcspn(authority, ":%") > user_end);
    const char *rest = user_stays ? authority : user_end + 1;
    return format("%.*s%.*s", (int)(authority - url), url, (int)strcspn(rest, "?#"), rest);
}

static char *public_address(const char *address)
{
    const char *colon = strchr(address, ':');
    if (colon && colon[1] == ':')
        return NULL; /* the argument of a remote helper, which can be a whole command line */
    if (colon && strchr(colon, '@') && !text_starts(colon, "://"))
        return NULL; /* user:password@host, with no scheme */
    if (colon && text_starts(colon, "://") && address + strcspn(address, "/?@") > colon)
        return public_url(address, colon + strlen("://"));
    if (strstr(address, "://"))
        return NULL;
    return copy_span(address, strcspn(address, "?"));
}

/* Writing. */

static void write_quoted(struct buffer *out, const char *text, const char *special,
                         const char *escapes)
{
    buffer_add_byte(out, '"');
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            buffer_format(out, "\\%c", escapes[found - special]);
        else
            buffer_add_byte(out, *text);
    }
    buffer_add_byte(out, '"');
}

static void write_header(struct filter *filter)
{
    buffer_format(filter->out, "[%s", filter->section);
    if (filter->subsection) {
        buffer_add_byte(filter->out, ' ');
        write_quoted(filter->out, filter->subsection, "\"\\", "\"\\");
    }
    buffer_add_text(filter->out, "]\n");
    filter->header_pending = false;
}

static void write_setting(struct filter *filter, const char *key, const char *value)
{
    if (filter->header_pending)
        write_header(filter);
    buffer_format(filter->out, "\t%s", key);
    if (value) {
        buffer_add_text(filter->out, " = ");
        write_quoted(filter->out, value, "\"\\\n\t\b", "\"\\ntb");
    }
    buffer_add_byte(filter->out, '\n');
}

/* Deciding. */

static const struct allowance *find_allowance(const struct filter *filter, const char *key)
{
    for (const struct allowance *row = allowances; row < allowances + LENGTH(allowances); row++) {
        if (text_is(filter->section, row->section) && row->named == (filter->subsection != NULL) &&
            (!row->keys || text_among(key, row->keys)))
            return row;
    }
    return NULL;
}

/* A filtered fetch from a URL leaves a remote that is named by that URL. */
static bool subsection_is_public(const struct filter *filter)
{
    auto_free char *name = filter->subsection ? public_address(filter->subsection) : NULL;
    return !filter->subsection || text_is(name, filter->subsection);
}

/* `value` is NULL for a key that stands alone. */
static void filter_setting(struct filter *filter, const char *key, const char *value)
{
    const struct allowance *allowance = find_allowance(filter, key);
    if (!allowance || !subsection_is_public(filter)) {
        filter->changed = true;
    } else if (allowance->address && value) {
        auto_free char *address = public_address(value);
        filter->changed |= !text_is(address, value);
        if (address)
            write_setting(filter, key, address);
    } else {
        write_setting(filter, key, value);
    }
}

/* Takes "section" or "section.subsection". */
static void enter_section(struct filter *filter, const char *name)
{
    const char *dot = strchrnul(name, '.');
    filter->changed |= filter->header_pending;
    filter->header_pending = true;
    replace_text(&filter->section, copy_span(name, (size_t)(dot - name)));
    replace_text(&filter->subsection, *dot ? copy_text(dot + 1) : NULL);
}

/* Reading. A function that gives a bool gives false on a syntax error. */

/* CRLF and the end of the text both read as a newline. */
static char peek(const struct reader *reader)
{
    size_t left = (size_t)(reader->end - reader->at);
    if (left == 0 || (left >= 2 && memcmp(reader->at, "\r\n", 2) == 0))
        return '\n';
    return *reader->at;
}

static char next(struct reader *reader)
{
    char byte = peek(reader);
    if (reader->at < reader->end)
        reader->at += byte == *reader->at ? 1 : 2;
    return byte;
}

static bool skip(struct reader *reader, char wanted)
{
    return peek(reader) == wanted && next(reader) == wanted;
}

static size_t skip_blanks(struct reader *reader)
{
    size_t count = 0;
    while (skip(reader, ' ') || skip(reader, '\t') || skip(reader, '\r'))
        count++;
    return count;
}

static bool at_line_end(const struct reader *reader)
{
    return peek(reader) == '\n' || peek(reader) == '#' || peek(reader) == ';';
}

static void read_name(struct reader *reader, const char *punctuation, struct buffer *name)
{
    while (isalnum((unsigned char)peek(reader)) || strchr(punctuation, peek(reader)))
        buffer_add_byte(name, (char)tolower((unsigned char)next(reader)));
}

static bool read_subsection(struct reader *reader, struct buffer *name)
{
    if (!skip(reader, '"'))
        return false;
    buffer_add_byte(name, '.');
    while (!skip(reader, '"')) {
        skip(reader, '\\');
        if (peek(reader) == '\n')
            return false;
        buffer_add_byte(name, next(reader));
    }
    return true;
}

static bool read_header(struct reader *reader, struct filter *filter)
{
    auto_buffer struct buffer name = {0};
    read_name(reader, "-.", &name);
    if ((skip_blanks(reader) && !read_subsection(reader, &name)) || !skip(reader, ']'))
        return false;
    enter_section(filter, buffer_text(&name));
    return name.length > 0;
}

static bool read_escape(struct reader *reader, struct buffer *value)
{
    static const char escapes[] = "\"\\ntb", meanings[] = "\"\\\n\t\b";
    if (skip(reader, '\n'))
        return true;
    const char *found = strchr(escapes, next(reader));
    if (found)
        buffer_add_byte(value, meanings[found - escapes]);
    return found != NULL;
}

/* Stops before a comment or the end of the line. */
static bool read_value(struct reader *reader, struct buffer *value)
{
    for (bool quoted = false;;) {
        size_t blanks = quoted ? 0 : skip_blanks(reader);
        if (quoted ? peek(reader) == '\n' : at_line_end(reader))
            return !quoted;
        for (; blanks && value->length; blanks--)
            buffer_add_byte(value, ' ');
        if (skip(reader, '"'))
            quoted = !quoted;
        else if (!skip(reader, '\\'))
            buffer_add_byte(value, next(reader));
        else if (!read_escape(reader, value))
            return false;
    }
}

static bool read_setting(struct reader *reader, struct filter *filter)
{
    auto_buffer struct buffer key = {0};
    auto_buffer struct buffer value = {0};
    if (!isalpha((unsigned char)peek(reader)))
        return false;
    read_name(reader, "-", &key);
    skip_blanks(reader);
    bool has_value = skip(reader, '=');
    if (has_value ? !read_value(reader, &value) : peek(reader) != '\n')
        return false;
    filter_setting(filter, buffer_text(&key), has_value ? buffer_text(&value) : NULL);
    return true;
}

static bool read_item(struct reader *reader, struct filter *filter)
{
    skip_blanks(reader);
    if (skip(reader, '['))
        return read_header(reader, filter);
    if (!at_line_end(reader))
        return read_setting(reader, filter);
    /* A comment may be an old URL, token and all. */
    while (next(reader) != '\n')
        filter->changed = true;
    return true;
}

bool gitconfig_without_credentials(const char *text, size_t length, struct buffer *out)
{
    if (length == 0)
        return false;
    /* A NUL is no part of the syntax, so the line that holds one is where reading stops. */
    size_t readable = strnlen(text, length);
    while (readable < length && readable && text[readable - 1] != '\n')
        readable--;

    struct reader reader = {text + utf8_bom_length(text, readable), text + readable};
    struct filter filter = {.out = out};
    bool valid = true;
    while (valid && reader.at < reader.end)
        valid = read_item(&reader, &filter);
    free_at(&filter.section);
    free_at(&filter.subsection);
    return !valid || readable < length || filter.changed || filter.header_pending;
}
