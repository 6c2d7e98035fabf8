/* A program may come from a checkout, where a commit chooses its text and its links. So what it
 * names is followed only to an executable file, a package, or a Python library. */
#include "runner/supervisor/plan/installation.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/places.h"
#include "runner/readers/program.h"
#include "sandbox/job.h"

#define MODULES "node_modules"
/* How pnpm's launchers name their own directory. */
#define OWN_DIRECTORY "$basedir/"

struct search {
    struct inspector *inspector;
    struct error *err; /* once it is set, nothing more is followed */
    struct strings *paths;
    struct strings followed; /* programs and packages, as either can lead back to itself */
};

static void add_program(struct search *search, const char *path);

static bool is_shim(const char *path)
{
    auto_free char *directory = path_parent(path);
    auto_free char *real = path_resolve(path);
    return text_is(path_name(directory), "shims") || text_ends(real, "-shim");
}

char *installation_locate(const char *name)
{
    auto_strings struct strings found = {0};
    path_search(name, getenv("PATH"), &found);
    strings_each (path, &found) {
        if (!is_shim(path))
            return path_absolute(path);
    }
    return NULL;
}

static bool is_executable(const char *path)
{
    return file_is_regular(path) && access(path, X_OK) == 0;
}

static bool holds(const char *directory, const char *name)
{
    auto_free char *path = path_join(directory, name);
    return access(path, F_OK) == 0;
}

static bool first_visit(struct search *search, const char *path)
{
    if (search->err->cause || strings_has(&search->followed, path))
        return false;
    strings_add(&search->followed, path);
    return true;
}

static void expose(struct search *search, const char *path)
{
    if (!job_always_sees(path) && !path_within_any(path, search->paths))
        strings_add(search->paths, path);
}

/* Exposes something of a directory's, unless it is a link. A link to lib, as lib64 is, may stay. */
static void expose_part(struct search *search, const char *directory, const char *name)
{
    auto_free char *path = path_join(directory, name);
    auto_free char *real = path_resolve(path);
    auto_free char *real_directory = path_resolve(directory);
    const char *rest = path_within(real, real_directory);
    if (rest && (text_is(rest, name) || text_is(rest, "lib")) && holds(directory, name))
        expose(search, path);
}

/* The folder of the npm package that a path lies in, or NULL. */
static char *package_of(const char *real)
{
    const char *name = NULL;
    for (const char *at = real; (at = strstr(at, "/" MODULES "/")); at++)
        name = at + strlen("/" MODULES "/");
    if (!name)
        return NULL;
    const char *end = strchrnul(name, '/');
    if (*name == '@' && *end)
        end = strchrnul(end + 1, '/');
    auto_free char *package = copy_span(real, (size_t)(end - real));
    return holds(package, "package.json") ? take(package) : NULL;
}

/* Looks where node does: in each node_modules from the package's own upwards. */
static char *find_dependency(const char *package, const char *name)
{
    auto_free char *directory = copy_text(package);
    for (; !text_is(directory, "/"); replace_text(&directory, path_parent(directory))) {
        auto_free char *candidate = format("%s/" MODULES "/%s", directory, name);
        if (holds(candidate, "package.json"))
            return path_absolute(candidate);
    }
    return NULL;
}

static void add_package(struct search *search, const char *package)
{
    if (!first_visit(search, package))
        return;
    expose(search, package);
    auto_free char *manifest = path_join(package, "package.json");
    auto_strings struct strings names = {0};
    if (package_read_dependencies(search->inspector, manifest, &names, search->err) < 0)
        return;
    strings_each (name, &names) {
        auto_free char *dependency = find_dependency(package, name);
        if (!dependency)
            continue;
        auto_free char *real = path_resolve(dependency);
        auto_free char *root = package_of(real);
        /* `npm link` leads to someone's project. */
        if (!text_is(root, real))
            continue;
        add_package(search, real);
        expose(search, dependency);
    }
}

/* What is above the bin/ that holds a program. */
static char *prefix_of(const char *program)
{
    auto_free char *bin = path_parent(program);
    return path_parent(bin);
}

/* Its parts and not its top, which may be a project's too. */
static void add_virtual_environment(struct search *search, const char *python)
{
    auto_free char *prefix = prefix_of(python);
    if (!holds(prefix, "pyvenv.cfg"))
        return;
    expose_part(search, prefix, "pyvenv.cfg");
    expose_part(search, prefix, "lib");
    expose_part(search, prefix, "lib64");
}

