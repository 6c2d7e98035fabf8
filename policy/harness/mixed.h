/* Files that hold source as well as tests or harness. Each function gives false, and leaves the
 * division as it was, for a file that is not of its kind. */
#pragma once

#include "policy/harness/files.h"

/* manifests.c: package.json, pyproject.toml and the like. */
bool is_manifest(const char *path);
bool divide_manifest(const struct change *change, bool in_new_folder, struct division *division);
/* inline_tests.c: a Rust source, or a Python one whose tests are run. */
bool divide_inline_tests(const struct change *change, struct division *division);

/* The names of the compiled sources that a change adds and removes, without folder or ending. */
struct compiled {
    struct strings added, removed; /* sorted */
};

/* build_lists.c: notes one such file, if it is one. */
void compiled_note(struct compiled *compiled, const char *path, bool is_added);
/* build_lists.c: a build file's lists of sources, its versions and its dependencies are source. */
bool divide_build_file(const struct change *change, const struct compiled *compiled,
                       struct division *division);
