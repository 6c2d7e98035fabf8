#include "castes/researcher/inquiry.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(inquiry);

/* "question | url url", or the error. */
static const char *reading_of(const char *instructions)
{
    cleanup(inquiry_free) struct inquiry inquiry = {0};
    auto_error struct error err = {0};
    if (inquiry_parse(instructions, &inquiry, &err) < 0) {
        cr_assert(err.usage && err.fix);
        return scratch_text("%s", err.cause);
    }
    const char *reading = scratch_text("%s |", inquiry.question);
    array_each (url, &inquiry.urls)
        reading = scratch_text("%s %s", reading, url->text);
    return reading;
}

static const char *sources_in(const char *list)
{
    return reading_of(scratch_text("Question: Q\nSources: %s", list));
}

Test(inquiry, finds_the_markers_however_they_are_typed)
{
    const char *forms[] = {
        "Question: Why so?\nSources: a.test b.test",
        "\uFEFF  QUESTION :\u00a0Why\r\n so? \r\n\r\nsources:\r\na.test\r\nb.test\r\n",
        "Question: Why so? Sources: a.test b.test",
        "Sources: a.test b.test Question: Why so?",
        "**Question:** Why so? **Sources**: a.test b.test",
        "Please look.\nSource: a.test\nSource: b.test\nQuestion:\nWhy so?",
        "```\nQuestion: Why so?\nSources: a.test\nSources: b.test\n```",
    };
    for (size_t i = 0; i < LENGTH(forms); i++)
        expect_text(reading_of(forms[i]), "Why so? | https://a.test/ https://b.test/");
}

Test(inquiry, a_question_may_mention_sources)
{
    expect_text(reading_of("Question: Which sources: A or B?\nSources: a.test"),
                "Which sources: A or B? | https://a.test/");
}

Test(inquiry, reads_a_list_however_it_is_typed)
{
    const char *lists[] = {
        "a.test,b.test/x",
        "https://a.test/,https://b.test/x",
        "a.test; and b.test/x.",
        "\n- a.test\n* b.test/x",
        "\n1. a.test\n2) b.test/x",
        "\n• “a.test”\n• `b.test/x`",
        "<https://a.test>, (b.test/x)",
        "[The A, really](https://a.test \"title\"), [b](<https://b.test/x>)",
        "A.Test. HTTPS://a.test:443/#top b.test/y/../x a.test",
    };
    for (size_t i = 0; i < LENGTH(lists); i++)
        expect_text(sources_in(lists[i]), "Q | https://a.test/ https://b.test/x");
}

Test(inquiry, keeps_punctuation_that_belongs_to_a_url)
{
    expect_text(sources_in("[C](http://a.test/C_(language)) a.test/x?y=1,2 <a.test/Inc.>"),
                "Q | http://a.test/C_(language) https://a.test/x?y=1,2 https://a.test/Inc.");
}

Test(inquiry, spells_a_url_in_safe_ascii)
{
    expect_text(
        sources_in("bücher.test/é`<b [::1]:8080 http://me:se,cret@a.test:81"),
        "Q | https://xn--bcher-kva.test/%C3%A9%60%3Cb https://[::1]:8080/ http://a.test:81/");
}

Test(inquiry, names_the_line_of_an_unusable_source)
{
    expect_text(sources_in("a.test\nfile:///a"),
                "line 3 of the instructions: \"file:///a\" is not an http or https URL");
    expect_has(reading_of("Question: Q Sources: the a.test"),
               "line 1 of the instructions: \"the\"");
    expect_has(sources_in("http://a.test:99999"), "not a valid URL");
    expect_has(sources_in("http://a..test"), "no valid host");
    expect_has(sources_in(scratch_text("a.test/%09000d", 0)), "too long");
    expect_has(sources_in("ftp://me:secret@a.test"), "\"...@a.test\" is not");
}

Test(inquiry, says_what_is_missing_or_too_much)
{
    expect_has(reading_of("Sources: a.test"), "no \"Question:\"");
    expect_has(reading_of("Question: Q a.test"), "no \"Sources:\"");
    expect_has(reading_of("Question: Sources: a.test"), "nothing follows Question:");
    expect_has(sources_in("\n-\n"), "nothing follows Sources:");
    expect_has(sources_in("a.test\nQuestion: R"), "line 3 of the instructions is a second");
    expect_has(reading_of(scratch_text("Question: %05000d\nSources: a.test", 0)), "over 4 KiB");
    expect_has(sources_in(scratch_text("%070000d", 0)), "over 64 KiB");
    expect_has(sources_in(sh_ok("seq -f a.test/%%g 32")), "https://a.test/32");
    expect_has(sources_in(sh_ok("seq -f a.test/%%g 33")), "more than 32 sources");
}
