#include "castes/audit/survey.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/glob.h"
#include "common/path.h"
#include "common/process.h"

struct search {
    struct survey *survey;
    const char *top;
    int top_fd;
    const char *scope;    /* the working directory, from the top */
    struct strings files; /* all that a patch could change, sorted */
};

/* Git leaves out what a set-up installed, which has manifests of its own. */
static int list_files(struct search *search, struct error *err)
{
    char *argv[] = {"git",      "-C",       (char *)search->top,  "ls-files", "-z",
                    "--cached", "--others", "--exclude-standard", NULL};
    auto_buffer struct buffer out = {0};
    auto_buffer struct buffer complaint = {0};
    int status = process_run(argv, environ, NULL, &out, &complaint, err);
    if (status > 0)
        error_set(err, "git failed: %s", buffer_text(&complaint));
    if (status != 0)
        return error_context(err, "cannot list the project's files");
    for (size_t at = 0; at < out.length; at += strlen(out.data + at) + 1)
        strings_add(&search->files, out.data + at);
    strings_sort(&search->files);
    return 0;
}

struct manifest *audit_survey_find(const struct survey *survey, const char *path)
{
    array_each (manifest, survey) {
        if (text_is(manifest->path, path))
            return manifest;
    }
    return NULL;
}

static void read_manifest(const struct search *search, struct manifest *manifest)
{
    auto_error struct error err = {0};
    if (!manifest->format->read) {
        manifest_add_unchecked(manifest, "", "", 0, WHY_UNREAD_KIND);
    } else if (manifest_load(manifest, search->top_fd, &err) < 0) {
        manifest_forget(manifest);
        manifest->fault = error_text(&err);
    }
}

/* Gives the file that `path` leads to, or NULL if that is none of the repository's. It may move
 * the other items. */
static struct manifest *add_file(struct search *search, const char *path,
                                 const struct file_format *format)
{
    auto_free char *whole = path_join(search->top, path);
    auto_free char *real = path_resolve(whole);
    const char *inner = path_within(real, search->top);
    if (!inner || !strings_has_sorted(&search->files, inner) || !file_exists(AT_FDCWD, real))
        return NULL;
    struct manifest *manifest = audit_survey_find(search->survey, inner);
    if (manifest)
        return manifest;
    manifest = array_add(search->survey);
    manifest->path = copy_text(inner);
    manifest->format = format;
    manifest->group = search->survey->count;
    read_manifest(search, manifest);
    return manifest;
}

/* An edit there would break a checksum, or be lost at the next install. */
static bool pass_over_copy(struct search *search, const char *path, const char *inner)
{
    static const char *const names[] = {"node_modules", "vendor", "site-packages", NULL};
    for (const char *end; (end = strchr(inner, '/')); inner = end + 1) {
        auto_free char *name = copy_span(inner, (size_t)(end - inner));
        if (text_among(name, names)) {
            strings_adopt(&search->survey->passed_over, copy_span(path, (size_t)(end - path)));
            return true;
        }
    }
    return false;
}

static void add_named_files(struct search *search)
{
    strings_each (path, &search->files) {
        const struct file_format *kind = file_format_of(path);
        const char *inner = *search->scope ? path_within(path, search->scope) : path;
        /* What is hidden from the job is listed, but absent. */
        if (!kind || !inner || !file_exists(search->top_fd, path) ||
            pass_over_copy(search, path, inner) || add_file(search, path, kind))
            continue;
        struct manifest *link = array_add(search->survey);
        link->path = copy_text(path);
        link->format = kind;
        link->fault = format("%s: it is a link to no file of the repository", path);
    }
    strings_sort(&search->survey->passed_over);
}

static void join_groups(struct survey *survey, size_t kept, size_t merged)
{
    array_each (manifest, survey) {
        if (manifest->group == merged)
            manifest->group = kept;
    }
}

static void follow_inclusion(struct search *search, size_t index, struct inclusion inclusion)
{
    struct manifest *manifest = &search->survey->items[index];
    if (strstr(inclusion.path, "://") || strstr(inclusion.path, "${") || *inclusion.path == '/') {
        manifest_add_unchecked(manifest, inclusion.path, "", inclusion.at,
                               WHY_INCLUDED_FROM_OUTSIDE);
        return;
    }
    auto_free char *folder = path_parent(manifest->path);
    auto_free char *path = path_join(folder, inclusion.path);
    const struct manifest *included = add_file(search, path, REQUIREMENTS_FORMAT);
    manifest = &search->survey->items[index];
    if (included)
        join_groups(search->survey, manifest->group, included->group);
    else if (!manifest->fault)
        manifest->fault =
            format("%s: line %zu: it includes %s, which is not a file of the repository",
                   manifest->path, manifest_line(manifest, inclusion.at), inclusion.path);
}

