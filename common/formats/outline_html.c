/* The text that a browser would show of an HTML page.
 *
 * Crafted nesting costs Gumbo quadratic time and memory, and it asserts on some input. So it runs
 * in a child process with limits, where a hostile page can spoil only itself. */
#include "common/formats/outline.h"

#include <errno.h>
#include <gumbo.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/file.h"
#include "common/process.h"

#define PARSER_SECONDS 5
#define PARSER_MEMORY (512 * MIB)

enum role {
    ROLE_INLINE,
    ROLE_UNSEEN,
    ROLE_SPACED,
    ROLE_BLOCK,
    ROLE_HEADING,
    ROLE_TITLE,
};

static const struct {
    enum role role;
    const char *tags;
} roles[] = {
    {ROLE_UNSEEN, "script style template noscript noembed noframes iframe svg select datalist nav"},
    {ROLE_SPACED, "br td th img button"},
    {ROLE_BLOCK, "address article aside blockquote body caption center dd details div dl fieldset "
                 "figcaption figure footer form header hr legend li main ol p pre section summary "
                 "table textarea tr ul"},
    {ROLE_HEADING, "h1 h2 h3 h4 h5 h6 dt"},
    {ROLE_TITLE, "title"},
};

struct walk {
    enum role roles[GUMBO_TAG_LAST];
    struct buffer block;
    struct buffer outline;
};

static void index_roles(struct walk *walk)
{
    for (size_t i = 0; i < LENGTH(roles); i++) {
        auto_strings struct strings tags = {0};
        strings_split(&tags, roles[i].tags, ' ');
        strings_each (tag, &tags)
            walk->roles[gumbo_tag_enum(tag)] = roles[i].role;
    }
}

static enum role role_of(const struct walk *walk, const GumboNode *node)
{
    if (node->type != GUMBO_NODE_ELEMENT ||
        gumbo_get_attribute(&node->v.element.attributes, "hidden"))
        return ROLE_UNSEEN;
    return walk->roles[node->v.element.tag];
}

/* At either end of an element. `kind` is that of the block which may end there. */
static void mark_edge(struct walk *walk, enum role role, enum block_kind kind)
{
    if (role == ROLE_SPACED)
        buffer_add_byte(&walk->block, ' ');
    else if (role != ROLE_INLINE && role != ROLE_UNSEEN)
        outline_add(&walk->outline, kind, &walk->block);
}

/* Gives the node's first child, or NULL if there is nothing to visit inside. */
static const GumboNode *enter(struct walk *walk, const GumboNode *node)
{
    if (node->type == GUMBO_NODE_TEXT || node->type == GUMBO_NODE_WHITESPACE)
        buffer_add_text(&walk->block, node->v.text.text);
    enum role role = role_of(walk, node);
    mark_edge(walk, role, BLOCK_PARAGRAPH);
    if (role == ROLE_UNSEEN || !node->v.element.children.length)
        return NULL;
    return node->v.element.children.data[0];
}

/* Leaves the node and each ancestor that it ends. Gives the next to enter, or NULL. */
static const GumboNode *leave(struct walk *walk, const GumboNode *node)
{
    for (;; node = node->parent) {
        enum role role = role_of(walk, node);
        mark_edge(walk, role,
                  role == ROLE_TITLE     ? BLOCK_TITLE
                  : role == ROLE_HEADING ? BLOCK_HEADING
                                         : BLOCK_PARAGRAPH);
        if (node->parent->type == GUMBO_NODE_DOCUMENT)
            return NULL;
        const GumboVector *siblings = &node->parent->v.element.children;
        if (node->index_within_parent + 1 < siblings->length)
            return siblings->data[node->index_within_parent + 1];
    }
}

static void *metered_allocate(void *context, size_t size)
{
    size_t *used = context;
    void *memory = must(malloc(size));
    *used += malloc_usable_size(memory);
    if (*used > PARSER_MEMORY)
        _exit(EXIT_FAILURE);
    return memory;
}

static void metered_free(void *context, void *memory)
{
    size_t *used = context;
    *used -= malloc_usable_size(memory);
    free(memory);
}

/* Frees nothing, as the process ends next, and Gumbo would recurse as deep as the page nests. */
static int parse_in_child(const char *html, int out)
{
    if (setrlimit(RLIMIT_CPU, &(struct rlimit){PARSER_SECONDS, PARSER_SECONDS}) < 0 &&
        errno != EPERM) /* the limit is lower already */
        return EXIT_FAILURE;
    size_t used = 0;
    GumboOptions options = kGumboDefaultOptions;
    options.allocator = metered_allocate;
    options.deallocator = metered_free;
    options.userdata = &used;
    options.max_errors = 0;
    const GumboNode *node = gumbo_parse_with_options(&options, html, strlen(html))->root;

    struct walk walk = {0};
    index_roles(&walk);
    while (node) {
        const GumboNode *child = enter(&walk, node);
        node = child ? child : leave(&walk, node);
    }
    outline_add(&walk.outline, BLOCK_PARAGRAPH, &walk.block);
    return write_all(out, buffer_text(&walk.outline), walk.outline.length) < 0 ? EXIT_FAILURE : 0;
}

int outline_html(const char *html, struct buffer *outline, struct error *err)
{
    auto_close int fd = memory_file("", 0);
    pid_t child = fd < 0 ? -1 : fork();
    if (child < 0)
        return error_errno(err, "cannot start the HTML parser");
    if (child == 0)
        _exit(parse_in_child(html, fd));
    if (process_wait(child) != 0)
        return error_set(err, "its HTML is too tangled to parse in %d s and %zu MiB",
                         PARSER_SECONDS, PARSER_MEMORY / MIB);
    if (lseek(fd, 0, SEEK_SET) < 0 || read_all(fd, PARSER_MEMORY, outline) < 0)
        return error_errno(err, "cannot read from the HTML parser");
    return 0;
}
