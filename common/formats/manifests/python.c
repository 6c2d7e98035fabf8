/* Reads pyproject.toml, hatch.toml and Python's lock files. */
#include <string.h>
#include <strings.h>

#include "common/formats/manifests/kinds.h"
#include "common/formats/manifests/structured.h"
#include "common/path.h"

struct requirement_place {
    const char *keys;
    enum installed installed;
};

static const struct requirement_place requirement_places[] = {
    {"build-system.requires.*", INSTALLED_FOR_BUILD},
    {"project.dependencies.*", INSTALLED_WITH_PROJECT},
    {"project.optional-dependencies.*.*", INSTALLED_WITH_PROJECT},
    {"dependency-groups.*.*", INSTALLED_WITH_PROJECT},
    {"tool.uv.dev-dependencies.*", INSTALLED_WITH_PROJECT},
    {"tool.uv.constraint-dependencies.*", INSTALLED_AS_CONSTRAINT},
    {"tool.uv.override-dependencies.*", INSTALLED_AS_OVERRIDE},
    {"tool.pdm.dev-dependencies.*.*", INSTALLED_WITH_PROJECT},
    {"tool.uv.build-constraint-dependencies.*", INSTALLED_FOR_BUILD},
    {"tool.rye.dev-dependencies.*", INSTALLED_WITH_PROJECT},
    {"tool.uv.extra-build-dependencies.*.*", INSTALLED_APART},
    {"tool.flit.metadata.requires.*", INSTALLED_WITH_PROJECT},
    {"tool.flit.metadata.dev-requires.*", INSTALLED_WITH_PROJECT},
    {"tool.flit.metadata.requires-extra.*.*", INSTALLED_WITH_PROJECT},
    {0},
};

/* From the top of hatch.toml, or from tool.hatch. */
static const struct requirement_place hatch_places[] = {
    {"env.requires.*", INSTALLED_APART},
    {"build.dependencies.*", INSTALLED_FOR_BUILD},
    {"build.hooks.*.dependencies.*", INSTALLED_FOR_BUILD},
    {"build.targets.*.dependencies.*", INSTALLED_FOR_BUILD},
    {"build.targets.*.hooks.*.dependencies.*", INSTALLED_FOR_BUILD},
    {0},
};

/* From one of its `envs`. */
static const char *const environment_places[] = {
    "dependencies.*",
    "extra-dependencies.*",
    "overrides.*.*.dependencies.*",
    "overrides.*.*.dependencies.*.value",
    "overrides.*.*.extra-dependencies.*",
    "overrides.*.*.extra-dependencies.*.value",
    NULL,
};

/* Each names a requirements file, or a list of them. */
static const char *const file_places[] = {
    "tool.setuptools.dynamic.dependencies.file",
    "tool.setuptools.dynamic.optional-dependencies.*.file",
    "tool.hatch.metadata.hooks.requirements_txt.files",
    "tool.hatch.metadata.hooks.requirements_txt.optional-dependencies.*",
    NULL,
};

static const char *const poetry_places[] = {
    "tool.poetry.dependencies.*",
    "tool.poetry.dev-dependencies.*",
    "tool.poetry.group.*.dependencies.*",
    NULL,
};

static const char *const unread_places[] = {"tool.pixi", "tool.tox", NULL};

static bool is_elsewhere(const struct tree *table)
{
    static const char *const keys[] = {"git",      "path",    "url",       "file",
                                       "editable", "virtual", "directory", "workspace"};
    for (size_t i = 0; i < LENGTH(keys); i++) {
        if (tree_get(table, keys[i]))
            return true;
    }
    return false;
}

static void add_requirement(struct manifest *manifest, const struct tree *item)
{
    if (item->text && !requirement_add(manifest, item->text, item->at))
        manifest_add_unchecked(manifest, item->text, "", item->at, WHY_NO_REQUIREMENT);
}

/* Of those that were added from `first` on. */
static void set_installed(struct manifest *manifest, size_t first, enum installed installed,
                          size_t environment)
{
    for (size_t i = first; i < manifest->dependencies.count; i++) {
        manifest->dependencies.items[i].installed = installed;
        manifest->dependencies.items[i].environment = environment;
    }
}

static void add_requirements(struct manifest *manifest, const struct tree *table,
                             const struct requirement_place *places)
{
    for (; places->keys; places++) {
        const size_t first = manifest->dependencies.count;
        tree_visit(table, (const char *const[]){places->keys, NULL}, add_requirement, manifest);
        set_installed(manifest, first, places->installed, first + 1);
    }
}

/* NULL if one of Poetry's constraints always applies. The caller frees it. */
static char *poetry_marker(const struct tree *value)
{
    static const char *const keys[] = {"python", "platform", "markers"};
    auto_buffer struct buffer marker = {0};
    for (size_t i = 0; i < LENGTH(keys); i++) {
        if (tree_text(value, keys[i]))
            buffer_format(&marker, "%s %s;", keys[i], tree_text(value, keys[i]));
    }
    return marker.length ? buffer_take(&marker) : NULL;
}

