/* Every line opens with our own words or marks, so no fetched text can start a block. */
#include "castes/researcher/report.h"

struct writer {
    const struct markup *markup;
    struct buffer *out;
};

static void begin(const struct writer *writer, enum element element)
{
    buffer_add_text(writer->out, writer->markup->elements[element].open);
}

static void end(const struct writer *writer, enum element element)
{
    buffer_add_text(writer->out, writer->markup->elements[element].close);
}

PRINTF(2, 3) static void say(const struct writer *writer, const char *pattern, ...)
{
    auto_free char *text = FORMAT_ARGUMENTS(pattern);
    writer->markup->add_text(writer->out, text);
}

PRINTF(3, 4)
static void say_as(const struct writer *writer, enum element element, const char *pattern, ...)
{
    auto_free char *text = FORMAT_ARGUMENTS(pattern);
    begin(writer, element);
    (element == ELEMENT_CODE ? writer->markup->add_code : writer->markup->add_text)(writer->out,
                                                                                    text);
    end(writer, element);
}

static void write_quote(const struct writer *writer, const struct quote *quote)
{
    const struct source *source = quote->source;
    say_as(writer, ELEMENT_QUOTATION, "“%s”", quote->passage->text);
    begin(writer, ELEMENT_PARAGRAPH);
    say(writer, "Source %zu: ", source->number);
    say_as(writer, ELEMENT_CODE, "%s", source->final_url);
    if (quote->passage->heading)
        say(writer, ", under “%s”", quote->passage->heading);
    end(writer, ELEMENT_PARAGRAPH);
}

static void write_fact(const struct writer *writer, const char *name, const char *value)
{
    begin(writer, ELEMENT_ITEM);
    say(writer, "%s: ", name);
    say_as(writer, ELEMENT_CODE, "%s", value);
    end(writer, ELEMENT_ITEM);
}

static void write_source(const struct writer *writer, const struct source *source)
{
    begin(writer, ELEMENT_PARAGRAPH);
    say_as(writer, ELEMENT_STRONG, "Source %zu, %s:", source->number,
           source_outcome_names[source->outcome]);
    say(writer, " ");
    say_as(writer, ELEMENT_CODE, "%s", source->url.text);
    end(writer, ELEMENT_PARAGRAPH);

    begin(writer, ELEMENT_LIST);
    if (source->page.title)
        say_as(writer, ELEMENT_ITEM, "Title: %s", source->page.title);
    say_as(writer, ELEMENT_ITEM, "Detail: %s", source->detail);
    if (source->outcome == SOURCE_FETCHED) {
        if (!text_is(source->final_url, source->url.text))
            write_fact(writer, "Redirected to", source->final_url);
        say_as(writer, ELEMENT_ITEM, "Time: %s", source->fetched_at);
        write_fact(writer, "Body", source->body_path);
        write_fact(writer, "SHA-256", source->digest.hex);
    }
    end(writer, ELEMENT_LIST);
}

void report_write(const struct findings *findings, const struct markup *markup, struct buffer *out)
{
    const struct writer *writer = &(struct writer){.markup = markup, .out = out};
    begin(writer, ELEMENT_DOCUMENT);
    say_as(writer, ELEMENT_TITLE, "Research report");
    begin(writer, ELEMENT_PARAGRAPH);
    say_as(writer, ELEMENT_STRONG, "Question:");
    say(writer, " %s", findings->question);
    end(writer, ELEMENT_PARAGRAPH);
    say_as(writer, ELEMENT_PARAGRAPH, "The researcher %s.", findings->summary);

    if (findings->quotes->count) {
        say_as(writer, ELEMENT_HEADING, "Passages");
        say_as(writer, ELEMENT_PARAGRAPH,
               "Best match first, by the words that they share with the question. They are the "
               "sources' own claims, and nobody has checked them.");
    }
    array_each (quote, findings->quotes)
        write_quote(writer, quote);

    say_as(writer, ELEMENT_HEADING, "Sources");
    array_each (source, findings->sources)
        write_source(writer, source);
    end(writer, ELEMENT_DOCUMENT);
}
