/* The parts of a project's manifest that say which tests run, and how. */
#include <string.h>

#include "common/glob.h"
#include "common/path.h"
#include "policy/harness/mixed.h"
#include "policy/harness/splice.h"

/* clang-format off */
static const struct manifest {
    const char *name;
    enum section_format format;
    /* Globs for the paths of keys. The first that matches decides, and "!" makes it source. */
    const char *const *harness;
} manifests[] = {
    {"package.json", SECTIONS_JSON,
     LIST("scripts", "config", "wireit", "nx", "jest", "mocha", "vitest", "ava", "tap", "c8", "nyc",
          "jasmine", "babel", "eslintConfig", "eslintIgnore", "xo", "standard", "tsd", "ts-node")},
    {"composer.json", SECTIONS_JSON, LIST("scripts", "autoload-dev")},
    {"deno.json", SECTIONS_JSON, LIST("tasks", "test", "lint", "exclude")},
    {"pyproject.toml", SECTIONS_TOML,
     LIST("!tool/hatch/envs/*/*dependencies", "tool/pytest*", "tool/coverage", "tool/tox", "tool/nox",
          "tool/hatch/envs/*/*", "tool/pdm/scripts", "tool/poe", "tool/taskipy", "tool/pixi/tasks",
          "tool/rye/scripts", "tool/ruff", "tool/mypy", "tool/pyright", "tool/pylint", "tool/black",
          "tool/isort", "tool/flake8", "project/entry-points/pytest11", "project/scripts/pytest",
          "tool/poetry/plugins/pytest11")},
    {"setup.cfg", SECTIONS_INI,
     LIST("!testenv*/deps", "tool:pytest", "pytest", "coverage:*", "tox:*", "testenv*/*", "aliases",
          "test", "nosetests", "flake8", "pycodestyle", "mypy*", "options.entry_points/pytest11")},
    {"tox.ini", SECTIONS_INI, LIST("!testenv*/deps", "testenv*/*", "?*")},
    {"Cargo.toml", SECTIONS_TOML,
     LIST("test", "package/autotests", "package/build", "workspace/default-members", "lib/test",
          "lib/doctest", "lib/harness", "bin/test", "bin/harness", "example/test", "example/harness",
          "profile/test", "profile/dev/debug-assertions", "profile/dev/overflow-checks",
          "profile/dev/package", "lints", "workspace/lints")},
    {"pom.xml", SECTIONS_XML,
     LIST("!**/properties/*[.-]version", "**/plugin:maven-surefire-plugin/configuration",
          "**/plugin:maven-failsafe-plugin/configuration", "**/plugin:maven-surefire-plugin/executions",
          "**/plugin:maven-failsafe-plugin/executions", "**/plugin:exec-maven-plugin/executions",
          "**/plugin:maven-antrun-plugin/executions", "**/plugin:jacoco-maven-plugin/executions",
          "**/execution:default-test*", "**/configuration/skip*", "**/configuration/test*",
          "**/properties/*[sS]kip*", "**/properties/*[tT]est*", "**/properties/surefire.*",
          "**/properties/failsafe.*", "**/properties/*[gG]roups", "**/properties/argLine",
          "**/build/test*", "**/build/defaultGoal", "**/build/extensions", "project/packaging")},
};

static const char *const test_packages[] = {
    "jest", "jest-*", "@jest/*", "ts-jest", "babel-jest", "expect", "vitest", "@vitest/*", "mocha",
    "chai", "ava", "tap", "tape", "jasmine*", "uvu", "c8", "nyc", "assert", "should", "sinon", "node",
    NULL,
};

static const char *const test_modules[] = {
    "testify", "gomega", "ginkgo", "go-cmp", "gotest.tools", "check.v1", "quicktest", NULL,
};
/* clang-format on */

/* A bump is source, but a folder or another package in a runner's place is not. */
static bool replaces_test_package(const struct section *section, const char *path)
{
    return name_among(path, LIST("*ependencies/*", "overrides/*", "resolutions/*")) &&
           section->gist && name_among(section->key, test_packages) &&
           strpbrk(section->gist, ":/") &&
           !name_among(section->gist, LIST("\"workspace:*", "\"catalog:*"));
}

