#include "policy/harness/references.h"

#include <string.h>

#include "common/path.h"

#define QUOTES "\"'`"
#define WORD_GAPS QUOTES " \t\r()[],;=:|&<>"
#define IMPORT_GAPS " \t\r\n,()\\"
#define LONGEST_WORD 1024
/* Stands for the ending that an import leaves out. */
#define ANY_ENDING ".*"

/* clang-format off */
static const char *const code_names[] = {
    "*.py", "*.[jt]s", "*.[jt]sx", "*.[cm][jt]s", "*.vue", "*.svelte", "*.rb", "*.php", "*.p[lm]",
    "*.lua", "*.sh", "*.bash", "*.bats", "*.[ch]", "*.cc", "*.hh", "*.[ch]pp", "*.go", "*.rs", "*.zig",
    "*.java", "*.kt", "*.scala", "*.groovy", "*.cs", "*.swift", "*.ex", "*.exs", "*.erl", "*.hs",
    "*.ml", "*.dart",
    NULL,
};

/* On a line with one of these, a plain word may be a step of a path. */
static const char *const path_makers[] = {
    "join(", "Join(", "resolve(", "open(", "path*", "Path*", "glob*", "listdir", "readdir*",
    "ReadDir", "walk*", "require*", "go:embed", "/ ",
    NULL,
};
/* clang-format on */

bool is_code(const char *path)
{
    return name_among(path_name(path), code_names);
}

static char *without_ending(const char *path)
{
    return is_code(path) ? copy_span(path, (size_t)(strrchr(path, '.') - path)) : copy_text(path);
}

/* Each run of steps that are spelled out, as "data" and "a.json" in "../data/$kind/a.json". */
static void add_runs(const char *word, bool may_be_module, struct strings *references)
{
    for (const char *start = word, *step = word;;) {
        size_t length = strcspn(step, "/");
        bool spelled = strspn(step, ".") < length && strcspn(step, "/${}*%@~") == length;
        const char *end = spelled ? step + length : step - (step > start);
        if ((!spelled || !step[length]) && end > start)
            strings_adopt(references, copy_span(start, (size_t)(end - start)));
        if (!step[length]) {
            if (spelled && may_be_module)
                strings_adopt(references, format("%s" ANY_ENDING, start));
            return;
        }
        step += length + 1;
        start = spelled ? start : step;
    }
}

static void add_word(const char *from, const char *word, struct strings *references)
{
    bool relative = text_starts(word, "./") || text_starts(word, "../") || text_is(word, "..");
    add_runs(word, !relative && (strchr(word, '/') || text_ends(from, ".rb")), references);
    if (!relative)
        return;
    auto_free char *folder = path_parent(from);
    auto_free char *path = files_join(folder, word);
    auto_free char *module = path ? without_ending(path) : NULL;
    if (module)
        strings_adopt(references, format("/%s" ANY_ENDING, module));
}

static void add_line(const char *from, bool needs_quotes, const char *line,
                     struct strings *references)
{
    line += strspn(line, " \t");
    if (text_starts(line, "//go:embed"))
        needs_quotes = false;
    else if ((*line == '#' && !text_starts(line, "#include")) || text_starts(line, "//") ||
             text_starts(line, "/*") || text_starts(line, "* "))
        return;
    const char *at = needs_quotes ? line + strcspn(line, QUOTES) : line;
    bool makes_path = *at && text_mentions(line, path_makers);
    for (; *(at += strspn(at, WORD_GAPS)); at += strcspn(at, WORD_GAPS)) {
        auto_free char *word = copy_span(at, strcspn(at, WORD_GAPS));
        bool is_quoted = at > line && strchr(QUOTES, at[-1]);
        if (strlen(word) <= LONGEST_WORD &&
            (strpbrk(word, "./") || (makes_path && (is_quoted || !needs_quotes))))
            add_word(from, word, references);
    }
}

