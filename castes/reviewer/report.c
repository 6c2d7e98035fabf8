#include "castes/reviewer/report.h"

#include <inttypes.h>

#include "castes/markdown.h"
#include "common/prose.h"

static size_t count_unread_files(const struct review *review)
{
    auto_strings struct strings paths = {0};
    json_each (entry, review->unread)
        strings_add(&paths, json_text(entry, "file", ""));
    strings_sort(&paths);
    return paths.count;
}

char *review_headline(const struct review *review, const struct strings *paths)
{
    size_t findings = json_count(review->findings), unread = count_unread_files(review);
    struct buffer line = {0};
    buffer_format(&line, "%s: %zu finding%s in a diff of %zu file%s",
                  verdict_names[review->verdict], findings, plural(findings), paths->count,
                  plural(paths->count));
    if (unread)
        buffer_format(&line, "; incomplete: %zu file%s not read in full", unread, plural(unread));
    return buffer_take(&line);
}

/* The diff can steer what the model says, and the report may be posted as a comment. */
static void add_untrusted(struct buffer *out, const char *before, const char *text)
{
    auto_free char *line = prose_line(text);
    buffer_add_text(out, before);
    markdown_add_text(out, line);
}

static void add_entries(struct buffer *out, const char *title, const cJSON *entries)
{
    if (json_first(entries))
        buffer_format(out, "\n## %s\n\n", title);
    json_each (entry, entries) {
        const char *severity = json_text(entry, "severity", NULL);
        auto_free char *opening = severity ? format("- **%s** ", severity) : copy_text("- File ");
        add_untrusted(out, opening, json_text(entry, "file", ""));
        if (json_integer(entry, "line", 0))
            buffer_format(out, ":%" PRId64, json_integer(entry, "line", 0));
        add_untrusted(out, ": ", json_text(entry, "reason", ""));
        buffer_add_byte(out, '\n');
    }
}

int review_attach(const struct review *review, const struct strings *paths, struct work *work,
                  struct error *err)
{
    auto_free char *headline = review_headline(review, paths);
    auto_free char *joined = strings_join(&review->summaries, " ");
    auto_free char *summary = text_trim(joined);
    auto_buffer struct buffer text = {0};
    buffer_format(&text, "# Review\n\nVerdict: %s.\n", headline);
    if (*summary) {
        add_untrusted(&text, "\nSummary: ", summary);
        buffer_add_byte(&text, '\n');
    }
    add_entries(&text, "Findings", review->findings);
    add_entries(&text, "Unread", review->unread);
    if (work_attach_bytes(work, ARTIFACTS_DIRECTORY "/review.md", &text, err) < 0)
        return -1;

    auto_json cJSON *json = json_object();
    json_set_text(json, "verdict", verdict_names[review->verdict]);
    json_set_flag(json, "complete", !json_first(review->unread));
    json_set_text(json, "summary", summary);
    json_set(json, "findings", json_copy(review->findings));
    json_set(json, "unread", json_copy(review->unread));
    json_set_strings(json, "files", paths);
    return work_attach_json(work, ARTIFACTS_DIRECTORY "/review.json", json, err);
}