/* Whether all kinds of software are installed there. */
static bool is_shared_prefix(const char *prefix)
{
    auto_strings struct strings homes = {0};
    places_homes(&homes);
    return strings_has(&homes, prefix) || text_is(path_name(prefix), ".local");
}

static void add_python_library(struct search *search, const char *real_python)
{
    auto_free char *prefix = prefix_of(real_python);
    auto_free char *standard = format("lib/%s", path_name(real_python));
    auto_free char *landmark = path_join(standard, "os.py");
    /* Its shared libraries lie beside the standard library. */
    if (holds(prefix, landmark))
        expose_part(search, prefix, is_shared_prefix(prefix) ? standard : "lib");
}

/* Its standalone installer leaves a package in ~/.codex, beside the operator's credentials. Without
 * the helper, the newer models have no tools. Its own sandbox and its voice are of no use here. */
static void add_codex_parts(struct search *search, const char *real)
{
    auto_free char *bin = path_parent(real);
    auto_free char *prefix = path_parent(bin);
    expose_part(search, bin, "codex-code-mode-host");
    if (!holds(prefix, "codex-package.json"))
        return;
    expose_part(search, prefix, "codex-package.json");
    expose_part(search, prefix, "codex-path/rg");
}

/* Follows a word that a script runs: a name on PATH, or an absolute path. */
static void add_command(struct search *search, const char *word)
{
    auto_free char *path = *word == '/'        ? path_absolute(word)
                           : strchr(word, '/') ? NULL
                                               : installation_locate(word);
    if (path && is_executable(path))
        add_program(search, path);
}

/* Follows `exec PROGRAM`, and `exec INTERPRETER SCRIPT` for a script in a package. */
static void add_launched(struct search *search, const char *program, const char *script)
{
    add_command(search, program);
    auto_free char *real = *script == '/' ? path_resolve(script) : NULL;
    auto_free char *package = real ? package_of(real) : NULL;
    if (package && access(real, F_OK) == 0) {
        auto_free char *spelled = path_absolute(script);
        add_program(search, spelled);
    }
}

static char *expand_word(const char *word, const char *directory)
{
    return text_starts(word, OWN_DIRECTORY) ? path_join(directory, word + strlen(OWN_DIRECTORY))
                                            : copy_text(word);
}

static void add_script_needs(struct search *search, const char *real)
{
    cleanup(script_needs_free) struct script_needs needs = {0};
    if (search->err->cause || script_read_needs(search->inspector, real, &needs, search->err) < 0 ||
        !needs.interpreter)
        return;
    add_command(search, needs.interpreter);
    auto_free char *directory = path_parent(real);
    for (size_t i = 0; i < needs.programs.count; i++) {
        auto_free char *program = expand_word(needs.programs.items[i], directory);
        auto_free char *script = expand_word(needs.arguments.items[i], directory);
        add_launched(search, program, script);
    }
}

/* Where a link leads next, or NULL for anything else. */
static char *next_hop(const char *path)
{
    auto_free char *target = path_read_link(AT_FDCWD, path);
    if (!target)
        return NULL;
    auto_free char *parent = path_parent(path);
    auto_free char *directory = path_resolve(parent);
    auto_free char *joined = path_join(*target == '/' ? "" : directory, target);
    return path_absolute(joined);
}

static void add_program(struct search *search, const char *path)
{
    if (!first_visit(search, path))
        return;
    if (text_starts(path_name(path), "python"))
        add_virtual_environment(search, path);
    /* Hop by hop, since a link that the job sees as it is needs the very path that it names. */
    auto_free char *next = next_hop(path);
    if (next) {
        add_program(search, next);
    } else {
        auto_free char *real = path_resolve(path);
        auto_free char *package = package_of(real);
        if (package)
            add_package(search, package);
        if (text_starts(path_name(real), "python"))
            add_python_library(search, real);
        if (text_starts(path_name(real), "codex"))
            add_codex_parts(search, real);
        add_script_needs(search, real);
        expose(search, real);
    }
    expose(search, path);
}

int installation_add(struct inspector *inspector, const char *program, struct strings *paths,
                     struct error *err)
{
    struct search search = {inspector, err, .paths = paths};
    add_program(&search, program);
    strings_free(&search.followed);
    return err->cause ? -1 : 0;
}
