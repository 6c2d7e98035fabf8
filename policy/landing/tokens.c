#include "policy/landing/tokens.h"

#include <string.h>

#include "common/text.h"

/* The helpers take NULL and pass it on, so that a sequence needs one check, at its end. */

static const char *run_end(const char *text, const char *bytes)
{
    size_t length = text ? strspn(text, bytes) : 0;
    return length ? text + length : NULL;
}

static const char *after(const char *text, const char *literal)
{
    return text && text_starts(text, literal) ? text + strlen(literal) : NULL;
}

static const char *after_one_of(const char *text, const char *const *literals)
{
    while (*literals && !after(text, *literals))
        literals++;
    return *literals ? after(text, *literals) : NULL;
}

static const char *after_spaces(const char *text)
{
    return text ? text + strspn(text, " ") : NULL;
}

static const char *either(const char *first, const char *second)
{
    return first ? first : second;
}

/* One item or more, with a separator between each two. */
static const char *list_end(const char *text, token *item_end, const char *const *separators)
{
    const char *end = NULL;
    while (text && (text = item_end(text))) {
        end = text;
        text = after_spaces(
            either(after_one_of(after_spaces(end), separators), after_one_of(end, separators)));
    }
    return end;
}

const char *number_end(const char *text)
{
    return run_end(text, DIGITS);
}

const char *hex_end(const char *text)
{
    return run_end(text, DIGITS "abcdef");
}

const char *base64_end(const char *text)
{
    const char *end = run_end(text, ALPHANUMERIC "+/");
    return either(run_end(end, "="), end);
}

const char *timestamp_end(const char *text)
{
    return run_end(text, DIGITS "-T:.Z");
}

/* A pre-release or build label. It stops at an archive's extension, which would make npm read the
 * version as the name of a file. */
static const char *label_end(const char *text)
{
    const char *end = NULL;
    while ((text = run_end(text, ALPHANUMERIC "-"))) {
        end = text;
        text = after(end, ".");
        if (text && (strncasecmp(text, "tgz", 3) == 0 || strncasecmp(text, "tar", 3) == 0))
            break;
    }
    return end;
}

const char *semver_end(const char *text)
{
    const char *end = number_end(after(number_end(after(number_end(text), ".")), "."));
    end = either(label_end(after(end, "-")), end);
    return either(label_end(after(end, "+")), end);
}

/* "1", "1.2" or "1.x.x". */
static const char *partial_version_end(const char *text)
{
    static const char *const wildcards[] = {"*", "x", "X", NULL};
    const char *end = NULL;
    for (int parts = 0; parts < 3; parts++) {
        if (!(text = either(number_end(text), after_one_of(text, wildcards))))
            break;
        end = text;
        text = after(end, ".");
    }
    return end;
}

static const char *comparator_end(const char *text)
{
    static const char *const operators[] = {">=", "<=", ">", "<", "=", "^", "~", NULL};
    text = either(after_spaces(after_one_of(text, operators)), text);
    return either(semver_end(text), partial_version_end(text));
}

const char *npm_range_end(const char *text)
{
    return list_end(text, comparator_end, (const char *const[]){"||", " - ", " ", NULL});
}

const char *cargo_range_end(const char *text)
{
    return list_end(text, comparator_end, (const char *const[]){",", NULL});
}

/* Without a local label: pip would read "1.0+x.zip" as the name of a file. */
const char *python_version_end(const char *text)
{
    static const char *const stages[] = {".", "a", "b", "rc", ".post", ".dev", NULL};
    const char *end = number_end(text);
    for (const char *const *stage = stages; *stage; stage++) {
        for (const char *next; (next = number_end(after(end, *stage)));)
            end = next;
    }
    return end;
}

static const char *python_pattern_end(const char *text)
{
    const char *end = python_version_end(text);
    return either(after(end, ".*"), end);
}

static const char *python_specifier_end(const char *text)
{
    static const char *const operators[] = {"==", "~=", "!=", ">=", "<=", ">", "<", NULL};
    return python_pattern_end(after_spaces(after_one_of(text, operators)));
}

const char *python_specifiers_end(const char *text)
{
    return list_end(text, python_specifier_end, (const char *const[]){",", NULL});
}

static const char *poetry_constraint_end(const char *text)
{
    const char *version = either(after_one_of(text, (const char *const[]){"^", "~", NULL}), text);
    return either(either(python_specifier_end(text), python_pattern_end(version)),
                  after(text, "*"));
}

const char *poetry_range_end(const char *text)
{
    return list_end(text, poetry_constraint_end, (const char *const[]){",", "||", NULL});
}
