#include "runner/workspace/repository/repository.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/words.h"
#include "runner/workspace/repository/git_directory.h"
#include "runner/workspace/repository/mirror.h"
#include "runner/workspace/repository/references.h"

static int refuse_missing(const char *path, struct error *err)
{
    if (!file_exists(AT_FDCWD, path))
        return error_usage(err, "there is no repository at %s: the path does not exist", path);
    error_usage(err, "%s is not a git repository", path);
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISDIR(status.st_mode))
        return error_fix(err, "it is a file; name a directory");
    return error_fix(err, "make it one: git init && git add -A && git commit");
}

/* For a checkout or a bare repository that libgit2 would not open. */
static bool has_extension(const char *path, const char *key, const char *value)
{
    auto_free char *inner = path_join(path, ".git/config");
    auto_free char *bare = path_join(path, "config");
    auto_git(config) *config = NULL;
    git_buf found = {0};
    bool has = git_config_open_ondisk(&config, file_exists(AT_FDCWD, inner) ? inner : bare) == 0 &&
               git_config_get_string_buf(&found, config, key) == 0 && text_is(found.ptr, value);
    git_buf_dispose(&found);
    return has;
}

static int refuse(const char *path, int status, struct error *err)
{
    if (status == GIT_ENOTFOUND)
        return refuse_missing(path, err);
    error_git(err, "cannot open the repository %s", path);
    err->usage = true;
    if (has_extension(path, "extensions.objectformat", "sha256")) {
        error_usage(err, "%s is a SHA-256 repository, which skep cannot read", path);
        return error_fix(err, "convert a copy to SHA-1 with git fast-export and git fast-import");
    }
    return -1;
}

/* A job gets each object directory with its owner's rights. Another user must not be able to make
 * root hand over just any directory, by naming it as an alternate. */
static int check_owners(const struct repository *repository, struct error *err)
{
    struct stat own, other;
    if (geteuid() != 0 || stat(repository->common, &own) < 0 || own.st_uid == 0)
        return 0;
    strings_each (directory, &repository->objects) {
        if (stat(directory, &other) == 0 && other.st_uid == own.st_uid)
            continue;
        error_usage(err, "%s belongs to user %u, but takes objects from %s, which does not",
                    repository->path, own.st_uid, directory);
        return error_fix(err, "run skep as that user, or on a clone made with --dissociate");
    }
    return 0;
}

int repository_open_at(struct repository *repository, const char *path, const char *subdirectory,
                       struct error *err)
{
    if (!*path)
        return error_usage(err, "the repository's path is empty; for this directory, pass .");
    if (git_start(err) < 0)
        return -1;
    int status = references_open(&repository->git, path);
    if (status < 0 || references_prepare(repository->git) < 0)
        return refuse(path, status, err);
    const char *checkout = git_repository_workdir(repository->git);
    repository->common = path_resolve(git_repository_commondir(repository->git));
    repository->path = path_resolve(checkout ? checkout : repository->common);
    repository->subdirectory = copy_text(subdirectory);
    repository->identity = repository_identity_of(repository, subdirectory);
    repository->name = path_join(repository->path, subdirectory);
    git_directory_objects(repository->common, &repository->objects);
    return check_owners(repository, err);
}

void repository_close(struct repository *repository)
{
    repository_release(&repository->git);
    free_at(&repository->path);
    free_at(&repository->common);
    free_at(&repository->subdirectory);
    free_at(&repository->identity);
    free_at(&repository->name);
    free_at(&repository->url);
    strings_free(&repository->objects);
    array_each (loan, &repository->loans)
        free(loan->directory);
    free_at(&repository->loans.items);
    repository->loans.count = 0;
}

bool revision_is_id(const char *revision)
{
    return strspn(revision, "0123456789abcdefABCDEF") == GIT_OID_HEXSZ &&
           strlen(revision) == GIT_OID_HEXSZ;
}

const char *revision_short_name(const char *revision)
{
    const char *local = path_within(revision, "refs/heads");
    const char *remote = path_within(revision, "refs/remotes");
    return local ? local : remote ? remote : revision;
}

/* Where a mirror keeps what the remote means by a name, in the order that git tries them. */
static void add_remote_spellings(const char *ref, struct strings *spellings)
{
    auto_free char *name = copy_span(ref, strcspn(ref, "~^"));
    const char *rest = text_starts(ref, "refs/") ? ref + strlen("refs/") : ref;
    if (revision_is_id(name) || text_is(name, "HEAD") || text_starts(rest, "origin/"))
        return;
    auto_free char *other = mirror_other_name(ref);
    if (other)
        strings_adopt(spellings, format(MIRROR_OTHERS "%s", rest));
    if (text_starts(rest, "heads/")) {
        strings_adopt(spellings, format(MIRROR_BRANCHES "%s", rest + strlen("heads/")));
    } else if (rest == ref && !text_starts(rest, "tags/")) {
        strings_adopt(spellings, format("refs/tags/%s", ref));
        strings_adopt(spellings, format(MIRROR_BRANCHES "%s", ref));
    }
}

static int find_object(const struct repository *repository, const char *ref, git_object **object)
{
    auto_strings struct strings spellings = {0};
    if (repository->url)
        add_remote_spellings(ref, &spellings);
    strings_each (spelling, &spellings) {
        if (references_parse(object, repository->git, spelling) == 0)
            return 0;
    }
    return references_parse(object, repository->git, ref);
}

char *repository_branch_named(const struct repository *repository, const char *ref)
{
    auto_git(reference) *reference = NULL;
    auto_strings struct strings spellings = {0};
    if (repository->url && ref)
        add_remote_spellings(ref, &spellings);
    strings_add(&spellings, !ref || text_is(ref, "@") ? "HEAD" : ref);
    strings_each (spelling, &spellings) {
        if (!reference && !revision_is_id(spelling))
            git_reference_dwim(&reference, repository->git, spelling);
    }
    const char *name = reference ? git_reference_name(reference) : "";
    if (repository->url && text_starts(name, MIRROR_OTHERS))
        return format("refs/%s", name + strlen(MIRROR_OTHERS));
    return text_starts(name, "refs/") && !text_starts(name, "refs/tags/") ? copy_text(name) : NULL;
}

static int refuse_at_remote(const char *url, const char *ref, struct error *err)
{
    auto_free char *quoted = words_quote(url);
    if (ref)
        error_usage(err, "%s names no commit in %s", ref, url);
    else
        error_usage(err, "%s has no default branch with a commit", url);
    return error_fix(err, "list what --ref can name: git ls-remote %s", quoted);
}

int repository_resolve(const struct repository *repository, const char *ref, git_oid *commit,
                       git_oid *tree, struct error *err)
{
    auto_git(object) *named = NULL;
    auto_git(object) *peeled = NULL;
    if (find_object(repository, ref ? ref : "HEAD", &named) == 0 &&
        git_object_peel(&peeled, named, GIT_OBJECT_COMMIT) == 0) {
        *commit = *git_object_id(peeled);
        *tree = *git_commit_tree_id((const git_commit *)peeled);
        return 0;
    }
    if (repository->url)
        return refuse_at_remote(repository->url, ref, err);
    error_git(err, "%s names no commit in %s", ref ? ref : "HEAD", repository->path);
    err->usage = true;
    auto_free char *quoted = words_quote(repository->path);
    if (ref || git_repository_head_unborn(repository->git) != 1)
        return error_fix(err, "list its branches: git -C %s branch -a", quoted);
    error_usage(err, "%s has no commit yet on its current branch", repository->path);
    return error_fix(err, "a job starts from a commit: make one, or name another with --ref");
}
