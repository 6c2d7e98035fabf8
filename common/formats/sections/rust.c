/* The items of a Rust source. Each has its doc comment and its code as children, and the code of a
 * module, a trait or an impl has items again. */
#include <ctype.h>
#include <string.h>

#include "common/formats/sections/readers.h"

#define SPACE " \t\r\n"
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || (byte & 0x80);
}

static const char *block_comment_end(const char *at)
{
    size_t depth = 0;
    do {
        bool opens = text_starts(at, "/*"), closes = text_starts(at, "*/");
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
    } while (depth && *at);
    return at;
}

static const char *quoted_end(const char *at)
{
    const char quote = *at;
    for (at++; *at && *at != quote; at++)
        at += *at == '\\' && at[1];
    return at + (*at != '\0');
}

static const char *word_end(const char *start)
{
    const char *at = start;
    while (is_word_byte(*at))
        at++;
    size_t length = (size_t)(at - start), hashes = strspn(at, "#");
    bool raw = at[-1] == 'r' && (length == 1 || (length == 2 && strchr("bc", *start)));
    if (!raw || at[hashes] != '"')
        return at;
    for (at += hashes + 1; *at; at++) {
        if (*at == '"' && strspn(at + 1, "#") >= hashes)
            return at + 1 + hashes;
    }
    return at;
}

/* As opposed to a lifetime. */
static bool is_character(const char *at)
{
    const char *end = at + 1 + (at[1] != '\0');
    while ((*end & 0xc0) == 0x80)
        end++;
    return at[1] == '\\' || *end == '\'';
}

static bool is_comment(const char *at)
{
    return at[0] == '/' && (at[1] == '/' || at[1] == '*');
}

static const char *token_end(const char *at)
{
    if (is_comment(at))
        return at[1] == '/' ? strchrnul(at, '\n') : block_comment_end(at);
    if (*at == '"' || (*at == '\'' && is_character(at)))
        return quoted_end(at);
    return is_word_byte(*at) ? word_end(at) : at + (*at != '\0');
}

/* The end of a token, or of all that a bracket holds. */
static const char *group_end(const char *at)
{
    size_t depth = 0;
    do {
        depth += *at == '(' || *at == '[' || *at == '{';
        depth -= depth && (*at == ')' || *at == ']' || *at == '}');
        at = token_end(at);
    } while (depth && *at);
    return at;
}

static const char *skip_gap(const char *at)
{
    while (is_comment(at += strspn(at, SPACE)))
        at = token_end(at);
    return at;
}

/* Its tokens, with nothing between them. */
static char *squeeze(const char *at, const char *end)
{
    struct buffer text = {0};
    for (; (at = skip_gap(at)) < end; at = token_end(at))
        buffer_add(&text, at, (size_t)(token_end(at) - at));
    return buffer_take(&text);
}

static bool marks_test(const char *start, const char *end)
{
    auto_free char *attribute = squeeze(start, end);
    auto_free char *path = copy_span(attribute + 1, strcspn(attribute + 1, "(]="));
    const char *name = strrchr(path, ':') ? strrchr(path, ':') + 1 : path;
    if (text_is(name, "cfg"))
        return text_is(attribute, "[cfg(test)]") || text_is(attribute, "[cfg(doctest)]") ||
               (text_starts(attribute, "[cfg(all(") &&
                (strstr(attribute, "all(test,") || strstr(attribute, ",test,") ||
                 text_ends(attribute, ",test))]")));
    return text_ends(name, "_test") ||
           text_among(name, LIST("test", "rstest", "test_case", "quickcheck", "proptest", "bench"));
}

static bool is_doc(const char *at, const char *mark)
{
    return text_starts(at, mark) && !text_starts(at, "////");
}

/* Adds a run of doc comments, which is chosen if it has an example. Gives its end. */
static const char *read_doc(struct section *parent, const char *text, const char *start,
                            const char *mark)
{
    struct buffer examples = {0};
    const char *end = start;
    bool fenced = false;
    for (const char *line = start; is_doc(line, mark); line = end + strspn(end, " \t")) {
        const char *words = line + strlen(mark) + strspn(line + strlen(mark), " \t");
        bool fence = text_starts(words, "```") || text_starts(words, "~~~");
        end = strchr(line, '\n') + 1;
        if (fence || fenced)
            buffer_add(&examples, words, (size_t)(end - words));
        fenced ^= fence;
    }
    struct section *doc =
        section_add(parent, copy_text(mark), (size_t)(start - text), (size_t)(end - text));
    doc->leads = true;
    doc->chosen = examples.length > 0;
    doc->gist = buffer_take(&examples);
    /* A crate may refuse an item that has none. */
    doc->stand_in = doc->chosen ? format("%s Documented.\n", mark) : NULL;
    return end;
}

