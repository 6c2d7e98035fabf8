#include "policy/gitconfig.h"

#include <string.h>

#include "common/formats/git_config.h"
#include "common/text.h"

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
static void filter_setting(void *context, const char *key, const char *value)
{
    struct filter *filter = context;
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
static void enter_section(void *context, const char *name)
{
    struct filter *filter = context;
    const char *dot = strchrnul(name, '.');
    filter->changed |= filter->header_pending;
    filter->header_pending = true;
    replace_text(&filter->section, copy_span(name, (size_t)(dot - name)));
    replace_text(&filter->subsection, *dot ? copy_text(dot + 1) : NULL);
}

/* A comment may be an old URL, token and all. */
static void drop_comment(void *context)
{
    ((struct filter *)context)->changed = true;
}

bool gitconfig_without_credentials(const char *text, size_t length, struct buffer *out)
{
    if (length == 0)
        return false;
    struct filter filter = {.out = out};
    const struct config_file_visitor visitor = {enter_section, filter_setting, drop_comment,
                                                &filter};
    bool whole = config_file_visit(text, length, &visitor);
    free_at(&filter.section);
    free_at(&filter.subsection);
    return !whole || filter.changed || filter.header_pending;
}
