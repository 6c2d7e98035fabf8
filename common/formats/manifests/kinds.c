#include "common/formats/manifests/kinds.h"

#include <fnmatch.h>

#include "common/path.h"

#define NPM_RELOCK "npm install --package-lock-only"
#define NPM_UPGRADE "npm update --package-lock-only NAME"

const struct file_format file_formats[] = {
    {"requirements.txt", ECOSYSTEM_PYPI, .read = requirements_read},
    {"pyproject.toml", ECOSYSTEM_PYPI, .read = pyproject_read},
    {"package.json", ECOSYSTEM_NPM, .read = package_json_read},
    {"go.mod", ECOSYSTEM_GO, .read = go_mod_read},
    {"Cargo.toml", ECOSYSTEM_CRATES, .read = cargo_toml_read},

    {"poetry.lock", ECOSYSTEM_PYPI, python_lock_read, "pyproject.toml", "poetry lock",
     "poetry update --lock NAME"},
    {"uv.lock", ECOSYSTEM_PYPI, python_lock_read, "pyproject.toml", "uv lock",
     "uv lock --upgrade-package NAME==TO"},
    {"pdm.lock", ECOSYSTEM_PYPI, python_lock_read, "pyproject.toml", "pdm lock --update-reuse",
     "pdm update --no-sync NAME"},
    {"Pipfile.lock", ECOSYSTEM_PYPI, pipfile_lock_read, "Pipfile", "pipenv lock",
     "pipenv upgrade NAME==TO"},
    {"package-lock.json", ECOSYSTEM_NPM, package_lock_read, "package.json", NPM_RELOCK,
     NPM_UPGRADE},
    {"npm-shrinkwrap.json", ECOSYSTEM_NPM, package_lock_read, "package.json", NPM_RELOCK,
     NPM_UPGRADE},
    {"yarn.lock", ECOSYSTEM_NPM, yarn_lock_read, "package.json", "yarn install",
     "yarn up --recursive NAME || yarn upgrade NAME"},
    {"pnpm-lock.yaml", ECOSYSTEM_NPM, pnpm_lock_read, "package.json",
     "pnpm install --lockfile-only", "pnpm update --recursive --lockfile-only NAME"},
    {"bun.lock", ECOSYSTEM_NPM, .locks = "package.json", .relock = "bun install"},
    {"bun.lockb", ECOSYSTEM_NPM, .locks = "package.json", .relock = "bun install"},
    {"go.sum", ECOSYSTEM_GO, go_sum_read, "go.mod", "go mod tidy", "go get NAME@TO"},
    {"Cargo.lock", ECOSYSTEM_CRATES, cargo_lock_read, "Cargo.toml", "cargo update --workspace",
     "cargo update --package NAME@FROM --precise TO"},
    {0},
};

static bool names_requirements(const char *path)
{
    static const char *const patterns[] = {"requirements*", "*[-_.]requirements.*", "constraints*"};
    const char *name = path_name(path);
    if (fnmatch("*.txt", name, FNM_CASEFOLD) != 0 && !text_ends(name, ".in"))
        return false;
    for (size_t i = 0; i < LENGTH(patterns); i++) {
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    }
    return text_starts(path, "requirements/") || fnmatch("*/requirements/*", path, 0) == 0;
}

const struct file_format *file_format_of(const char *path)
{
    for (const struct file_format *format = file_formats; format->name; format++) {
        if (text_is(path_name(path), format->name))
            return format;
    }
    return names_requirements(path) ? REQUIREMENTS_FORMAT : NULL;
}
