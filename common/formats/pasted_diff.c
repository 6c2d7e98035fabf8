#include "common/formats/pasted_diff.h"

#include <stdlib.h>
#include <string.h>

#include "common/pasted.h"
#include "common/text.h"
#include "common/utf8.h"

#define GIT_HEADER "diff --git "
#define NO_FILE "/dev/null"

struct reader {
    struct pasted_diff *diff;
    bool from_git;
    bool saved_as_crlf;
    long old_left, new_left; /* lines that the current hunk still owes */
    bool hunk_just_ended;
};

static const char *first_header(const char *text)
{
    for (const char *line = text; *line; line = pasted_next_line(line)) {
        if (text_starts(line, GIT_HEADER) ||
            (text_starts(line, "--- ") && text_starts(pasted_next_line(line), "+++ ")))
            return line;
    }
    return NULL;
}

bool pasted_diff_recognise(const char *text)
{
    return first_header(text + utf8_bom_length(text, strlen(text))) != NULL;
}

/* Git's prefixes are one character, and differ: "a/x b/x" or "i/x w/x", but not "a/x a/x". */
static bool git_header_has_prefixes(const char *header)
{
    const char *names = header + strlen(GIT_HEADER);
    size_t half = strcspn(names, "\r\n") / 2;
    bool same = names[half] == ' ' && strncmp(names, names + half + 1, half) == 0;
    return !same && strcspn(names + (*names == '"'), "/\n") == 1;
}

/* The name on a "---" or "+++" line, up to and with its first slash; or "" if it has none. */
static char *top_folder(const char *line)
{
    const char *name = line + strlen("--- ");
    name += *name == '"';
    if (text_starts(name, NO_FILE))
        return copy_text(NO_FILE);
    size_t length = strcspn(name, "/\t\n");
    return copy_span(name, length && name[length] == '/' ? length + 1 : 0);
}

/* This is decided, not tried both ways: at the wrong level a new file applies, in a wrong place. */
static bool has_prefixes(const char *header)
{
    if (text_starts(header, GIT_HEADER))
        return git_header_has_prefixes(header);
    auto_free char *before = top_folder(header);
    auto_free char *after = top_folder(pasted_next_line(header));
    if (text_is(before, "./") || text_is(after, "./"))
        return true;
    if (text_is(before, NO_FILE) || text_is(after, NO_FILE))
        return text_is(before, "a/") || text_is(after, "b/");
    return *before && *after && !text_is(before, after);
}

/* Reads "12,3", or "12" for one line. Gives the number of lines and moves `at` past it. */
static long read_range(const char **at)
{
    *at += strspn(*at, "0123456789");
    if (**at != ',')
        return 1;
    char *end;
    long count = strtol(*at + 1, &end, 10);
    *at = end;
    return count < 0 ? 0 : count;
}

static void open_hunk(struct reader *reader, const char *line)
{
    const char *at = line + strlen("@@ -");
    long old_count = read_range(&at);
    if (!text_starts(at, " +"))
        return;
    at += strlen(" +");
    reader->old_left = old_count;
    reader->new_left = read_range(&at);
}

static int refuse_miscount(struct error *err)
{
    error_usage(err, "the hunk does not have the number of lines that its @@ line says");
    return error_fix(err, "check that the diff is whole, or make it again with git diff");
}

static int read_hunk_line(struct reader *reader, const char *line, struct error *err)
{
    /* Editors trim the space that marks an empty line as context. */
    bool context = *line == ' ' || *line == '\0' || text_is(line, "\r");
    if (!context && !strchr("+-\\", *line))
        return refuse_miscount(err);
    reader->diff->has_context |= context;
    reader->old_left -= context || *line == '-';
    reader->new_left -= context || *line == '+';
    reader->hunk_just_ended = true;
    return reader->old_left < 0 || reader->new_left < 0 ? refuse_miscount(err) : 0;
}

/* Git skips whatever it does not know between hunks, even where that is part of the change. */
static int read_other_line(struct reader *reader, const char *line, struct error *err)
{
    bool separator = text_starts(line, "--- ") || text_is(line, "-- ") || text_is(line, "--");
    if (reader->hunk_just_ended && (*line == '+' || (*line == '-' && !separator)))
        return refuse_miscount(err);
    reader->hunk_just_ended &= *line == '\\' || *line == ' ';
    if (text_starts(line, "Binary files ") && text_ends(line, " differ")) {
        error_usage(err, "it names a binary file without its content");
        return error_fix(err, "make the diff with git diff --binary");
    }
    if (!reader->from_git && text_starts(line, "Only in ") && strstr(line, ": ")) {
        error_usage(err, "it names a new or deleted file without its content");
        return error_fix(err, "make the diff with diff -ruN");
    }
    if (text_starts(line, "@@ -"))
        open_hunk(reader, line);
    return 0;
}

static void add_line(struct buffer *out, const char *line, bool with_cr)
{
    buffer_add_text(out, line);
    buffer_add_text(out, with_cr ? "\r\n" : "\n");
}

static int read_line(struct reader *reader, const char *start, struct error *err)
{
    size_t length = strcspn(start, "\n");
    if (reader->saved_as_crlf && length && start[length - 1] == '\r')
        length--;
    /* No line of a diff opens like a fence. A blank in its place can end a binary hunk. */
    bool fence = text_starts(start, "```") || text_starts(start, "~~~");
    auto_free char *line = copy_span(start, fence ? 0 : length);

    bool in_hunk = reader->old_left || reader->new_left;
    add_line(&reader->diff->text, line, false);
    if (reader->saved_as_crlf) {
        bool ends_a_line = in_hunk && *line != '\\' && *pasted_next_line(start) != '\\';
        add_line(&reader->diff->for_crlf_files, in_hunk && !*line ? " " : line, ends_a_line);
    }
    return in_hunk ? read_hunk_line(reader, line, err) : read_other_line(reader, line, err);
}

int pasted_diff_parse(const char *text, struct pasted_diff *diff, struct error *err)
{
    text += utf8_bom_length(text, strlen(text));
    const char *header = first_header(text);
    if (!header)
        return error_usage(err, "the diff has no \"---\" and \"+++\" lines");
    diff->has_prefixes = has_prefixes(header);
    struct reader reader = {
        .diff = diff,
        .from_git = text_starts(header, GIT_HEADER),
        .saved_as_crlf = header[strcspn(header, "\n") - 1] == '\r',
    };
    /* A shell's $(...) strips the last line's end and any empty lines after it, which may be up
     * to three lines of context or the end of a binary hunk. Spare ones do no harm. */
    auto_free char *padded = format("%s\n\n\n\n", text);
    size_t number = 1;
    for (const char *line = padded; *line; line = pasted_next_line(line), number++) {
        if (read_line(&reader, line, err) < 0)
            return error_context(err, "cannot use the diff: line %zu", number);
    }
    if (!reader.old_left && !reader.new_left)
        return 0;
    refuse_miscount(err);
    return error_context(err, "cannot use the diff: at its end");
}

void pasted_diff_free(struct pasted_diff *diff)
{
    buffer_free(&diff->text);
    buffer_free(&diff->for_crlf_files);
}
