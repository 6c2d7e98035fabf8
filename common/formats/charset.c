#include "common/formats/charset.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"
#include "common/utf8.h"

#define META_WINDOW (16 * KIB)
#define LEGACY_DEFAULT "CP1252"

static const struct {
    const char *bytes;
    const char *encoding;
} byte_order_marks[] = {{UTF8_BOM, "UTF-8"}, {"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"}};

/* On the web these labels mean a larger encoding than the one that they name. */
static const char *const aliases[][2] = {
    {"iso-8859-1", LEGACY_DEFAULT},
    {"latin1", LEGACY_DEFAULT},
    {"us-ascii", LEGACY_DEFAULT},
    {"ascii", LEGACY_DEFAULT},
    {"iso-8859-9", "CP1254"},
    {"tis-620", "CP874"},
    {"gb2312", "GB18030"},
    {"gbk", "GB18030"},
    {"shift_jis", "CP932"},
    {"x-sjis", "CP932"},
    {"euc-kr", "CP949"},
    {"ks_c_5601-1987", "CP949"},
    {"utf-16", "UTF-16LE"},
};

/* The value of "charset=" in a header or a tag, or NULL. */
static char *label_in(const char *text)
{
    const char *at = strcasestr(text, "charset");
    if (!at)
        return NULL;
    at += strlen("charset");
    at += strspn(at, " \t\r\n=\"'");
    size_t length = 0;
    while (at[length] && (isalnum((unsigned char)at[length]) || strchr("-_", at[length])))
        length++;
    return length ? copy_span(at, length) : NULL;
}

static char *label_in_meta(const struct buffer *body)
{
    auto_free char *head = copy_span(buffer_text(body), META_WINDOW);
    for (const char *at = head; at && (at = strchr(at, '<'));) {
        if (text_starts(at, "<!--")) {
            at = strstr(at, "-->");
            continue;
        }
        auto_free char *tag = copy_span(at, strcspn(at, ">"));
        auto_free char *label = strncasecmp(tag, "<meta", strlen("<meta")) ? NULL : label_in(tag);
        /* A tag that could be read as ASCII is not in UTF-16, whatever it says. */
        if (label && strncasecmp(label, "utf-16", strlen("utf-16")) != 0)
            return take(label);
        at += strlen(tag);
    }
    return NULL;
}

static const char *encoding_for(const char *label)
{
    for (size_t i = 0; i < LENGTH(aliases); i++) {
        if (strcasecmp(label, aliases[i][0]) == 0)
            return aliases[i][1];
    }
    return label;
}

/* NULL if there is no label, or it is unknown. */
static char *convert(const char *bytes, size_t length, const char *label)
{
    if (!label)
        return NULL;
    iconv_t converter = iconv_open("UTF-8", encoding_for(label));
    if ((intptr_t)converter == -1)
        return NULL;
    size_t unit = strncasecmp(label, "utf-16", strlen("utf-16")) == 0 ? 2 : 1;
    auto_buffer struct buffer text = {0};
    for (char *in = (char *)bytes; length;) {
        size_t room = 64 * KIB;
        char *out = buffer_reserve(&text, room);
        bool stuck = iconv(converter, &in, &length, &out, &room) == (size_t)-1 && errno != E2BIG;
        buffer_resize(&text, (size_t)(out - text.data));
        if (stuck) {
            size_t skipped = unit < length ? unit : length;
            buffer_add_text(&text, UTF8_REPLACEMENT);
            in += skipped;
            length -= skipped;
        }
    }
    iconv_close(converter);
    return utf8_repair(buffer_text(&text), text.length);
}

static char *convert_marked(const char *bytes, size_t length)
{
    for (size_t i = 0; i < LENGTH(byte_order_marks); i++) {
        size_t size = strlen(byte_order_marks[i].bytes);
        if (text_starts(bytes, byte_order_marks[i].bytes))
            return convert(bytes + size, length - size, byte_order_marks[i].encoding);
    }
    return NULL;
}

char *charset_decode(const struct buffer *body, const char *content_type, bool is_html)
{
    const char *bytes = buffer_text(body);
    auto_free char *in_header = label_in(content_type);
    auto_free char *in_meta = is_html ? label_in_meta(body) : NULL;
    const char *guess =
        utf8_valid_length(bytes, body->length) < body->length ? LEGACY_DEFAULT : NULL;
    const char *labels[] = {in_header, in_meta, guess};

    char *text = convert_marked(bytes, body->length);
    for (size_t i = 0; !text && i < LENGTH(labels); i++)
        text = convert(bytes, body->length, labels[i]);
    return text ? text : utf8_repair(bytes, body->length);
}
