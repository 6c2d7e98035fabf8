#include "castes/markdown.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool could_act(const char *text, const char *at)
{
    switch (*at) {
    case '_': /* it is plain inside a word */
        return at == text || !isalnum((unsigned char)at[-1]) || !isalnum((unsigned char)at[1]);
    case '(':
        return at > text && at[-1] == ']';
    /* Many renderers make links of bare addresses. */
    case ':':
        return at[1] == '/';
    case '.':
        return at - text >= 3 && strncasecmp(at - 3, "www", 3) == 0;
    default:
        return strchr("\\*[]~|${", *at);
    }
}

void markdown_add_text(struct buffer *out, const char *text)
{
    for (const char *at = text; *at; at++) {
        if (*at == '@') {
            /* GitHub links e-mail addresses and user names in spite of any escape. */
            int length = (int)strspn(at, "@");
            buffer_format(out, "`%.*s`", length, at);
            at += length - 1;
        } else if (*at == '`') {
            buffer_add_text(out, "&#96;");
        } else if (strchr("<>&", *at)) {
            buffer_add_text(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
        } else {
            if (could_act(text, at))
                buffer_add_byte(out, '\\');
            buffer_add_byte(out, *at);
        }
    }
}
