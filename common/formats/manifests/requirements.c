/* Reads pip's requirements files, and the PEP 508 requirements that pyproject.toml has too. */
#include <ctype.h>
#include <string.h>

#include "common/formats/manifests/kinds.h"
#include "common/words.h"

#define GAP " \t\r\n"
#define NAME_BYTES "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_."
#define QUOTED_LIMIT 80

static const char *after_gap(const char *text)
{
    return text + strspn(text, GAP);
}

static bool names_a_location(const char *text)
{
    static const char *const archives[] = {".whl", ".zip", ".tar.gz", ".tgz", ".tar.bz2"};
    auto_free char *word = copy_span(text, strcspn(text, GAP ";@[=<>~"));
    for (size_t i = 0; i < LENGTH(archives); i++) {
        if (text_ends(word, archives[i]))
            return true;
    }
    return *word == '.' || strpbrk(word, "/\\:");
}

/* Without spaces and quotes, so that two spellings of one marker compare equal. */
static char *plain_marker(const char *text)
{
    struct buffer plain = {0};
    for (; *text; text++) {
        if (!strchr(GAP "\"'\\", *text))
            buffer_add_byte(&plain, *text);
    }
    return buffer_take(&plain);
}

static struct dependency *add_specifiers(struct manifest *manifest, const char *name,
                                         const char *text, size_t at)
{
    const char *start = after_gap(text + (*text == '('));
    size_t length = strcspn(start, ";)");
    while (length && strchr(GAP, start[length - 1]))
        length--;
    auto_free char *spec = copy_span(start, length);
    at += (size_t)(start - text);
    auto_bounds struct bounds range = {0};
    if (!bounds_parse(&range, ECOSYSTEM_PYPI, DIALECT_PEP440, spec)) {
        /* After an operator, old packages have versions that PEP 440 does not allow. */
        bool compares = text_starts(spec, "==") || (*spec && strchr("<>", *spec));
        return compares && !strpbrk(spec, GAP "#")
                   ? manifest_add_unchecked(manifest, name, spec, at, WHY_NO_VERSION)
                   : NULL;
    }
    struct dependency *dependency = manifest_add(manifest, name, spec, at, DIALECT_PEP440);
    const char *condition = strchr(start, ';');
    dependency->marker = condition ? plain_marker(condition + 1) : NULL;
    return dependency;
}

struct dependency *requirement_add(struct manifest *manifest, const char *text, size_t at)
{
    const char *start = after_gap(text);
    auto_free char *whole = text_trim(text);
    if (names_a_location(start))
        return manifest_add_unchecked(manifest, whole, "", at, WHY_NOT_REGISTRY);
    if (strstr(text, "${"))
        return manifest_add_unchecked(manifest, whole, "", at, WHY_VARIABLE);
    if (!isalnum((unsigned char)*start))
        return NULL;
    auto_free char *name = copy_span(start, strspn(start, NAME_BYTES));
    const char *rest = after_gap(start + strlen(name));
    if (*rest == '[') {
        if (!(rest = strchr(rest, ']')))
            return NULL;
        rest = after_gap(rest + 1);
    }
    if (*rest == '@')
        return manifest_add_unchecked(manifest, name, "", at, WHY_NOT_REGISTRY);
    return add_specifiers(manifest, name, rest, at + (size_t)(rest - text));
}

/* What follows an option that starts the line, or NULL. The caller frees it. */
static char *option_value(const char *line, const char *letter, const char *name)
{
    const char *option = text_starts(line, name) ? name : letter;
    if (!text_starts(line, option))
        return NULL;
    line += strlen(option);
    line += *line == '=';
    auto_strings struct strings words = {0};
    auto_error struct error ignored = {0};
    if (strpbrk(line, "\"'") && words_split(line, &words, &ignored) == 0)
        return copy_text(words.items[0]);
    return text_trim(line);
}

