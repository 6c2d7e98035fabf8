/* `go test` names a test that passes only with -v, which changes what the tests do and print. So it
 * is given, through -overlay, a package `testing` that calls observers/go/hooks.go. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/formats/reports/build_failures.h"
#include "common/path.h"
#include "runner/observe/launcher/child.h"
#include "runner/observe/launcher/compiled.h"
#include "runner/observe/launcher/events.h"
#include "runner/observe/launcher/launcher.h"
#include "runner/observe/launcher/nesting.h"

#define HOOKS JOB_OBSERVERS "/go/hooks.go"
#define PACKAGE_CLAUSE "\npackage testing\n"
#define NEWEST_KNOWN 26

/* Each call goes at the end of the line that has its anchor, so that no line's number changes. */
static const struct {
    const char *file;
    const char *anchor;
    const char *call;
} insertions[] = {
    {"testing.go", "\ntype common struct {", "skep skepTest"},
    {"testing.go", "\nfunc MainStart(deps testDeps,", "skepMain(deps.ImportPath())"},
    {"testing.go", "\nfunc tRunner(t *T, fn func(t *T)) {", "skepBegin(&t.common, fn)"},
    {"testing.go", "\nfunc (c *common) log(s string) {", "skepLog(c, s)"},
    {"testing.go", "\nfunc (t *T) report() {", "skepEnd(&t.common, nil)"},
    {"testing.go", "\tdoPanic := func(err any) {", "skepEnd(&t.common, err)"},
    {"fuzz.go", "\nfunc fRunner(f *F, fn func(*F)) {", "skepBeginFuzz(&f.common, fn)"},
    {"fuzz.go", "\nfunc (f *F) report() {", "skepEnd(&f.common, nil)"},
    {"fuzz.go", "\tdoPanic := func(err any) {", "skepEnd(&f.common, err)"},
    {"run_example.go", "\nfunc runExample(eg InternalExample)", "skepBeginExample(&eg)"},
    {"example.go", "\nfunc (eg *InternalExample) processRunResult(stdout string,",
     "defer skepEndExample(eg, stdout, &passed)"},
};

/* The lines that `go env` gives. */
enum {
    ROOT,
    VERSION,
    MODULE_CACHE,
    FLAGS,
    SETTINGS,
};

/* With these it runs no test, has an overlay already, or does not use its own library. */
static const char *const unobserved_flags[] = {"c", "n", "overlay", "compiler", NULL};

static bool is_flag(const char *argument, const char *const *names)
{
    const char *name = argument + strspn(argument, "-");
    auto_free char *bare = copy_span(name, strcspn(name, "="));
    return name > argument && text_among(bare, names);
}

static bool has_unobserved_flag(char *const *arguments)
{
    for (; arguments && *arguments && !text_is(*arguments, "-args"); arguments++) {
        if (is_flag(*arguments, unobserved_flags))
            return true;
    }
    return false;
}

/* -C must come before every other flag, on either side of the command. */
static size_t skip_directory(char *const *argv, size_t at, const char **directory)
{
    if (!argv[at] || !is_flag(argv[at], (const char *const[]){"C", NULL}))
        return at;
    const char *joined = strchr(argv[at], '=');
    if (!joined && !argv[at + 1])
        return at;
    *directory = joined ? joined + 1 : argv[at + 1];
    return at + (joined ? 1 : 2);
}

/* Runs `go -C DIRECTORY WORDS`, as go.mod may choose the version. */
static bool ask(const char *program, const char *directory, const char *words,
                struct strings *lines)
{
    auto_strings struct strings argv = {0};
    strings_add(&argv, program);
    if (directory) {
        strings_add(&argv, "-C");
        strings_add(&argv, directory);
    }
    strings_split(&argv, words, ' ');
    return child_ask(argv.items, lines);
}

static bool insert(struct buffer *source, const char *anchor, const char *call)
{
    const char *text = buffer_text(source), *found = strstr(text, anchor);
    const char *end = found ? strchr(found + 1, '\n') : NULL;
    if (!end || end[-1] != '{' || strstr(end, anchor))
        return false;
    auto_free char *changed = format("%.*s %s%s", (int)(end - text), text, call, end);
    buffer_resize(source, 0);
    buffer_add_text(source, changed);
    return true;
}

static bool append_hooks(struct buffer *source)
{
    auto_buffer struct buffer hooks = {0};
    if (file_read(AT_FDCWD, HOOKS, MIB, &hooks) < 0)
        return false;
    const char *clause = strstr(buffer_text(&hooks), PACKAGE_CLAUSE);
    if (clause)
        buffer_add_text(source, clause + strlen(PACKAGE_CLAUSE));
    return clause;
}

