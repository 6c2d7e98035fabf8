/* The elements of an XML file, as Maven's are written. A section has the space before it. */
#include <string.h>

#include "common/formats/sections/readers.h"

#define SPACE " \t\r\n"

static const char *const identifiers[] = {"groupId", "artifactId", "version", "id", NULL};

/* These give NULL for what is not closed. */
static const char *after(const char *at, const char *closer)
{
    at = strstr(at, closer);
    return at ? at + strlen(closer) : NULL;
}

static const char *tag_end(const char *at)
{
    while (at && *(at += strcspn(at, "\"'>")) && *at != '>')
        at = after(at + 1, *at == '"' ? "\"" : "'");
    return at && *at ? at + 1 : NULL;
}

/* False if the name is not written plainly. */
static bool name_by_identifier(struct section *element, const char *text)
{
    array_each (child, element) {
        if (text_among(child->key, identifiers))
            child->stand_in = copy_span(text + child->start, child->end - child->start);
        if (!text_is(child->key, "artifactId") && !text_is(child->key, "id"))
            continue;
        const char *content = text + child->open;
        auto_free char *written = copy_span(content, strcspn(content, "<"));
        auto_free char *name = text_trim(written);
        if (strchr(name, '&') || text_starts(content + strlen(written), "<!"))
            return false;
        if (!text_is(element->key, "project"))
            replace_text(&element->key, format("%s:%s", element->key, name));
    }
    return true;
}

static const char *read_content(struct section *parent, const char *text, const char *at,
                                int depth);

static const char *read_element(struct section *parent, const char *text, const char *tag,
                                int depth)
{
    const char *start = tag, *at = tag_end(tag);
    if (!at || depth > SECTIONS_DEEPEST)
        return NULL;
    while (start > text && strchr(SPACE, start[-1]))
        start--;
    struct section *element = section_add(parent, copy_span(tag + 1, strcspn(tag + 1, "/>" SPACE)),
                                          (size_t)(start - text), (size_t)(at - text));
    if (at[-2] == '/') {
        /* Nothing can be put in it, so it is no version of one that has content. */
        replace_text(&element->key, format("%s/", element->key));
        return at;
    }
    if (!(at = read_content(element, text, at, depth + 1)) || !(at = tag_end(at)))
        return NULL;
    element->end = (size_t)(at - text);
    return name_by_identifier(element, text) ? at : NULL;
}

/* Gives the closing tag, or the end of the text. */
static const char *read_content(struct section *parent, const char *text, const char *at, int depth)
{
    while (at && *(at = strchrnul(at, '<')) && at[1] != '/') {
        if (text_starts(at, "<!--"))
            at = after(at + strlen("<!--"), "-->");
        else if (text_starts(at, "<![CDATA["))
            at = after(at, "]]>");
        else if (at[1] == '?')
            at = after(at, "?>");
        else if (at[1] == '!') /* entities could spell anything */
            at = NULL;
        else if ((at = read_element(parent, text, at, depth)))
            parent->close = (size_t)(at - text);
    }
    return at;
}

bool sections_read_xml(struct section *root, const char *text)
{
    const char *end = read_content(root, text, text, 0);
    return end && !*end;
}
