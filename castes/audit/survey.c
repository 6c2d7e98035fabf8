#include "castes/audit/survey.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "castes/audit/ownership.h"
#include "common/file.h"
#include "common/path.h"
#include "common/process.h"

struct search {
    struct survey *survey;
    const char *top;
    int top_fd;
    const char *scope;    /* the working directory, from the top */
    struct strings files; /* all that a patch could change, sorted */
    struct strings locks; /* those of them that are named as lock files are */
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

static bool omit_if_excluded(struct search *search, const char *path)
{
    bool excluded = ownership_matches(&search->survey->terms->exclude, path);
    if (excluded)
        strings_add(&search->survey->omitted[OMITTED_EXCLUDED], path);
    return excluded;
}

/* The file of the repository that `path` leads to, or NULL. The caller frees it. */
static char *locate(const struct search *search, const char *path)
{
    auto_free char *whole = path_join(search->top, path);
    auto_free char *real = path_resolve(whole);
    const char *inner = path_within(real, search->top);
    if (!inner || !strings_has_sorted(&search->files, inner) || !file_exists(AT_FDCWD, real))
        return NULL;
    return copy_text(inner);
}

/* Gives the file that `path` leads to, or NULL if that is excluded or none of the repository's. It
 * may move the other items. */
static struct manifest *add_file(struct search *search, const char *path,
                                 const struct file_format *format)
{
    auto_free char *inner = locate(search, path);
    if (!inner || omit_if_excluded(search, inner))
        return NULL;
    struct manifest *manifest = audit_survey_find(search->survey, inner);
    if (manifest)
        return manifest;
    manifest = array_add(search->survey);
    manifest->path = copy_text(inner);
    /* A link or an inclusion must not have a file read as what it is not. */
    manifest->format = file_format_of(inner) ?: format;
    manifest->group = search->survey->count;
    read_manifest(search, manifest);
    return manifest;
}

static bool is_in_repository(const struct search *search, const char *path)
{
    auto_free char *inner = locate(search, path);
    return inner != NULL;
}

static format_reader *syntax_of(const struct file_format *kind)
{
    return kind->read == rye_lock_read ? requirements_read : kind->read;
}

static void add_bad_link(struct survey *survey, const char *path, const char *target)
{
    struct manifest *link = array_add(survey);
    link->path = copy_text(path);
    link->format = file_format_of(path);
    link->fault = format("%s: it is a link to %s", path, target);
}

static void add_own_file(struct search *search, const char *path)
{
    const struct file_format *kind = file_format_of(path);
    const struct manifest *file = kind ? add_file(search, path, kind) : NULL;
    if (!kind)
        strings_add(&search->survey->omitted[OMITTED_KIND], path);
    else if (!file && !is_in_repository(search, path))
        add_bad_link(search->survey, path, "no file of the repository");
    else if (file && syntax_of(file->format) != syntax_of(kind))
        add_bad_link(search->survey, path, "a file of another kind");
}

static bool is_in_a_workspace(const struct survey *survey, const char *path)
{
    const struct file_format *kind = file_format_of(path);
    auto_free char *folder = path_parent(path);
    array_each (root, survey) {
        if (kind && root->format->ecosystem == kind->ecosystem && !root->format->locks &&
            ownership_is_member(root, folder))
            return true;
    }
    return false;
}

/* Whatever its folders are called, a member of one of the project's workspaces is no fixture. */
static void add_members(struct search *search, const struct strings *doubtful)
{
    strings_each (path, doubtful) {
        if (is_in_a_workspace(search->survey, path))
            add_own_file(search, path);
        else
            strings_add(&search->survey->omitted[OMITTED_FIXTURE], path);
    }
}

static void add_named_files(struct search *search)
{
    struct survey *survey = search->survey;
    auto_strings struct strings doubtful = {0};
    strings_each (path, &search->files) {
        const struct file_format *kind = file_format_of(path);
        const char *inner = *search->scope ? path_within(path, search->scope) : path;
        if (kind && kind->locks)
            strings_add(&search->locks, path);
        /* What is hidden from the job is listed, but absent. */
        if (!inner || !(kind || file_kind_is_unread(path)) || !file_exists(search->top_fd, path))
            continue;
        bool included = ownership_matches(&survey->terms->include, path);
        /* An edit in a copy would break a checksum, or be lost at the next install. */
        size_t copy = included ? 0 : ownership_copy_length(inner);
        if (omit_if_excluded(search, path))
            continue;
        if (copy)
            strings_adopt(&survey->omitted[OMITTED_COPY],
                          copy_span(path, (size_t)(inner - path) + copy));
        else if (!included && ownership_looks_like_fixture(inner))
            strings_add(&doubtful, path);
        else
            add_own_file(search, path);
    }
    add_members(search, &doubtful);
}

static void join_groups(struct survey *survey, size_t kept, size_t merged)
{
    array_each (manifest, survey) {
        if (manifest->group == merged)
            manifest->group = kept;
    }
}

static void attach(struct manifest *part, const struct manifest *project)
{
    strings_merge(&part->locks, &project->locks);
    part->project = project->group;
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
    struct manifest *included = add_file(search, path, REQUIREMENTS_FORMAT);
    manifest = &search->survey->items[index];
    /* A pyproject.toml's files are its extras, which need not be installed together. */
    bool is_project = manifest->format->read == pyproject_read;
    if (included && is_project && included->format == REQUIREMENTS_FORMAT)
        attach(included, manifest);
    else if (included)
        join_groups(search->survey, manifest->group, included->group);
    else if (is_in_repository(search, path))
        return;
    else if (is_project)
        manifest_add_unchecked(manifest, inclusion.path, "", inclusion.at, WHY_INCLUDED_ABSENT);
    else if (!manifest->fault)
        manifest->fault =
            format("%s: line %zu: it includes %s, which is not a file of the repository",
                   manifest->path, manifest_line(manifest, inclusion.at), inclusion.path);
}

/* The lock files of Yarn 1 and Bun name no members, so the package.json beside them must. */
static bool workspaces_list(const struct search *search, const struct manifest *lock,
                            const struct manifest *manifest)
{
    auto_free char *own = path_parent(manifest->path);
    auto_free char *folder = path_parent(lock->path);
    cleanup(manifest_free) struct manifest root = {.path = path_join(folder, "package.json"),
                                                   .format = file_format_of("package.json")};
    read_manifest(search, &root);
    return ownership_is_member(&root, own);
}

/* Whether a lock file has a manifest in the folder `inner` below it as a workspace member. */
static bool lock_claims(const struct search *search, const struct manifest *lock,
                        const struct manifest *manifest, const char *inner)
{
    return strings_has(&lock->members, manifest->package ? manifest->package : inner) ||
           (lock->format->ecosystem == ECOSYSTEM_NPM && workspaces_list(search, lock, manifest));
}

static void look_for_lock(struct search *search, size_t index, const char *folder, const char *path)
{
    struct survey *survey = search->survey;
    size_t before = survey->count;
    struct manifest *lock = add_file(search, path, file_format_of(path)),
                    *manifest = &survey->items[index];
    if (!lock)
        return;
    auto_free char *own = path_parent(manifest->path);
    const char *inner = *folder ? path_within(own, folder) : own;
    if (lock->format->locks && (!*inner || lock_claims(search, lock, manifest, inner)))
        strings_add(&manifest->locks, lock->path);
    else if (survey->count > before)
        manifest_free(&survey->items[--survey->count]);
}

/* The nearest folder that has any, from the manifest's own upwards. */
static void find_locks(struct search *search, size_t index)
{
    const struct survey *survey = search->survey;
    const struct file_format *kind = survey->items[index].format;
    const char *name = kind->part_of ? kind->part_of : kind->name;
    if (kind->locks || kind == REQUIREMENTS_FORMAT)
        return;
    auto_free char *folder = copy_text(survey->items[index].path);
    while (*folder && !survey->items[index].locks.count) {
        replace_text(&folder, path_parent(folder));
        strings_each (path, &search->locks) {
            const char *inner = *folder ? path_within(path, folder) : path;
            if (inner && !strchr(inner, '/') && text_is(file_format_of(path)->locks, name))
                look_for_lock(search, index, folder, path);
        }
    }
}

static bool refers_to_catalog(const struct manifest *manifest)
{
    array_each (dependency, &manifest->dependencies) {
        if (dependency->catalog && dependency->unchecked == WHY_WORKSPACE)
            return true;
    }
    return false;
}

/* The audit of one member of a workspace needs the catalogs above its folder. */
static void find_catalogs(struct search *search, size_t index)
{
    if (!refers_to_catalog(&search->survey->items[index]))
        return;
    auto_free char *folder = copy_text(search->scope);
    while (*folder) {
        replace_text(&folder, path_parent(folder));
        for (const struct file_format *format = file_formats; format->name; format++) {
            auto_free char *path = path_join(folder, format->name);
            if (format->read == catalogs_read && add_file(search, path, format))
                return;
        }
    }
}

/* One that a project's own file includes has been read after all. */
static void settle_omissions(struct survey *survey)
{
    auto_strings struct strings fixtures = survey->omitted[OMITTED_FIXTURE];
    survey->omitted[OMITTED_FIXTURE] = (struct strings){0};
    strings_each (path, &fixtures) {
        if (!audit_survey_find(survey, path))
            strings_add(&survey->omitted[OMITTED_FIXTURE], path);
    }
    for (enum omission why = 0; why < OMISSIONS; why++)
        strings_sort(&survey->omitted[why]);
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
        find_locks(&search, i);
        find_catalogs(&search, i);
        for (size_t j = 0; j < survey->items[i].inclusions.count; j++)
            follow_inclusion(&search, i, survey->items[i].inclusions.items[j]);
    }
    sift_checksums(survey);
    settle_omissions(survey);
    strings_free(&search.locks);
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
    for (enum omission why = 0; why < OMISSIONS; why++)
        strings_free(&survey->omitted[why]);
    *survey = (struct survey){.terms = survey->terms};
}
