/* Reads pyproject.toml, and Python's lock files. */
#include <string.h>
#include <strings.h>

#include "common/formats/manifests/kinds.h"
#include "common/formats/manifests/structured.h"

static const char *const requirement_places[] = {
    "build-system.requires.*",           "project.dependencies.*",
    "project.optional-dependencies.*.*", "dependency-groups.*.*",
    "tool.uv.dev-dependencies.*",        "tool.uv.constraint-dependencies.*",
    "tool.uv.override-dependencies.*",   "tool.pdm.dev-dependencies.*.*",
    "tool.hatch.envs.*.dependencies.*",  NULL,
};

static const char *const poetry_places[] = {
    "tool.poetry.dependencies.*",
    "tool.poetry.dev-dependencies.*",
    "tool.poetry.group.*.dependencies.*",
    NULL,
};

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

static void add_constraint(struct manifest *manifest, const char *name, const struct tree *value)
{
    const struct tree *version = value->text ? value : tree_get(value, "version");
    if (is_elsewhere(value))
        manifest_add_unchecked(manifest, name, "", value->at, WHY_NOT_REGISTRY);
    else if (version && version->text)
        manifest_add(manifest, name, version->text, version->at, DIALECT_POETRY);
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
    tree_visit(&root, requirement_places, add_requirement, manifest);
    tree_visit(&root, poetry_places, add_poetry, manifest);
    tree_visit(&root, (const char *const[]){"tool.uv.sources.*", NULL}, apply_source, manifest);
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
