#include "castes/researcher/inquiry.h"

#include <string.h>

#include "castes/markers.h"
#include "castes/researcher/links.h"
#include "common/pasted.h"
#include "common/prose.h"

#define LIST_LIMIT (64 * KIB)
#define EXAMPLE "write: Question: What is a pidfd? Sources: https://example.org/a example.com/b"

/* A marker that opens a line wins. Otherwise it may follow other words, as on a command line. */
static bool find_marker(const char *text, const char *name, struct marker *marker)
{
    if (marker_find(text, name, marker))
        return true;
    bool found = false;
    for (const char *at = text; *at; at++)
        found |= marker_inside(text, at, name, marker);
    return found;
}

/* What follows a marker, up to the other one or to the end. */
static char *section(const struct marker *marker, const struct marker *other)
{
    if (other->line < marker->line)
        return copy_text(marker->rest);
    return copy_span(marker->rest,
                     other->line > marker->rest ? (size_t)(other->line - marker->rest) : 0);
}

static int read_question(const char *text, struct inquiry *inquiry, struct error *err)
{
    inquiry->question = prose_line(text);
    if (!*inquiry->question) {
        error_usage(err, "nothing follows Question:");
        return error_fix(err, EXAMPLE);
    }
    if (strlen(inquiry->question) <= QUESTION_LIMIT)
        return 0;
    error_usage(err, "the question is over %zu KiB", QUESTION_LIMIT / KIB);
    return error_fix(err, "shorten it to the words that an answer would hold");
}

static int add_source(const char *link, struct inquiry *inquiry, struct error *err)
{
    cleanup(url_free) struct url url = {0};
    if (url_parse(link, &url, err) < 0)
        return error_fix(err,
                         "list only web addresses after Sources:, as in https://example.org/a");
    array_each (listed, &inquiry->urls) {
        if (text_is(listed->text, url.text))
            return 0;
    }
    if (inquiry->urls.count == SOURCES_LIMIT) {
        error_usage(err, "there are more than %d sources", SOURCES_LIMIT);
        return error_fix(err, "share them out between several runs");
    }
    *array_add(&inquiry->urls) = url_copy(&url);
    return 0;
}

static int read_source_line(const char *line, struct inquiry *inquiry, struct error *err)
{
    struct marker repeated;
    if (marker_at(line, "Sources", &repeated) || marker_at(line, "Source", &repeated))
        line = repeated.rest;
    auto_free char *written = copy_span(line, strcspn(line, "\n"));
    auto_free char *tidy = prose_line(written);
    auto_strings struct strings links = {0};
    links_split(tidy, &links);
    strings_each (link, &links) {
        if (add_source(link, inquiry, err) < 0)
            return -1;
    }
    return 0;
}

static int read_sources(const char *text, size_t number, struct inquiry *inquiry, struct error *err)
{
    if (strlen(text) > LIST_LIMIT) {
        error_usage(err, "the list of sources is over %zu KiB", LIST_LIMIT / KIB);
        return error_fix(err, "list only web addresses after Sources:");
    }
    for (const char *line = text; *line; line = pasted_next_line(line), number++) {
        if (read_source_line(line, inquiry, err) < 0)
            return error_context(err, "line %zu of the instructions", number);
    }
    if (inquiry->urls.count)
        return 0;
    error_usage(err, "nothing follows Sources:");
    return error_fix(err, EXAMPLE);
}

static int refuse_missing(const char *name, struct error *err)
{
    error_usage(err, "the researcher's instructions have no \"%s:\"", name);
    return error_fix(err, EXAMPLE);
}

int inquiry_parse(const char *instructions, struct inquiry *inquiry, struct error *err)
{
    auto_free char *plain = pasted_plain(instructions);
    auto_free char *text = pasted_unfence(plain, NULL);
    struct marker question, sources, second;
    if (!find_marker(text, "Question", &question))
        return refuse_missing("Question", err);
    if (!find_marker(text, "Sources", &sources) && !find_marker(text, "Source", &sources))
        return refuse_missing("Sources", err);
    if (marker_find(pasted_next_line(question.line), "Question", &second)) {
        error_usage(err, "line %zu of the instructions is a second Question:",
                    marker_line_number(&second, text));
        return error_fix(err, "ask one question in each run");
    }
    auto_free char *asked = section(&question, &sources);
    auto_free char *listed = section(&sources, &question);
    if (read_question(asked, inquiry, err) < 0)
        return -1;
    return read_sources(listed, marker_line_number(&sources, text), inquiry, err);
}

void inquiry_free(struct inquiry *inquiry)
{
    free_at(&inquiry->question);
    array_each (url, &inquiry->urls)
        url_free(url);
    free_at(&inquiry->urls.items);
    inquiry->urls.count = 0;
}
