#include "policy/risk_pin.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "common/path.h"
#include "common/places.h"
#include "common/words.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
/* What can stand next to a file's name without a space: a;b, --config=a, a.py::test, a,b. */
#define PUNCTUATION ";&|()<>`=:,"
#define QUOTING "'\"\\"

static const struct tool {
    const char *const *names;
    const char *const *files; /* globs, relative to the directory that it runs in */
} tools[] = {
    {LIST("make", "gmake"), LIST("Makefile", "GNUmakefile", "*.mk")},
    {LIST("npm", "npx", "yarn", "pnpm", "bun"),
     LIST("package.json", ".npmrc", ".yarnrc", ".yarnrc.yml", ".pnpmfile.cjs", "bunfig.toml")},
    {LIST("deno"), LIST("deno.json", "deno.jsonc")},
    {LIST("cargo"), LIST("Cargo.toml", "build.rs", ".cargo/config", ".cargo/config.toml")},
    {LIST("go"), LIST("go.mod", "go.work")},
    {LIST("pytest", "py.test"),
     LIST("pyproject.toml", "setup.cfg", "tox.ini", "pytest.ini", ".pytest.ini", "conftest.py")},
    {LIST("tox"), LIST("tox.ini", "tox.toml", "pyproject.toml", "setup.cfg", "setup.py")},
    {LIST("nox"), LIST("noxfile.py")},
    {LIST("uv", "poetry", "pdm", "hatch"), LIST("pyproject.toml", "uv.toml", "hatch.toml")},
    {LIST("just"), LIST("justfile", ".justfile")},
    {LIST("task"), LIST("Taskfile.yml", "Taskfile.yaml")},
    {LIST("gradle", "gradlew"),
     LIST("*.gradle", "*.gradle.kts", "gradle.properties", "gradle/wrapper/*")},
    {LIST("mvn", "mvnw"), LIST("pom.xml", ".mvn/*", ".mvn/wrapper/*")},
    {LIST("ant"), LIST("build.xml")},
    {LIST("sbt"), LIST("*.sbt", "project/*.sbt")},
    {LIST("rake"), LIST("Rakefile", "Rakefile.rb", "rakelib/*.rake")},
    {LIST("bundle"), LIST("Gemfile")},
    {LIST("composer"), LIST("composer.json")},
    {LIST("mix"), LIST("mix.exs")},
    {LIST("cmake", "ctest"), LIST("CMakeLists.txt", "CMakePresets.json")},
    {LIST("meson"), LIST("meson.build")},
    {LIST("ninja"), LIST("build.ninja")},
    {LIST("bazel", "bazelisk"), LIST(".bazelrc", "*.bazel", "BUILD", "WORKSPACE")},
    {LIST("dotnet"), LIST("*.sln", "*.csproj", "*.fsproj", "Directory.Build.*")},
    {LIST("swift"), LIST("Package.swift")},
    {LIST("zig"), LIST("build.zig")},
};

static const char *const directory_options[] = {
    "-C", "--directory", "--prefix", "--cwd", "--dir", "--project-dir", NULL,
};

/* A walk through the words of a pin, in search of one path. */
struct search {
    const char *path;
    const char *start;          /* the directory that the pin starts in */
    bool returns;               /* the pin may come back from a `cd`, as at the end of a subshell */
    struct strings directories; /* where the current command may run; the likeliest is last */
    const struct tool *tool;    /* the latest one, or NULL */
    bool python;                /* whether it has been seen, so that -m names a module */
    bool unittest;              /* likewise, so that any word may */
};

/* The word as a path from the root. The caller frees it. */
static char *resolve(const struct search *search, const char *directory, const char *word)
{
    for (const char *const *root = LIST("$PWD", "${PWD}", JOB_WORKSPACE); *root; root++) {
        const char *rest = path_within(word, *root);
        word = rest ? rest : word;
        if (rest && **root == '/' && *search->start)
            directory = "";
    }
    auto_free char *joined = path_join(*word == '/' ? "" : directory, word);
    return path_tidy(joined);
}

