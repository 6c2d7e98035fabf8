#include "common/formats/git/encoding.h"

#include <iconv.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

#define MOST_GROWTH 4
#define LONGEST_BOM 4

/* The forms of Unicode that git has rules for. */
static const struct form {
    const char *name; /* after "UTF" or "UTF-" */
    size_t unit;      /* the size of a byte-order mark */
    bool bom_required;
    bool bom_forbidden;
    /* For names that are git's own: what iconv calls them, and the mark to write first. */
    const char *read_as;
    const char *write_as;
    const char *bom;
} forms[] = {
    {"16", 2, .bom_required = true},
    {"16LE", 2, .bom_forbidden = true},
    {"16BE", 2, .bom_forbidden = true},
    {"32", 4, .bom_required = true},
    {"32LE", 4, .bom_forbidden = true},
    {"32BE", 4, .bom_forbidden = true},
    {"16LE-BOM", 2, .read_as = "UTF-16", .write_as = "UTF-16LE", .bom = "\xff\xfe"},
    {"16BE-BOM", 2, .write_as = "UTF-16BE", .bom = "\xfe\xff"}, /* git cannot read it back */
};

static bool is_utf(const char *encoding, const char *name)
{
    return strncasecmp(encoding, "UTF", 3) == 0 &&
           strcasecmp(encoding + 3 + (encoding[3] == '-'), name) == 0;
}

bool encoding_is_utf8(const char *encoding)
{
    return is_utf(encoding, "8");
}

/* An encoding with no rules has a zeroed form. */
static struct form form_of(const char *encoding)
{
    for (size_t i = 0; i < LENGTH(forms); i++) {
        if (is_utf(encoding, forms[i].name))
            return forms[i];
    }
    return (struct form){0};
}

static bool has_bom(const struct buffer *content, size_t unit)
{
    static const char little[] = "\xff\xfe\0\0", big[] = "\0\0\xfe\xff";
    return content->length >= unit && (memcmp(content->data, little, unit) == 0 ||
                                       memcmp(content->data, big + LONGEST_BOM - unit, unit) == 0);
}

/* Git knows this spelling, and iconv does not. */
static const char *iconv_name(const char *encoding)
{
    return strcasecmp(encoding, "latin-1") == 0 ? "ISO-8859-1" : encoding;
}

/* Appends to `out`. Like git, it does not return a stateful encoding to its initial state. */
static bool recode(const char *from, const char *to, const struct buffer *in, struct buffer *out)
{
    iconv_t converter = iconv_open(iconv_name(to), iconv_name(from));
    if ((intptr_t)converter == -1)
        return false;
    size_t unread = in->length, room = MOST_GROWTH * in->length + LONGEST_BOM;
    /* Some of glibc's converters have overrun a full buffer by a few bytes (CVE-2024-2961). */
    char *source = in->data, *target = buffer_reserve(out, room + 16);
    bool converted = iconv(converter, &source, &unread, &target, &room) != (size_t)-1;
    iconv_close(converter);
    buffer_resize(out, (size_t)(target - out->data));
    return converted;
}

static bool survives_round_trip(const char *encoding, const struct buffer *original,
                                const struct buffer *decoded)
{
    auto_buffer struct buffer again = {0};
    return recode("UTF-8", encoding, decoded, &again) && again.length == original->length &&
           memcmp(again.data, original->data, again.length) == 0;
}

static void replace_content(struct buffer *content, struct buffer *with)
{
    buffer_free(content);
    *content = *with;
    *with = (struct buffer){0};
}

int encoding_decode(const char *encoding, struct buffer *content, struct error *err)
{
    if (!*encoding)
        return error_set(err, "the working-tree-encoding attribute names no encoding");
    if (content->length == 0)
        return 0;
    struct form form = form_of(encoding);
    if (form.bom_required && !has_bom(content, form.unit))
        return error_set(err, "working-tree-encoding=%s needs a byte-order mark", encoding);
    if (form.bom_forbidden && has_bom(content, form.unit))
        return error_set(err, "working-tree-encoding=%s allows no byte-order mark", encoding);

    auto_buffer struct buffer decoded = {0};
    if (!recode(form.read_as ? form.read_as : encoding, "UTF-8", content, &decoded))
        return error_set(err, "cannot convert from working-tree-encoding=%s to UTF-8", encoding);
    /* The default of core.checkRoundtripEncoding. */
    if (strcasecmp(encoding, "SHIFT-JIS") == 0 && !survives_round_trip(encoding, content, &decoded))
        return error_set(err, "converting from %s to UTF-8 and back changes the file", encoding);
    replace_content(content, &decoded);
    return 0;
}

void encoding_encode(const char *encoding, struct buffer *content)
{
    if (!*encoding || content->length == 0)
        return;
    struct form form = form_of(encoding);
    auto_buffer struct buffer encoded = {0};
    if (form.bom)
        buffer_add_text(&encoded, form.bom);
    if (recode("UTF-8", form.write_as ? form.write_as : encoding, content, &encoded))
        replace_content(content, &encoded);
}
