#include "castes/researcher/page.h"

#include <string.h>
#include <strings.h>

#include "common/formats/charset.h"
#include "common/formats/outline.h"
#include "common/pasted.h"
#include "common/text.h"
#include "common/utf8.h"
#include "workers/kit/excerpt.h"

#define LABEL_LIMIT 200

enum format {
    FORMAT_OTHER,
    FORMAT_TEXT,
    FORMAT_MARKDOWN,
    FORMAT_HTML,
};

static const struct {
    const char *type;
    enum format format;
} formats[] = {
    {"text/html", FORMAT_HTML},         {"application/xhtml+xml", FORMAT_HTML},
    {"text/plain", FORMAT_TEXT},        {"application/json", FORMAT_TEXT},
    {"text/markdown", FORMAT_MARKDOWN}, {"text/x-markdown", FORMAT_MARKDOWN},
};

static enum format guess_format(const struct buffer *body)
{
    const char *text = buffer_text(body);
    if (strlen(text) < body->length)
        return FORMAT_OTHER;
    text += utf8_bom_length(text, body->length);
    return text[strspn(text, " \t\r\n")] == '<' ? FORMAT_HTML : FORMAT_TEXT;
}

static enum format format_of(const char *type, const struct buffer *body)
{
    for (size_t i = 0; i < LENGTH(formats); i++) {
        if (strcasecmp(type, formats[i].type) == 0)
            return formats[i].format;
    }
    if (text_ends(type, "+json"))
        return FORMAT_TEXT;
    return *type ? FORMAT_OTHER : guess_format(body);
}

/* Where the last of these marks ends, in the second half of the longest passage; or 0. */
static size_t last_break(const char *text, const char *const *marks)
{
    for (size_t end = PASSAGE_LIMIT; end > PASSAGE_LIMIT / 2; end--) {
        for (const char *const *mark = marks; *mark; mark++) {
            if (text_starts(text + end - strlen(*mark), *mark))
                return end;
        }
    }
    return 0;
}

/* A long paragraph is parted after a sentence, else a word, else a character. */
static size_t passage_length(const char *text)
{
    static const char *const sentence_ends[] = {". ", "? ", "! ", "。", "？", "！", "। ", NULL};
    static const char *const word_ends[] = {" ", "，", "、", NULL};
    if (strnlen(text, PASSAGE_LIMIT + 1) <= PASSAGE_LIMIT)
        return strlen(text);
    size_t length = last_break(text, sentence_ends);
    if (!length)
        length = last_break(text, word_ends);
    return length ? length : utf8_valid_length(text, PASSAGE_LIMIT);
}

static void add_paragraph(struct page *page, const char *text, const char *heading)
{
    for (; *text && page->passages.count < PASSAGES_LIMIT; heading = NULL) {
        size_t length = passage_length(text);
        auto_free char *piece = copy_span(text, length);
        *array_add(&page->passages) = (struct passage){
            .text = text_trim(piece),
            .heading = heading ? excerpt_head(heading, LABEL_LIMIT) : NULL,
        };
        text += length;
    }
    page->cut |= *text != '\0';
}

/* A heading only labels the paragraph under it, as it names a subject but says nothing of it. One
 * with no paragraph is a passage itself. */
static void read_outline(const char *outline, struct page *page)
{
    auto_free char *heading = NULL;
    for (const char *line = outline; *line && !page->cut; line = pasted_next_line(line)) {
        auto_free char *text = copy_span(line + 1, strcspn(line + 1, "\n"));
        if (*line == BLOCK_TITLE && !page->title) {
            page->title = excerpt_head(text, LABEL_LIMIT);
        } else if (*line == BLOCK_HEADING && *pasted_next_line(line) == BLOCK_PARAGRAPH) {
            heading = take(text);
        } else {
            add_paragraph(page, text, heading);
            free_at(&heading);
        }
    }
}

int page_read(const struct buffer *body, const char *content_type, struct page *page,
              struct error *err)
{
    auto_free char *type = copy_span(content_type, strcspn(content_type, "; \t"));
    enum format format = format_of(type, body);
    if (format == FORMAT_OTHER) {
        auto_free char *shown = excerpt_head(*type ? type : "binary data", LABEL_LIMIT);
        return error_set(err, "%s is not HTML, plain text, Markdown or JSON", shown);
    }
    auto_free char *text = charset_decode(body, content_type, format == FORMAT_HTML);
    auto_buffer struct buffer outline = {0};
    if (format != FORMAT_HTML)
        outline_text(text, format == FORMAT_MARKDOWN, &outline);
    else if (outline_html(text, &outline, err) < 0)
        return -1;
    read_outline(buffer_text(&outline), page);
    return page->passages.count ? 0 : error_set(err, "it has no text");
}

void page_free(struct page *page)
{
    array_each (passage, &page->passages) {
        free_at(&passage->text);
        free_at(&passage->heading);
    }
    free_at(&page->passages.items);
    free_at(&page->title);
    *page = (struct page){0};
}