static void add_python_module(const char *from, const char *module, struct strings *references)
{
    size_t dots = strspn(module, ".");
    if (strlen(module) > LONGEST_WORD)
        return;
    auto_free char *folder = copy_text(dots ? from : "");
    auto_free char *steps = copy_text(module + dots);
    for (char *dot = steps; (dot = strchr(dot, '.'));)
        *dot = '/';
    for (size_t i = 0; i < dots; i++)
        replace_text(&folder, path_parent(folder));
    auto_free char *path = *steps ? path_join(folder, steps) : copy_text(folder);
    strings_adopt(references, format("%s%s.py", dots ? "/" : "", path));
    strings_adopt(references, format("%s%s/__init__.py", dots ? "/" : "", path));
}

/* In "from a import b", b may be a module too. */
static void add_python_import(const char *from, const char *statement, struct strings *references)
{
    auto_free char *package = NULL;
    auto_free char *previous = NULL;
    for (const char *at = statement; *(at += strspn(at, IMPORT_GAPS));
         at += strcspn(at, *at == '#' ? "\n" : IMPORT_GAPS)) {
        auto_free char *word = copy_span(at, strcspn(at, IMPORT_GAPS));
        if (strlen(word) > LONGEST_WORD)
            return;
        if (*at != '#' && !text_among(word, LIST("from", "import", "as")) &&
            !text_is(previous, "as")) {
            auto_free char *module = format("%s%s", package ? package : "", word);
            add_python_module(from, module, references);
            if (!package && text_is(previous, "from"))
                package = format("%s%s", word, text_ends(word, ".") ? "" : ".");
        }
        replace_text(&previous, take(word));
    }
}

static void add_python_imports(const char *from, const char *text, struct strings *references)
{
    for (const char *at = text, *end; *(at += strspn(at, " \t\r\n;")); at = end) {
        end = at + strcspn(at, "\n;");
        if (!text_starts(at, "import ") && !text_starts(at, "from "))
            continue;
        if (at[strcspn(at, "(#\n;")] == '(')
            end = strchrnul(at, ')');
        auto_free char *statement = copy_span(at, (size_t)(end - at));
        add_python_import(from, statement, references);
    }
}

void references_list(const char *from, const char *text, struct strings *references)
{
    bool needs_quotes = is_code(from) && !name_among(from, LIST("*.sh", "*.bash", "*.bats"));
    /* What a Rust module's own tests name, its code does not. */
    const char *tests = text_ends(from, ".rs") ? strstr(text, "#[cfg(test)]\nmod tests {") : NULL;
    for (const char *at = text, *end; *at && (!tests || at < tests); at = end + (*end != '\0')) {
        end = strchrnul(at, '\n');
        auto_free char *line = copy_span(at, (size_t)(end - at));
        add_line(from, needs_quotes, line, references);
    }
    if (text_ends(from, ".py"))
        add_python_imports(from, text, references);
}

/* A reference that starts with a slash is a whole path. */
static bool has_end_of(const struct strings *references, const char *path, const char *ending)
{
    auto_free char *whole = format("/%s%s", path, ending);
    for (const char *slash = whole; slash; slash = strchr(slash + 1, '/')) {
        if (strings_has_sorted(references, slash + 1))
            return true;
    }
    return strings_has_sorted(references, whole);
}

bool references_have(const struct strings *references, const char *path)
{
    if (has_end_of(references, path, ""))
        return true;
    if (text_ends(path, ".json")) {
        auto_free char *module = format("/%.*s" ANY_ENDING, (int)(strrchr(path, '.') - path), path);
        return strings_has_sorted(references, module);
    }
    if (!is_code(path) || text_ends(path, ".py"))
        return false;
    auto_free char *module = without_ending(path);
    auto_free char *folder = path_parent(path);
    return has_end_of(references, module, ANY_ENDING) ||
           (text_is(path_name(module), "index") && has_end_of(references, folder, ANY_ENDING));
}
