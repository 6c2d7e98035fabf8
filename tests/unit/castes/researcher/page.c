#include <string.h>

#include "castes/researcher/page.h"
#include "common/utf8.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(page);

/* The passages, each as "heading: text|"; or why there are none. */
static const char *read_bytes(const char *type, const char *bytes, size_t length)
{
    auto_buffer struct buffer body = {0};
    auto_buffer struct buffer passages = {0};
    cleanup(page_free) struct page page = {0};
    auto_error struct error err = {0};
    buffer_add(&body, bytes, length);
    if (page_read(&body, type, &page, &err) < 0)
        return scratch_text("%s", err.cause);
    array_each (passage, &page.passages) {
        cr_assert_leq(strlen(passage->text), PASSAGE_LIMIT);
        if (passage->heading)
            buffer_format(&passages, "%s: ", passage->heading);
        buffer_format(&passages, "%s|", passage->text);
    }
    return scratch_text("%s%s", buffer_text(&passages), page.cut ? "(cut)" : "");
}

static const char *read_as(const char *type, const char *text)
{
    return read_bytes(type, text, strlen(text));
}

static const char *repeated(const char *text, size_t count)
{
    auto_buffer struct buffer all = {0};
    while (count--)
        buffer_add_text(&all, text);
    return scratch_text("%s", buffer_text(&all));
}

Test(page, html_gives_its_blocks_with_their_headings)
{
    expect_text(read_as("Text/HTML",
                        "<title>T</title><h1>Alone</h1><h2>Head</h2><p>o<b>n</b>e\n &amp;"
                        "<p>two<br>lines<table><tr><td>a<td>b</table>end"),
                "Alone|Head: one &|two lines|a b|end|");
}

Test(page, html_leaves_out_what_a_reader_would_not_see)
{
    expect_text(read_as("text/html", "<style>x</style><p>a<script>'</p>x'</script>b<!-- x -->"
                                     "<template><p>x</template><noscript>x</noscript>"
                                     "<i hidden>x</i><svg><style>x</style></svg>c&#x202e;&#27;d"),
                "abcd|");
    expect_text(read_as("text/html", "<script>x</script>"), "it has no text");
}

Test(page, deep_nesting_is_read)
{
    expect_text(read_as("text/html", scratch_text("%sdeep", repeated("<div>", 3000))), "deep|");
}

Test(page, html_that_is_too_costly_is_given_up)
{
    /* Each of these paragraphs reopens every one of the unclosed elements. */
    const char *unclosed = sh_ok("seq -f '<b id=%%g>' 1000");
    expect_has(read_as("text/html", scratch_text("<p>%s%s", unclosed, repeated("<p>x", 50000))),
               "too tangled");
}

Test(page, text_is_parted_at_blank_lines)
{
    expect_text(read_as("text/plain", "# a\r\n<b>\r\n \r\nc"), "# a <b>|c|");
    expect_text(read_as("text/markdown", "a\n## Head\nb"), "a|Head: b|");
    expect_text(read_as("application/ld+json", "{\"a\": 1}"), "{\"a\": 1}|");
}

Test(page, a_missing_type_is_guessed_and_another_is_not_read)
{
    expect_text(read_as("", " <p>a"), "a|");
    expect_text(read_as("", "a <p>"), "a <p>|");
    expect_has(read_bytes("", "a\0b", 3), "binary data is not HTML");
    expect_has(read_as("application/pdf", "a"), "application/pdf is not HTML");
}

Test(page, the_charset_comes_from_the_mark_then_the_header_then_meta)
{
    expect_text(read_as("text/html; charset=koi8-r", UTF8_BOM "é"), "é|");
    expect_text(read_bytes("text/plain", "\xff\xfe\xe9\0\x00\xd8!\0", 8), "é\uFFFD!|");
    expect_text(read_as("text/html; Charset=\"ISO-8859-1\"", "<meta charset=koi8-r>\xe9\x80"),
                "é€|");
    expect_text(read_as("text/html; charset=unheard-of",
                        "<!-- <meta charset=koi8-r> --><META content='text/html; "
                        "charset=Shift_JIS' http-equiv=content-type>\x93\xfa\x96\x7b"),
                "日本|");
    expect_text(read_as("text/html", "<meta charset=utf-16>é"), "é|");
    expect_text(read_as("text/plain", "\xe9"), "é|");
    expect_text(read_as("text/plain; charset=utf-8", "\xe9!"), "\uFFFD!|");
}

Test(page, a_long_paragraph_is_parted_between_sentences_or_characters)
{
    expect_has(read_as("text/plain", repeated("One short sentence. ", 100)), "sentence.|One");
    expect_has(read_as("text/plain", repeated("蜂", 1000)), "蜂|蜂");
}

Test(page, too_many_passages_are_owned_up_to)
{
    expect_lacks(read_as("text/plain", repeated("a\n\n", PASSAGES_LIMIT)), "(cut)");
    expect_has(read_as("text/plain", repeated("a\n\n", PASSAGES_LIMIT + 1)), "(cut)");
}