/* The rule for a path or for one above it, or NULL. */
static const char *find_rule(const struct manifest *manifest, const char *path)
{
    for (const char *const *rule = manifest->harness; *rule; rule++) {
        const char *glob = *rule + (**rule == '!');
        auto_free char *beneath = format("%s/**", glob);
        if (glob_matches(glob, path) || glob_matches(beneath, path))
            return *rule;
    }
    return NULL;
}

/* Whether an inline table, as in `lib = {test = false}`, may hold a key of the harness. */
static bool holds_inline(const struct manifest *manifest, const char *path, const char *text)
{
    for (const char *const *rule = manifest->harness; *rule && strchr(text, '{'); rule++) {
        const char *rest = path_within(*rule, path);
        auto_free char *next = rest ? copy_span(rest, strcspn(rest, "/*")) : NULL;
        if (next && (strstr(text, next) || strchr(text, '\\')))
            return true;
    }
    return false;
}

static void choose(const struct manifest *manifest, const char *text, struct section *parent,
                   const char *place)
{
    array_each (section, parent) {
        auto_free char *path = path_join(place, section->key);
        const char *rule = find_rule(manifest, path);
        /* Of tox's environments, only some keys are harness. */
        bool is_parted =
            manifest->format == SECTIONS_INI && !*place && text_starts(path, "testenv");
        if (rule && !is_parted) {
            section->chosen = *rule != '!';
        } else if (section->count) {
            choose(manifest, text, section, path);
        } else {
            auto_free char *own = copy_span(text + section->start, section->end - section->start);
            section->chosen =
                replaces_test_package(section, path) ||
                (manifest->format == SECTIONS_TOML && holds_inline(manifest, path, own));
        }
    }
}

static bool read_side(struct sections *file, const struct manifest *manifest, unsigned mode,
                      const char *text, size_t length)
{
    const char *empty = manifest->format == SECTIONS_JSON ? "{}" : "";
    if (mode && (!mode_is_file(mode) || !text))
        return false;
    if (!sections_read(file, manifest->format, mode ? text : empty, mode ? length : strlen(empty)))
        return false;
    choose(manifest, file->text.data, &file->root, "");
    return true;
}

static void list_replacements(const char *text, struct strings *found)
{
    auto_strings struct strings lines = {0};
    strings_split(&lines, text ? text : "", '\n');
    strings_each (line, &lines) {
        if (strstr(line, "=>") && text_mentions(line, test_modules))
            strings_add(found, line);
    }
}

/* A go.mod is source, unless it puts something else in the place of a library of assertions. */
static bool replaces_test_module(const struct change *change)
{
    auto_strings struct strings before = {0}, after = {0};
    list_replacements(change->old_content, &before);
    list_replacements(change->new_content, &after);
    strings_merge(&after, &before);
    return after.count > before.count;
}

static bool take_whole(struct division *division)
{
    division->harness = true;
    division->old_tests.from = division->new_tests.from = VERSION_OF_TESTS;
    return true;
}

static const struct manifest *find_manifest(const char *name)
{
    for (size_t i = 0; i < LENGTH(manifests); i++) {
        if (text_is(name, manifests[i].name))
            return &manifests[i];
    }
    return NULL;
}

bool is_manifest(const char *path)
{
    return find_manifest(path_name(path)) || text_is(path_name(path), "go.mod");
}

bool divide_manifest(const struct change *change, bool in_new_folder, struct division *division)
{
    const char *name = path_name(change->path);
    const struct manifest *manifest = find_manifest(name);
    if (!manifest)
        return replaces_test_module(change) && take_whole(division);
    /* It governs none of the base's tests, and npm fails for a workspace that lacks a script. */
    if (in_new_folder && text_is(name, "package.json"))
        return false;
    auto_sections struct sections old = {0}, new = {0};
    if (!read_side(&old, manifest, change->old_mode, change->old_content, change->old_length) ||
        !read_side(&new, manifest, change->new_mode, change->new_content, change->new_length))
        return take_whole(division);
    division->harness = divide_sections(change, &old, &new, division);
    if (division->harness && !division->source)
        take_whole(division);
    else if (division->harness && !change->new_mode)
        division->old_tests.from = VERSION_OF_TESTS;
    return true;
}