static bool names_file(const struct search *search, const char *word)
{
    strings_each (directory, &search->directories) {
        auto_free char *named = resolve(search, directory, word);
        if (strcasecmp(named, search->path) == 0 ||
            fnmatch(named, search->path, FNM_PATHNAME | FNM_PERIOD | FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* Importing a.b runs a as well, and a name may go on past its module: a.b.Case.test. */
static bool names_module(const struct search *search, const char *word)
{
    auto_strings struct strings steps = {0};
    auto_free char *module = copy_text("");
    strings_split(&steps, word, '.');
    strings_each (step, &steps) {
        replace_text(&module, path_join(module, step));
        for (const char *const *end = LIST(".py", "/__init__.py", "/__main__.py"); *end; end++) {
            auto_free char *packaged = format("src/%s%s", module, *end);
            if (names_file(search, packaged) || names_file(search, packaged + strlen("src/")))
                return true;
        }
    }
    return false;
}

/* Most tools also look upwards, for the workspace that a package belongs to. */
static bool names_file_above(const struct search *search, const char *file)
{
    auto_free char *directory = copy_text(search->start);
    if (text_among(search->tool->names[0], LIST("make", "ninja", "ant")))
        return false;
    while (*directory) {
        replace_text(&directory, path_parent(directory));
        const struct search above = {search->path, "",
                                     .directories = {(char *[]){directory, NULL}, 1}};
        if (names_file(&above, file))
            return true;
    }
    return false;
}

static bool tool_reads_file(const struct search *search)
{
    for (const char *const *file = search->tool->files; *file; file++) {
        if (names_file(search, *file) || names_file_above(search, *file))
            return true;
    }
    return false;
}

static const struct tool *find_tool(const char *name)
{
    for (size_t i = 0; i < LENGTH(tools); i++) {
        if (text_among(name, tools[i].names))
            return &tools[i];
    }
    return NULL;
}

static void enter_directory(struct search *search, const char *word, bool for_good)
{
    struct strings *directories = &search->directories;
    char *entered = resolve(search, directories->items[directories->count - 1], word);
    if (for_good)
        strings_free(directories);
    else
        strings_adopt(directories, resolve(search, search->start, word));
    strings_adopt(directories, entered);
}

static bool word_names(struct search *search, const char *previous, const char *word)
{
    if (text_is(previous, "cd") || text_is(previous, "pushd")) {
        enter_directory(search, word, !search->returns);
        return false;
    }
    if (text_among(previous, directory_options)) {
        enter_directory(search, word, false);
        return names_file(search, word) || (search->tool && tool_reads_file(search));
    }
    bool module = search->unittest || (search->python && text_is(previous, "-m"));
    const struct tool *tool = find_tool(path_name(word));
    search->tool = tool ? tool : search->tool;
    search->python |= text_starts(path_name(word), "python") || text_is(word, "coverage");
    search->unittest |= text_is(word, "unittest");
    return names_file(search, word) || (module && names_module(search, word)) ||
           (tool && tool_reads_file(search));
}

/* Searches `texts`, each cut into words at any of `separators`. */
static bool words_name(struct search search, const char *const *texts, const char *separators)
{
    bool named = false;
    auto_free char *previous = NULL;
    strings_add(&search.directories, search.start);
    for (; *texts && !named; texts++) {
        for (const char *at = *texts; !named && *(at += strspn(at, separators));) {
            char *word = copy_span(at, strcspn(at, separators));
            at += strlen(word);
            named = word_names(&search, previous, word);
            replace_text(&previous, word);
        }
    }
    strings_free(&search.directories);
    return named;
}

bool risk_pin_names(const char *pin, const char *directory, const char *path)
{
    struct search search = {
        .path = path,
        .start = directory,
        .returns = strpbrk(pin, "(`$") || strstr(pin, "sh -") || strstr(pin, "cd -") ||
                   strstr(pin, "popd"),
    };
    /* Quotes may hold a whole command, as for sh -c, so the first reading looks inside them. */
    if (words_name(search, LIST(pin), PUNCTUATION QUOTING " \t\r\n"))
        return true;

    /* They may also hold one name with spaces in it, or with punctuation. */
    auto_strings struct strings words = {0};
    auto_error struct error err = {0};
    if (!strpbrk(pin, QUOTING) || words_split(pin, &words, &err) < 0)
        return false;
    const char *const *texts = (const char *const *)words.items;
    return words_name(search, texts, PUNCTUATION) || words_name(search, texts, "");
}
