/* One manifest or lock file: its text, what it says of dependencies, and edits to it.
 * The struct owns its members. */
#pragma once

#include "common/buffer.h"
#include "common/error.h"
#include "common/formats/manifests/bounds.h"

/* Why a dependency has no version that can be judged. */
enum why_unchecked {
    WHY_NONE,
    WHY_UNPINNED,
    WHY_NOT_REGISTRY,
    WHY_OTHER_REGISTRY,
    WHY_WORKSPACE,
    WHY_NO_VERSION,
    WHY_REPLACED,
    WHY_VARIABLE,
    WHY_NO_REQUIREMENT,
    WHY_NO_REQUIREMENTS_FILE,
    WHY_UNREAD_KIND,
    WHY_INCLUDED_FROM_OUTSIDE,
    WHY_INCLUDED_ABSENT,
};

/* What a Python requirement is installed together with. */
enum installed {
    INSTALLED_WITH_PROJECT,  /* a dependency, an extra or a group */
    INSTALLED_AS_CONSTRAINT, /* it limits those, and overrides */
    INSTALLED_AS_OVERRIDE,   /* it replaces those */
    INSTALLED_FOR_BUILD,     /* the isolated environment of a build */
    INSTALLED_OVER_PROJECT,  /* an environment that has the project too */
    INSTALLED_APART,         /* one that does not */
};

struct dependency {
    char *name;
    char *key;  /* the name, normalised */
    char *spec; /* its version or range, as written */
    size_t at;  /* where that is in the text */
    enum dialect dialect;
    enum why_unchecked unchecked;
    char *hash;    /* the first of its --hash options, or NULL */
    char *catalog; /* "CATALOG KEY" of the entry that it is, or refers to; or NULL */
    char *marker;  /* the condition under which it applies, or NULL */
    enum installed installed;
    size_t environment; /* tells one of Hatch's from the others; 0 for the one that they inherit */
    bool shared;        /* its version has a YAML anchor, so an edit may change other entries */
    bool unused;        /* a checksum for a version that the build does not select */
};

struct inclusion {
    char *path; /* as written */
    size_t at;
};

struct edit {
    size_t at;
    size_t length;
    char *text;
};

struct manifest {
    char *path; /* from the top of the workspace */
    const struct file_format *format;
    struct buffer bytes;
    /* One byte for each code unit after the byte-order mark, so that an offset in it gives one in
     * `bytes`. What is not ASCII in UTF-16 or UTF-32 is a question mark. */
    struct buffer text;
    const struct encoding *encoding;
    struct {
        size_t *items;
        size_t count;
    } line_ends;

    struct {
        struct dependency *items;
        size_t count;
    } dependencies;
    struct {
        size_t *items;
        size_t count;
    } by_key; /* the places of those that its reader added, sorted by key and then by place */
    struct {
        struct inclusion *items;
        size_t count;
    } inclusions;
    struct {
        struct edit *items;
        size_t count;
    } edits;

    char *package;           /* the name that a Cargo.toml gives itself, or NULL */
    struct strings members;  /* a workspace's projects: folders, crates' names or patterns */
    struct strings excluded; /* go.mod's "module version" */
    size_t group;            /* shared by the files that include one another */
    size_t project;          /* the group of the pyproject.toml that names this file, or 0 */
    struct strings locks;    /* the paths of a manifest's lock files */
    char *fault;             /* why it cannot be read, or NULL */
};

/* Fills in the rest of one that has a path, a format with a reader, and its bytes. */
int manifest_read(struct manifest *manifest, struct error *err);
/* The same, with the bytes from its file. */
int manifest_load(struct manifest *manifest, int top, struct error *err);
/* Appends its bytes with the edits, which must not overlap. Every other byte is as it was. */
void manifest_edited(struct manifest *manifest, struct buffer *out);
int manifest_save(struct manifest *manifest, int top, struct error *err);
void manifest_free(struct manifest *manifest);
/* Drops what was read from it. */
void manifest_forget(struct manifest *manifest);

/* The next dependency with that key, in the file's order, or NULL. `after` is NULL for the first.
 */
const struct dependency *manifest_named(const struct manifest *manifest, const char *key,
                                        const struct dependency *after);
#define manifest_each(entry, manifest, key)                                                        \
    for (const struct dependency *(entry) = NULL; ((entry) = manifest_named(manifest, key, entry));)

size_t manifest_line(const struct manifest *manifest, size_t at);
/* Sets an error that names the file and the line, and gives -1. */
PRINTF(4, 5)
int manifest_fault(const struct manifest *manifest, size_t at, struct error *err,
                   const char *pattern, ...);

/* The result of these two lasts until the next is added. */
NEVER_NULL struct dependency *manifest_add(struct manifest *manifest, const char *name,
                                           const char *spec, size_t at, enum dialect dialect);
NEVER_NULL struct dependency *manifest_add_unchecked(struct manifest *manifest, const char *name,
                                                     const char *spec, size_t at,
                                                     enum why_unchecked why);

/* A line without its end. The struct owns `text`. */
struct text_line {
    char *text;
    size_t at;
    size_t next;
};

#define auto_line cleanup(text_line_free)

/* Steps a zeroed `line` through the text, and gives false at its end. */
bool manifest_next_line(const struct manifest *manifest, struct text_line *line);
void text_line_free(struct text_line *line);