/* Reads the comments and attributes before an item, and gives the start of its code. */
static const char *read_preamble(struct section *item, const char *text, const char *at)
{
    for (;;) {
        at += strspn(at, SPACE);
        if (is_doc(at, "///")) {
            at = read_doc(item, text, at, "///");
        } else if (is_comment(at)) {
            at = token_end(at);
        } else if (*at == '#' && *skip_gap(at + 1) == '[') {
            const char *bracket = skip_gap(at + 1);
            at = group_end(bracket);
            item->chosen |= marks_test(bracket, at);
        } else {
            return at;
        }
    }
}

/* An item's code. It owns the texts. */
struct code {
    char *kind, *name;
    const char *brace; /* that opens its body, or NULL */
    const char *end;
};

static void code_free(struct code *code)
{
    free_at(&code->kind);
    free_at(&code->name);
}

static char *copy_token(const char *at)
{
    return copy_span(at, (size_t)(token_end(at) - at));
}

static struct code read_code(const char *at)
{
    struct code code = {0};
    bool constant = false;
    for (;; at = skip_gap(group_end(at))) {
        replace_text(&code.kind, copy_token(at));
        constant |= text_is(code.kind, "const");
        if (*at != '"' &&
            !text_among(code.kind, LIST("pub", "(", "const", "async", "unsafe", "extern")))
            break;
    }
    const char *rest = skip_gap(token_end(at));
    bool has_body =
        constant ? text_is(code.kind, "fn") : !text_among(code.kind, LIST("use", "static", "type"));
    const char *last = at;
    while (*last && *last != ';' && *last != '}' && !(has_body && *last == '{'))
        last = skip_gap(group_end(last));
    code.brace = *last == '{' ? last : NULL;
    code.end = *last == '}' ? last : group_end(last);
    if (text_among(code.kind, LIST("impl", "use")))
        code.name = squeeze(rest, last);
    else
        code.name = copy_token(*rest == '!' ? skip_gap(rest + 1) : rest);
    return code;
}

/* Tests that no attribute marks, and macros that would take the place of the tests' own. */
static bool serves_tests(const struct code *code, const char *start)
{
    if (text_is(code->kind, "macro_rules") &&
        text_among(code->name, LIST("assert", "assert_eq", "assert_ne", "panic")))
        return true;
    bool is_macro = *skip_gap(token_end(start)) == '!';
    return (is_macro || (text_is(code->kind, "mod") && text_starts(code->name, "test"))) &&
           span_has(start, code->end, "#[test]");
}

static void read_items(struct section *parent, const char *text, int depth);

static const char *read_item(struct section *parent, const char *text, const char *start, int depth)
{
    struct section *item = section_add(parent, NULL, (size_t)(start - text), 0);
    item->open = item->start + strspn(start, SPACE);
    const char *first = read_preamble(item, text, start);
    cleanup(code_free) struct code code = read_code(first);
    item->key = format("%s %s", code.kind, code.name);
    item->close = item->end = (size_t)(code.end - text);
    item->chosen |= serves_tests(&code, first);
    struct section *body = section_add(item, copy_text(""), (size_t)(first - text), item->end);
    /* An example of an item that is gone then fails, and does not just vanish. */
    body->stand_in = format("fn %s() {}", is_word_byte(*code.name) ? code.name : "gone");
    if (code.brace && !item->chosen && depth < SECTIONS_DEEPEST &&
        text_among(code.kind, LIST("mod", "impl", "trait"))) {
        body->open = (size_t)(code.brace + 1 - text);
        read_items(body, text, depth + 1);
        item->chosen = body->chosen;
    }
    return code.end;
}

/* Reads from where the parent opens, up to a closing brace. */
static void read_items(struct section *parent, const char *text, int depth)
{
    const char *at = text + parent->open, *limit = text + parent->end;
    for (const char *next; (next = at + strspn(at, SPACE)) < limit && *next != '}';) {
        if (is_doc(next, "//!")) {
            at = read_doc(parent, text, next, "//!");
        } else if (is_comment(next) && (!is_doc(next, "///") || strchr("}", *skip_gap(next)))) {
            at = token_end(next);
        } else if (text_starts(next, "#!")) {
            at = group_end(next + 2);
            parent->chosen |= next[2] == '[' && marks_test(next + 2, at);
        } else {
            at = read_item(parent, text, at, depth);
        }
    }
    parent->close = (size_t)(at - text);
}

/* Brackets that do not match can make a section run past its parent. */
static bool is_nested(const struct section *section)
{
    size_t at = section->open;
    array_each (child, section) {
        if (child->start < at || !is_nested(child))
            return false;
        at = child->end;
    }
    return section->start <= section->open && at <= section->close &&
           section->close <= section->end;
}

bool sections_read_rust(struct section *root, const char *text)
{
    read_items(root, text, 0);
    return text_is_blank(text + root->close) && is_nested(root);
}