static void add_constraint(struct manifest *manifest, const char *name, const struct tree *value)
{
    const struct tree *version = value->text ? value : tree_get(value, "version");
    if (is_elsewhere(value))
        manifest_add_unchecked(manifest, name, "", value->at, WHY_NOT_REGISTRY);
    else if (version && version->text)
        manifest_add(manifest, name, version->text, version->at, DIALECT_POETRY)->marker =
            poetry_marker(value);
    else
        manifest_add_unchecked(manifest, name, "", value->at, WHY_NO_VERSION);
}

static void add_poetry(struct manifest *manifest, const struct tree *entry)
{
    if (strcasecmp(entry->key, "python") == 0)
        return;
    if (entry->kind != TREE_LIST) {
        add_constraint(manifest, entry->key, entry);
        return;
    }
    array_each (choice, entry)
        add_constraint(manifest, entry->key, choice);
}

static void add_unread(struct manifest *manifest, const struct tree *table)
{
    auto_free char *name = format("tool.%s", table->key);
    manifest_add_unchecked(manifest, name, "", table->at, WHY_UNREAD_KIND);
}

static bool is_true(const struct manifest *manifest, const struct tree *table, const char *key)
{
    const struct tree *value = tree_get(table, key);
    return value && value->kind == TREE_OTHER &&
           text_starts(buffer_text(&manifest->text) + value->at, "true");
}

static void add_environment(struct manifest *manifest, const struct tree *table)
{
    const size_t first = manifest->dependencies.count;
    const bool apart =
        is_true(manifest, table, "detached") || is_true(manifest, table, "skip-install");
    tree_visit(table, environment_places, add_requirement, manifest);
    set_installed(manifest, first, apart ? INSTALLED_APART : INSTALLED_OVER_PROJECT,
                  text_is(table->key, "default") ? 0 : first + 1);
}

static void add_hatch(struct manifest *manifest, const struct tree *table)
{
    tree_visit(table, (const char *const[]){"envs.*", NULL}, add_environment, manifest);
    add_requirements(manifest, table, hatch_places);
}

static void add_files(struct manifest *manifest, const struct tree *value)
{
    if (value->text)
        *array_add(&manifest->inclusions) = (struct inclusion){copy_text(value->text), value->at};
    array_each (item, value)
        add_files(manifest, item);
}

/* The value is a bare version, a range or a URL. */
static void add_pdm_override(struct manifest *manifest, const struct tree *entry)
{
    auto_free char *name = copy_span(entry->key, strcspn(entry->key, "["));
    if (!entry->text)
        manifest_add_unchecked(manifest, name, "", entry->at, WHY_NO_VERSION);
    else if (strpbrk(entry->text, ":/"))
        manifest_add_unchecked(manifest, name, "", entry->at, WHY_NOT_REGISTRY);
    else
        manifest_add(manifest, name, entry->text, entry->at,
                     version_valid(ECOSYSTEM_PYPI, entry->text) ? DIALECT_EXACT : DIALECT_PEP440)
            ->installed = INSTALLED_AS_OVERRIDE;
}

/* uv can take a requirement from somewhere other than the index. */
static void apply_source(struct manifest *manifest, const struct tree *source)
{
    auto_free char *name = package_normalise(ECOSYSTEM_PYPI, source->key);
    array_each (dependency, &manifest->dependencies) {
        if (text_is(name, dependency->key) && is_elsewhere(source))
            dependency->unchecked = WHY_NOT_REGISTRY;
    }
}

int pyproject_read(struct manifest *manifest, struct error *err)
{
    auto_tree struct tree root = {0};
    if (manifest_parse_toml(&root, manifest, err) < 0)
        return -1;
    add_requirements(manifest, &root, requirement_places);
    tree_visit(&root, poetry_places, add_poetry, manifest);
    tree_visit(&root, (const char *const[]){"tool.hatch", NULL}, add_hatch, manifest);
    tree_visit(&root, (const char *const[]){"tool.pdm.resolution.overrides.*", NULL},
               add_pdm_override, manifest);
    tree_visit(&root, (const char *const[]){"tool.uv.sources.*", NULL}, apply_source, manifest);
    tree_visit(&root, unread_places, add_unread, manifest);
    tree_visit(&root, file_places, add_files, manifest);
    tree_visit(&root, (const char *const[]){"tool.*.workspace.members.*", NULL}, members_add,
               manifest);
    tree_visit(&root, (const char *const[]){"tool.*.workspace.exclude.*", NULL}, members_exclude,
               manifest);
    return 0;
}