/* The lock files of Yarn 1 and Bun name no members, so the package.json beside them must. */
static bool workspaces_list(const struct search *search, const struct manifest *lock,
                            const char *inner)
{
    auto_free char *folder = path_parent(lock->path);
    cleanup(manifest_free) struct manifest root = {.path = path_join(folder, "package.json"),
                                                   .format = file_format_of("package.json")};
    read_manifest(search, &root);
    strings_each (member, &root.members) {
        auto_free char *pattern = path_tidy(member);
        if (glob_matches(pattern, inner))
            return true;
    }
    return false;
}

/* Whether a lock file has a manifest in the folder `inner` below it as a workspace member. */
static bool lock_claims(const struct search *search, const struct manifest *lock,
                        const struct manifest *manifest, const char *inner)
{
    return strings_has(&lock->members, manifest->package ? manifest->package : inner) ||
           (lock->format->ecosystem == ECOSYSTEM_NPM && workspaces_list(search, lock, inner));
}

static void look_for_lock(struct search *search, size_t index, const char *folder,
                          const struct file_format *format)
{
    struct survey *survey = search->survey;
    size_t before = survey->count;
    auto_free char *path = path_join(folder, format->name);
    struct manifest *lock = add_file(search, path, format), *manifest = &survey->items[index];
    if (!lock)
        return;
    auto_free char *own = path_parent(manifest->path);
    const char *inner = *folder ? path_within(own, folder) : own;
    if (!*inner || lock_claims(search, lock, manifest, inner))
        strings_add(&manifest->locks, lock->path);
    else if (survey->count > before)
        manifest_free(&survey->items[--survey->count]);
}

/* The nearest folder that has any, from the manifest's own upwards. */
static void find_locks(struct search *search, size_t index)
{
    const struct survey *survey = search->survey;
    const char *name = survey->items[index].format->name;
    auto_free char *folder = copy_text(survey->items[index].path);
    while (*folder && !survey->items[index].locks.count) {
        replace_text(&folder, path_parent(folder));
        for (const struct file_format *format = file_formats; format->name; format++) {
            if (text_is(format->locks, name))
                look_for_lock(search, index, folder, format);
        }
    }
}

static void sift_checksums(const struct survey *survey)
{
    array_each (go_sum, survey) {
        if (go_sum->format->read != go_sum_read)
            continue;
        auto_free char *folder = path_parent(go_sum->path);
        auto_free char *path = path_join(folder, go_sum->format->locks);
        go_sum_mark_unused(go_sum, audit_survey_find(survey, path));
    }
}

int audit_survey_take(struct survey *survey, const char *top, struct error *err)
{
    auto_free char *here = path_absolute(".");
    auto_close int top_fd = directory_open(AT_FDCWD, top);
    struct search search = {survey, top, top_fd, .scope = path_within(here, top)};
    if (top_fd < 0 || !search.scope)
        return error_set(err, "%s is not in the workspace %s", here, top);
    if (list_files(&search, err) < 0)
        return -1;
    add_named_files(&search);
    for (size_t i = 0; i < survey->count; i++) {
        for (size_t j = 0; j < survey->items[i].inclusions.count; j++)
            follow_inclusion(&search, i, survey->items[i].inclusions.items[j]);
        find_locks(&search, i);
    }
    sift_checksums(survey);
    strings_free(&search.files);
    return 0;
}

int survey_save(struct survey *survey, const char *top, struct error *err)
{
    auto_close int top_fd = directory_open(AT_FDCWD, top);
    bool edited = false;
    array_each (manifest, survey) {
        edited |= manifest->edits.count > 0;
        if (manifest_save(manifest, top_fd, err) < 0)
            return -1;
    }
    if (!edited)
        return 0;
    audit_survey_free(survey);
    return audit_survey_take(survey, top, err);
}

void audit_survey_free(struct survey *survey)
{
    array_each (manifest, survey)
        manifest_free(manifest);
    free(survey->items);
    strings_free(&survey->passed_over);
    *survey = (struct survey){0};
}
