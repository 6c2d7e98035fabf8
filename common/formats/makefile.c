#include "common/formats/makefile.h"

#include <string.h>

#include "common/buffer.h"

#define BLANK " \t\r"
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Joins the lines that a backslash continues, and moves past them. */
static char *take_line(const char **at)
{
    struct buffer line = {0};
    for (; **at && **at != '\n'; ++*at) {
        bool continued = text_starts(*at, "\\\n");
        buffer_add_byte(&line, (char)(continued ? ' ' : **at));
        *at += continued;
    }
    *at += **at != '\0';
    return buffer_take(&line);
}

static void add_words(const struct makefile *makefile, const char *text, size_t length,
                      struct strings *words)
{
    auto_free char *written = copy_span(text, length);
    auto_free char *expanded = variables_expand_make(&makefile->variables, written);
    for (const char *at = expanded; *(at += strspn(at, BLANK "|")); at += strcspn(at, BLANK "|"))
        strings_adopt(words, copy_span(at, strcspn(at, BLANK "|")));
}

/* The first of `signs` that is in no reference to a variable, or the end. */
static const char *find_sign(const char *at, const char *signs)
{
    for (size_t depth = 0; *at && (depth || !strchr(signs, *at)); at++) {
        depth += *at == '(' || *at == '{';
        depth -= depth && (*at == ')' || *at == '}');
    }
    return at;
}

static void assign(struct makefile *makefile, const char *line, const char *equals)
{
    auto_free char *name = copy_span(line, strcspn(line, BLANK ":+?!="));
    auto_free char *written = copy_span(equals + 1, strcspn(equals + 1, "#"));
    auto_free char *value = text_trim(written);
    const char *earlier = variables_get(&makefile->variables, name);
    const char kind = (char)(equals > line ? equals[-1] : '=');
    if (kind == '+' && earlier)
        replace_text(&value, format("%s %s", earlier, value));
    if (kind != '?' || !earlier)
        variables_set(&makefile->variables, name, value);
}

static void add_rule(struct makefile *makefile, const char *line, const char *colon)
{
    struct make_rule *rule = array_add(makefile);
    const char *rest = colon + strspn(colon, ":"), *end = find_sign(rest, ";#");
    add_words(makefile, line, (size_t)(colon - line), &rule->targets);
    add_words(makefile, rest, (size_t)(end - rest), &rule->prerequisites);
    if (*end == ';')
        strings_add(&rule->recipe, end + 1);
}

static void read_definition(struct makefile *makefile, const char *header, const char **at)
{
    auto_buffer struct buffer value = {0};
    header += strspn(header, BLANK);
    auto_free char *name = copy_span(header, strcspn(header, BLANK ":="));
    while (**at) {
        auto_free char *line = take_line(at);
        if (text_starts(line + strspn(line, BLANK), "endef"))
            break;
        buffer_format(&value, "%s\n", line + strspn(line, BLANK "@-+"));
    }
    variables_set(&makefile->variables, name, buffer_text(&value));
}

void makefile_read(struct makefile *makefile, const char *text, make_includer *include,
                   void *context)
{
    for (const char *at = text; *at;) {
        auto_free char *whole = take_line(&at);
        if (*whole == '\t' && makefile->count) {
            strings_add(&makefile->items[makefile->count - 1].recipe, whole + 1);
            continue;
        }
        const char *line = whole + strspn(whole, BLANK);
        if (text_starts(line, "export ") || text_starts(line, "override "))
            line = strchr(line, ' ') + 1;
        auto_free char *first = copy_span(line, strcspn(line, BLANK "("));
        const char *rest = line + strlen(first), *sign = find_sign(line, ":=#");
        auto_strings struct strings included = {0};
        if (text_among(first, LIST("include", "-include", "sinclude")))
            add_words(makefile, rest, strcspn(rest, "#"), &included);
        else if (text_is(first, "define"))
            read_definition(makefile, rest, &at);
        else if (sign[strspn(sign, ":")] == '=')
            assign(makefile, line, sign + strspn(sign, ":"));
        else if (*sign == ':')
            add_rule(makefile, line, sign);
        strings_each (pattern, &included)
            include(context, pattern);
    }
}

char *makefile_command(const struct makefile *makefile, const struct make_rule *rule,
                       const char *line)
{
    auto_buffer struct buffer text = {0};
    for (const char *at = line; *at; at++) {
        if (*at != '$' || !at[1] || !strchr("$@<^", at[1])) {
            buffer_add_byte(&text, *at);
            continue;
        }
        const struct strings *names = *++at == '@' ? &rule->targets : &rule->prerequisites;
        auto_free char *all = strings_join(names, " ");
        if (*at == '$')
            buffer_add_text(&text, "$$");
        else
            buffer_add(&text, all, *at == '^' ? strlen(all) : strcspn(all, " "));
    }
    auto_free char *command = variables_expand_make(&makefile->variables, buffer_text(&text));
    return copy_text(command + strspn(command, BLANK "@-+"));
}

void makefile_free(struct makefile *makefile)
{
    array_each (rule, makefile) {
        strings_free(&rule->targets);
        strings_free(&rule->prerequisites);
        strings_free(&rule->recipe);
    }
    free_at(&makefile->items);
    makefile->count = 0;
    variables_free(&makefile->variables);
}