int hatch_toml_read(struct manifest *manifest, struct error *err)
{
    auto_tree struct tree root = {0};
    if (manifest_parse_toml(&root, manifest, err) < 0)
        return -1;
    add_hatch(manifest, &root);
    return 0;
}

/* The version in "NAME-VERSION-TAGS.whl" or "NAME-VERSION.tar.gz", or NULL. The caller frees it. */
static char *version_of_file(const char *location)
{
    const char *name = path_name(location);
    bool wheel = text_ends(name, ".whl");
    const char *dash = wheel ? strchr(name, '-') : strrchr(name, '-');
    const char *end = dash ? strstr(dash + 1, wheel                     ? "-"
                                              : text_ends(name, ".zip") ? ".zip"
                                                                        : ".tar")
                           : NULL;
    return end ? copy_span(dash + 1, (size_t)(end - dash - 1)) : NULL;
}

/* An installer fetches the files that an entry names, whatever version the entry claims. */
static void add_pylock_file(struct manifest *manifest, const struct tree *location)
{
    const struct dependency *last = &manifest->dependencies.items[manifest->dependencies.count - 1];
    auto_free char *version = location->text ? version_of_file(location->text) : NULL;
    if (version && version_valid(ECOSYSTEM_PYPI, version) &&
        version_compare(ECOSYSTEM_PYPI, version, last->spec) != 0)
        manifest_add(manifest, last->name, version, location->at, DIALECT_EXACT);
}

static void add_pylock_release(struct manifest *manifest, const char *name,
                               const struct tree *version, const struct tree *package)
{
    static const char *const files[] = {"sdist.url", "sdist.path", "wheels.*.url", "wheels.*.path",
                                        NULL};
    manifest_add(manifest, name, version->text, version->at, DIALECT_EXACT);
    if (version_valid(ECOSYSTEM_PYPI, version->text))
        tree_visit(package, files, add_pylock_file, manifest);
}

static void add_pylock_package(struct manifest *manifest, const struct tree *package)
{
    const struct tree *version = tree_get(package, "version");
    const char *name = tree_text(package, "name");
    const char *folder = tree_text(tree_get(package, "directory"), "path");
    if (folder)
        strings_add(&manifest->members, folder);
    else if (name && (tree_get(package, "vcs") || tree_get(package, "archive")))
        manifest_add_unchecked(manifest, name, "", package->at, WHY_NOT_REGISTRY);
    else if (name && version && version->text)
        add_pylock_release(manifest, name, version, package);
    else
        manifest_add_unchecked(manifest, name ? name : "", "", package->at, WHY_NO_VERSION);
}

int pylock_read(struct manifest *manifest, struct error *err)
{
    auto_tree struct tree root = {0};
    if (manifest_parse_toml(&root, manifest, err) < 0)
        return -1;
    const char *version = tree_text(&root, "lock-version");
    if (version && !text_starts(version, "1."))
        manifest_add_unchecked(manifest, "", "", 0, WHY_UNREAD_KIND);
    else
        tree_visit(&root, (const char *const[]){"packages.*", NULL}, add_pylock_package, manifest);
    return 0;
}

static void add_locked(struct manifest *manifest, const struct tree *package)
{
    static const char *const other_types[] = {"git", "directory", "file", "url", NULL};
    const struct tree *version = tree_get(package, "version"),
                      *source = tree_get(package, "source");
    const char *name = tree_text(package, "name"), *type = tree_text(source, "type");
    const char *member = tree_text(source, "editable");
    if (member || (member = tree_text(source, "virtual")))
        strings_add(&manifest->members, member);
    else if (!name || !version || !version->text)
        return;
    else if (type ? text_among(type, other_types) : is_elsewhere(source ? source : package))
        manifest_add_unchecked(manifest, name, version->text, version->at, WHY_NOT_REGISTRY);
    else
        manifest_add(manifest, name, version->text, version->at, DIALECT_EXACT);
}

int python_lock_read(struct manifest *manifest, struct error *err)
{
    auto_tree struct tree root = {0};
    if (manifest_parse_toml(&root, manifest, err) < 0)
        return -1;
    tree_visit(&root, (const char *const[]){"package.*", NULL}, add_locked, manifest);
    return 0;
}

static void add_pipenv(struct manifest *manifest, const struct tree *package)
{
    const struct tree *version = tree_get(package, "version");
    if (is_elsewhere(package))
        manifest_add_unchecked(manifest, package->key, "", package->at, WHY_NOT_REGISTRY);
    else if (version && version->text)
        manifest_add(manifest, package->key, version->text, version->at, DIALECT_PEP440);
}

int pipfile_lock_read(struct manifest *manifest, struct error *err)
{
    auto_tree struct tree root = {0};
    if (manifest_parse_json(&root, manifest, err) < 0)
        return -1;
    tree_visit(&root, (const char *const[]){"*.*", NULL}, add_pipenv, manifest);
    return 0;
}