/* Writes the changed files in `folder`, with the overlay that lists them. */
static bool write_overlay(const char *root, const char *folder, const char *overlay)
{
    if (strpbrk(root, "\"\\") || directory_make(AT_FDCWD, folder, 0755) < 0)
        return false;
    auto_strings struct strings pairs = {0};
    for (size_t i = 0; i < LENGTH(insertions);) {
        const char *file = insertions[i].file;
        auto_free char *original = format("%s/src/testing/%s", root, file);
        auto_free char *copy = path_join(folder, file);
        auto_buffer struct buffer source = {0};
        if (file_read(AT_FDCWD, original, MIB, &source) < 0 || (i == 0 && !append_hooks(&source)))
            return false;
        for (; i < LENGTH(insertions) && text_is(insertions[i].file, file); i++) {
            if (!insert(&source, insertions[i].anchor, insertions[i].call))
                return false;
        }
        if (file_write_text(AT_FDCWD, copy, buffer_text(&source)) < 0)
            return false;
        strings_adopt(&pairs, format("\"%s\": \"%s\"", original, copy));
    }
    auto_free char *list = strings_join(&pairs, ", ");
    auto_free char *json = format("{\"Replace\": {%s}}\n", list);
    return file_write_text(AT_FDCWD, overlay, json) == 0;
}

/* Go 1.25 and later refuse an overlay on a toolchain that they downloaded into the module cache. */
static bool is_known_to_work(char *const *settings)
{
    return text_starts(settings[VERSION], "go1.") &&
           strtol(settings[VERSION] + strlen("go1."), NULL, 10) <= NEWEST_KNOWN &&
           !(*settings[MODULE_CACHE] && path_within(settings[ROOT], settings[MODULE_CACHE]));
}

static bool prepare(const char *program, const char *directory, const char *folder,
                    const char *overlay)
{
    auto_strings struct strings settings = {0};
    auto_strings struct strings flags = {0};
    auto_strings struct strings ignored = {0};
    if (!ask(program, directory, "env GOROOT GOVERSION GOMODCACHE GOFLAGS", &settings) ||
        settings.count != SETTINGS)
        return false;
    strings_split(&flags, settings.items[FLAGS], ' ');
    auto_free char *trial = format("build -overlay=%s testing", overlay);
    return !has_unobserved_flag(flags.items) &&
           write_overlay(settings.items[ROOT], folder, overlay) &&
           (is_known_to_work(settings.items) || ask(program, directory, trial, &ignored));
}

/* Switches the hooks on. The value is the same throughout a job, and differs in any other, so Go's
 * cache answers only for tests that this job has reported. */
static void name_job(void)
{
    auto_strings struct strings lineage = {0};
    struct stat reports = {0};
    nesting_lineage(&lineage);
    stat(JOB_REPORTS, &reports);
    auto_free char *name = format("%ju-%s", (uintmax_t)reports.st_ino,
                                  lineage.count ? lineage.items[lineage.count - 1] : "");
    setenv("SKEP_GO_JOB", name, 1);
}

static bool run(struct child *child, char **argv, size_t flags_at, const char *overlay)
{
    auto_strings struct strings command = {0};
    for (size_t i = 0; i < flags_at; i++)
        strings_add(&command, argv[i]);
    strings_adopt(&command, format("-overlay=%s", overlay));
    for (size_t i = flags_at; argv[i]; i++)
        strings_add(&command, argv[i]);
    name_job();
    child->argv = command.items;
    bool ran = child_run(child) == 0;
    child->argv = NULL;
    return ran;
}

int go_observe(const char *program, char **argv)
{
    const char *directory = NULL;
    size_t at = skip_directory(argv, 1, &directory);
    if (!text_is(argv[at], "test") || has_unobserved_flag(argv + at) || nesting_is_in_test())
        return UNOBSERVED;
    at = skip_directory(argv, at + 1, &directory);

    nesting_enter();
    auto_free char *folder = events_own_path(".go");
    auto_free char *overlay = path_join(folder, "overlay.json");
    auto_child struct child child = {.program = program};
    bool ran = prepare(program, directory, folder, overlay) && run(&child, argv, at, overlay);
    tree_remove(AT_FDCWD, folder);
    if (!ran)
        return UNOBSERVED;
    if (child.status) {
        auto_report struct report failures = {0};
        build_failures_of_go(buffer_text(&child.printed), &failures);
        events_write(&failures);
    }
    return child_follow(&child);
}
