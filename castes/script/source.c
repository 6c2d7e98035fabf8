#include "castes/script/source.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "castes/markers.h"
#include "common/pasted.h"
#include "common/text.h"

#define LANGUAGE "Language"
#define CODE "Code"

/* The first is the default. */
static const struct script_language languages[] = {
    {.name = "python", .interpreter = "python3", .python = true},
    {.name = "python3", .interpreter = "python3", .python = true},
    {.name = "py", .interpreter = "python3", .python = true},
    {.name = "shell", .interpreter = "/bin/sh"},
    {.name = "sh", .interpreter = "/bin/sh"},
    {.name = "bash", .interpreter = "bash"},
};

static const struct script_language *language_named(const char *name)
{
    for (size_t i = 0; i < LENGTH(languages); i++) {
        if (strcasecmp(name, languages[i].name) == 0)
            return &languages[i];
    }
    return NULL;
}

/* What the lines above a "Code:" line have shown so far. */
struct preamble {
    char *language;
    struct marker first_language, second_language;
    size_t other_lines;
    bool looks_like_code;
    bool opens_quotation; /* a here-document or a long string, which may hold any line */
};

static void preamble_free(struct preamble *preamble)
{
    free_at(&preamble->language);
}

static bool looks_like_code(const char *line)
{
    for (const char *at = line; (at = strchr(at, '(')); at++) {
        if (at > line && isalnum((unsigned char)at[-1]))
            return true;
    }
    return strpbrk(line, "=<>$|{") || text_starts(line, "#!") || text_starts(line, "import ");
}

/* A "Code:" line is never the value of an empty "Language:" above it. */
static char *language_value(const struct marker *marker, const char **after)
{
    struct marker code;
    if (!marker_at(pasted_skip_blank_lines(marker->rest), CODE, &code))
        return marker_value(marker, after);
    *after = code.line;
    return copy_text("");
}

/* Gives the next line to read. */
static const char *preamble_add(struct preamble *preamble, const char *start)
{
    const char *next = pasted_next_line(start);
    struct marker marker;
    if (marker_at(start, LANGUAGE, &marker)) {
        *(preamble->language ? &preamble->second_language : &preamble->first_language) = marker;
        replace_text(&preamble->language, language_value(&marker, &next));
    } else if (!pasted_is_blank_line(start)) {
        auto_free char *line = copy_span(start, strcspn(start, "\n"));
        preamble->other_lines++;
        preamble->looks_like_code |= looks_like_code(line);
        preamble->opens_quotation |=
            strstr(line, "<<") || strstr(line, "\"\"\"") || strstr(line, "'''");
    }
    return next;
}

/* Whether a line is Python such as "code: int = 3" or "code: list[str]". */
static bool is_annotation(const struct marker *marker, const struct preamble *preamble)
{
    const struct script_language *language =
        preamble->language ? language_named(preamble->language) : NULL;
    if ((language && !language->python) || marker->line[strspn(marker->line, " \t")] != 'c')
        return false;
    const char *at = marker->rest;
    while (isalnum((unsigned char)*at) || *at == '_' || *at == '.')
        at++;
    return at > marker->rest && strchr("=[|#\n", at[strspn(at, " \t")]);
}

static bool belongs_to_code(const struct marker *marker, const struct preamble *preamble)
{
    bool indented = isblank((unsigned char)*marker->line);
    return preamble->opens_quotation || (indented && preamble->looks_like_code) ||
           is_annotation(marker, preamble);
}

/* Finds the "Code:" line that is a marker and not code, reading the lines above it. */
static bool find_code_marker(const char *text, struct marker *marker, struct preamble *preamble)
{
    for (const char *line = text; *line; line = preamble_add(preamble, line)) {
        if (marker_at(line, CODE, marker)) {
            if (!belongs_to_code(marker, preamble))
                return true;
            preamble->looks_like_code = true;
        }
    }
    return false;
}

static int refuse_language(const char *name, struct error *err)
{
    auto_free char *shown = text_headline(name, 60);
    error_usage(err, "the script's language is \"%s\", which skep does not know", shown);
    return error_fix(err, "write \"Language: python\" or \"Language: shell\" on a line of its "
                          "own, then \"Code:\"; for another, open the code with a #! line");
}

/* Reads the marker into `*language`, and gives the line after it, or NULL. */
static const char *read_language(const char *text, const struct marker *marker, char **language,
                                 struct error *err)
{
    const char *after;
    replace_text(language, language_value(marker, &after));
    if (language_named(*language))
        return after;
    refuse_language(*language, err);
    error_context(err, "line %zu of the instructions", marker_line_number(marker, text));
    return NULL;
}

/* With no "Code:" marker, all is code but a leading "Language:" line. */
static const char *split_unmarked(const char *text, char **language, struct error *err)
{
    struct marker marker;
    if (!marker_at(pasted_skip_blank_lines(text), LANGUAGE, &marker))
        return text;
    return read_language(text, &marker, language, err);
}

/* Gives the start of the code, or NULL. A language that is named replaces `*language`. */
static const char *split(const char *text, char **language, struct script_source *source,
                         struct error *err)
{
    cleanup(preamble_free) struct preamble preamble = {0};
    struct marker marker;
    if (!find_code_marker(text, &marker, &preamble))
        return split_unmarked(text, language, err);
    if (preamble.looks_like_code) {
        error_usage(err, "line %zu is a Code: marker, but the text above it looks like code too",
                    marker_line_number(&marker, text));
        error_fix(err, "remove that text, or put a Code: line above it to run it all");
        return NULL;
    }
    if (preamble.second_language.line) {
        error_usage(err, "there is more than one Language: line above Code:, on lines %zu and %zu",
                    marker_line_number(&preamble.first_language, text),
                    marker_line_number(&preamble.second_language, text));
        error_fix(err, "keep one");
        return NULL;
    }
    if (preamble.language && !read_language(text, &preamble.first_language, language, err))
        return NULL;
    source->described_lines = preamble.other_lines;
    return marker.rest;
}

static int choose_language(const char *name, struct script_source *source, struct error *err)
{
    source->language = name ? language_named(name) : &languages[0];
    if (!source->language)
        return refuse_language(name, err);
    source->obeys_shebang = text_starts(source->code, "#!") && !(name && source->language->python);
    return 0;
}

int script_source_parse(const char *instructions, struct script_source *source, struct error *err)
{
    auto_free char *label = NULL;
    auto_free char *language = NULL;
    auto_free char *plain = pasted_plain(instructions);
    auto_free char *text = pasted_unfence(plain, &label);
    const char *start = split(text, &language, source, err);
    if (!start)
        return -1;

    auto_free char *unfenced = pasted_unfence(start, &label);
    source->code = pasted_unindent(pasted_skip_blank_lines(unfenced));
    if (!*source->code) {
        error_usage(err, "the script has no code");
        return error_fix(err, "put it after a \"Code:\" line, or make it the whole instructions");
    }
    /* A fence's label names the language only where nothing else does. */
    if (!language && !text_starts(source->code, "#!"))
        language = take(label);
    return choose_language(language, source, err);
}

void script_source_free(struct script_source *source)
{
    free_at(&source->code);
}
