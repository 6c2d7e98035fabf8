/* The report in HTML. It has no links, and its policy lets it load and run nothing, should some
 * text ever get past the escaping. */
#include "castes/researcher/report.h"

static const char head[] =
    "<!DOCTYPE html>\n"
    "<html lang=\"en\">\n"
    "<head>\n"
    "<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
    "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<title>Research report</title>\n"
    "<style>\n"
    ":root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif; }\n"
    "body { max-width: 46rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }\n"
    "blockquote { margin: 1.5rem 0 0; padding: 0 1rem; border-inline-start: 4px solid #8888; }\n"
    "blockquote + p { margin: 0.25rem 1.25rem; font-size: 0.875rem; opacity: 0.8; }\n"
    "p + ul { margin-top: -0.75rem; }\n"
    "</style>\n"
    "</head>\n"
    "<body>\n";

static void add_text(struct buffer *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '<')
            buffer_add_text(out, "&lt;");
        else if (*text == '>')
            buffer_add_text(out, "&gt;");
        else if (*text == '&')
            buffer_add_text(out, "&amp;");
        else if (*text == '"')
            buffer_add_text(out, "&quot;");
        else
            buffer_add_byte(out, *text);
    }
}

const struct markup html_markup = {
    .elements =
        {
            [ELEMENT_DOCUMENT] = {head, "</body>\n</html>\n"},
            [ELEMENT_TITLE] = {"<h1>", "</h1>\n"},
            [ELEMENT_HEADING] = {"<h2>", "</h2>\n"},
            [ELEMENT_PARAGRAPH] = {"<p>", "</p>\n"},
            [ELEMENT_QUOTATION] = {"<blockquote dir=\"auto\">", "</blockquote>\n"},
            [ELEMENT_LIST] = {"<ul>\n", "</ul>\n"},
            [ELEMENT_ITEM] = {"<li>", "</li>\n"},
            [ELEMENT_STRONG] = {"<strong>", "</strong>"},
            [ELEMENT_CODE] = {"<code>", "</code>"},
        },
    .add_text = add_text,
    .add_code = add_text,
};
