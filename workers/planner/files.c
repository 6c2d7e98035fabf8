#include "workers/planner/files.h"

#include <fcntl.h>
#include <string.h>

#include "common/beneath.h"
#include "common/file.h"
#include "common/pasted.h"
#include "common/path.h"
#include "common/process.h"
#include "common/utf8.h"
#include "workers/kit/excerpt.h"
#include "workers/local/steps.h"

#define MATCHES_LIMIT 50
#define MATCH_LENGTH_LIMIT 200

int files_list(struct strings *paths, struct error *err)
{
    char *argv[] = {"git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", NULL};
    auto_buffer struct buffer listing = {0};
    auto_buffer struct buffer diagnostics = {0};
    int status = process_run(argv, NULL, NULL, &listing, &diagnostics, err);
    if (status > 0) {
        auto_free char *complaint = excerpt_last_line(buffer_text(&diagnostics));
        error_set(err, "%s", complaint);
    }
    if (status != 0)
        return error_context(err, "cannot list the repository's files");

    for (size_t at = 0; at < listing.length; at += strlen(listing.data + at) + 1) {
        const char *path = listing.data + at;
        auto_error struct error barred = {0};
        if (step_check_path(path, &barred) == 0 && file_exists(AT_FDCWD, path))
            strings_add(paths, path);
    }
    strings_sort(paths);
    return 0;
}

int files_read(const char *path, struct buffer *content, struct error *err)
{
    auto_free char *tidy = path_tidy(path);
    if (step_check_path(path, err) < 0 ||
        read_regular(AT_FDCWD, tidy, TEXT_FILE_LIMIT, content, err) < 0)
        return -1;
    const char *text = buffer_text(content);
    if (strlen(text) < content->length ||
        utf8_valid_length(text, content->length) < content->length)
        return error_set(err, "%s is not UTF-8 text", path);
    return 0;
}

static size_t count_lines(const char *start, const char *end)
{
    size_t count = 0;
    for (const char *line = start; line < end; line = pasted_next_line(line))
        count++;
    return count;
}

/* After the last whole line that fits a page; or within the first, if even that does not. */
static const char *page_end(const char *start)
{
    if (strlen(start) <= PAGE_LIMIT)
        return start + strlen(start);
    const char *newline = memrchr(start, '\n', PAGE_LIMIT);
    return newline ? newline + 1 : start + utf8_valid_length(start, PAGE_LIMIT);
}

int files_show(const char *path, size_t first_line, struct buffer *out, struct error *err)
{
    auto_buffer struct buffer content = {0};
    if (files_read(path, &content, err) < 0)
        return -1;
    const char *start = buffer_text(&content);
    size_t total = count_lines(start, start + content.length);
    if (first_line > 1 && first_line > total)
        return error_set(err, "%s has only %zu line%s", path, total, plural(total));
    for (size_t line = 1; line < first_line; line++)
        start = pasted_next_line(start);
    const char *end = page_end(start);

    buffer_format(out, "<file path=\"%s\">\n%.*s</file>\n", path, (int)(end - start), start);
    if (first_line > 1 || *end)
        buffer_format(out, "[Cut: that is only lines %zu to %zu of %zu%s.]\n", first_line,
                      first_line + count_lines(start, end) - 1, total,
                      *end && end[-1] != '\n' ? ", and only the start of that line" : "");
    return 0;
}

static void search_file(const char *path, const char *text, size_t *matches, struct buffer *out)
{
    if (strcasestr(path, text) && (*matches)++ < MATCHES_LIMIT)
        buffer_format(out, "%s\n", path);
    auto_buffer struct buffer content = {0};
    auto_error struct error unreadable = {0};
    if (files_read(path, &content, &unreadable) < 0)
        return;
    const char *line = buffer_text(&content);
    size_t number = 1;
    for (const char *match; (match = strcasestr(line, text));
         line = pasted_next_line(line), number++) {
        for (; pasted_next_line(line) <= match; number++)
            line = pasted_next_line(line);
        if ((*matches)++ >= MATCHES_LIMIT)
            continue;
        auto_free char *whole = copy_span(line, strcspn(line, "\n"));
        auto_free char *shown = excerpt_head(whole, MATCH_LENGTH_LIMIT);
        buffer_format(out, "%s:%zu: %s\n", path, number, shown);
    }
}

int files_search(const char *text, struct buffer *out, struct error *err)
{
    if (!*text)
        return error_set(err, "the text to search for is empty");
    auto_strings struct strings paths = {0};
    if (files_list(&paths, err) < 0)
        return -1;
    size_t matches = 0;
    strings_each (path, &paths)
        search_file(path, text, &matches, out);
    if (!matches)
        buffer_add_text(out, "Nothing matches.\n");
    if (matches > MATCHES_LIMIT)
        buffer_format(out, "[Cut: that is only %d of %zu matches.]\n", MATCHES_LIMIT, matches);
    return 0;
}