static void read_option(struct manifest *manifest, const char *line, size_t at)
{
    auto_free char *editable = option_value(line, "-e", "--editable");
    if (editable && manifest->format->locks && text_starts(editable, "file:"))
        strings_add(&manifest->members, editable + strlen("file:"));
    else if (editable)
        manifest_add_unchecked(manifest, editable, "", at, WHY_NOT_REGISTRY);
    char *path = option_value(line, "-r", "--requirement");
    if (path || (path = option_value(line, "-c", "--constraint")))
        *array_add(&manifest->inclusions) = (struct inclusion){path, at};
}

/* Finds `mark` where it starts a word. */
static char *find_word(char *line, const char *mark)
{
    char *found = strstr(line, mark);
    while (found && found > line && !strchr(GAP, found[-1]))
        found = strstr(found + 1, mark);
    return found;
}

static int read_statement(struct manifest *manifest, char *line, size_t at, struct error *err)
{
    size_t indent = strspn(line, GAP);
    line += indent;
    at += indent;
    if (*line == '-')
        read_option(manifest, line, at);
    if (*line == '-' || !*line)
        return 0;
    char *options = find_word(line, "--");
    const char *hash = options ? strstr(options, "--hash") : NULL;
    if (options)
        options[-1] = '\0';
    struct dependency *dependency = requirement_add(manifest, line, at);
    if (!dependency) {
        auto_free char *quoted = text_headline(line, QUOTED_LIMIT);
        return manifest_fault(manifest, at, err, "\"%s\" is not a requirement such as name==1.2",
                              quoted);
    }
    if (hash) {
        hash += strlen("--hash");
        hash += strspn(hash, GAP "=");
        dependency->hash = copy_span(hash, strcspn(hash, GAP));
    }
    return 0;
}

/* Prose can be called requirements too. */
static bool compares_versions(const struct manifest *manifest)
{
    return strpbrk(buffer_text(&manifest->text), "=<>") != NULL;
}

int requirements_read(struct manifest *manifest, struct error *err)
{
    auto_line struct text_line line = {0};
    auto_buffer struct buffer statement = {0};
    while (manifest_next_line(manifest, &line)) {
        size_t start = line.at - statement.length;
        char *comment = find_word(line.text, "#");
        bool continues = !comment && text_ends(line.text, "\\");
        buffer_add(&statement, line.text,
                   comment ? (size_t)(comment - line.text) : strlen(line.text) - continues);
        if (continues && line.next < manifest->text.length) {
            /* Spaces take the place of the break, so that offsets stay true. */
            while (start + statement.length < line.next)
                buffer_add_byte(&statement, ' ');
            continue;
        }
        auto_free char *text = buffer_take(&statement);
        if (read_statement(manifest, text, start, err) == 0)
            continue;
        if (compares_versions(manifest))
            return -1;
        error_clear(err);
        manifest_forget(manifest);
        manifest_add_unchecked(manifest, "", "", start, WHY_NO_REQUIREMENTS_FILE);
        break;
    }
    return 0;
}

/* An editor may respace the header or a script strip it, so one sign of Rye is enough. */
static bool is_from_rye(const struct manifest *manifest)
{
    auto_line struct text_line line = {0};
    bool in_header = true;
    while (manifest_next_line(manifest, &line)) {
        const char *text = after_gap(line.text);
        in_header &= !isalnum((unsigned char)*text);
        for (const char *at = text; in_header && (at = strcasestr(at, "rye")); at++) {
            if (!isalpha((unsigned char)at[-1]) && !isalpha((unsigned char)at[strlen("rye")]))
                return true;
        }
        if (text_is(text, "-e file:."))
            return true;
    }
    return false;
}

int rye_lock_read(struct manifest *manifest, struct error *err)
{
    /* pip-compile and pip freeze are given this name too, and an audit edits what they write. */
    if (!is_from_rye(manifest))
        manifest->format = REQUIREMENTS_FORMAT;
    return requirements_read(manifest, err);
}
