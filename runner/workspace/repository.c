#include "runner/workspace/repository.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/words.h"

/* As in git. */
#define DEEPEST_ALTERNATE 5

static void find_objects(const char *directory, int depth, struct strings *found)
{
    auto_free char *real = realpath(directory, NULL);
    if (!real || depth > DEEPEST_ALTERNATE || strings_has(found, real))
        return;
    strings_add(found, real);
    auto_free char *list = path_join(real, "info/alternates");
    auto_buffer struct buffer text = {0};
    auto_strings struct strings lines = {0};
    file_read(AT_FDCWD, list, MIB, &text);
    strings_split(&lines, buffer_text(&text), '\n');
    strings_each (line, &lines) {
        auto_free char *alternate = path_join(*line == '/' ? "" : real, line);
        if (*line != '#')
            find_objects(alternate, depth + 1, found);
    }
}

static int refuse_missing(const char *path, struct error *err)
{
    if (strstr(path, "://") || text_starts(path, "git@")) {
        error_usage(err, "%s is a URL, and skep works on a local repository", path);
        return error_fix(err, "clone it first, and name the clone");
    }
    if (!file_exists(AT_FDCWD, path))
        return error_usage(err, "there is no repository at %s: the path does not exist", path);
    error_usage(err, "%s is not a git repository", path);
    cleanup(git_buf_dispose) git_buf found = {0};
    if (git_repository_discover(&found, path, 0, NULL) < 0)
        return error_fix(err, "make it one: git init && git add -A && git commit");
    auto_free char *tidy = path_tidy(found.ptr);
    auto_free char *top = text_ends(tidy, "/.git") ? path_parent(tidy) : copy_text(tidy);
    return error_fix(err, "it lies inside one; name its top: %s", top);
}

static int refuse(const char *path, int status, struct error *err)
{
    if (status == GIT_ENOTFOUND)
        return refuse_missing(path, err);
    error_git(err, "cannot open the repository %s", path);
    err->usage = true;
    if (strcasestr(err->cause, "objectformat") || strstr(err->cause, "sha256")) {
        error_usage(err, "%s is a SHA-256 repository, which libgit2 cannot read", path);
        return error_fix(err, "convert a copy to SHA-1 with git fast-export and git fast-import");
    }
    if (strcasestr(err->cause, "refstorage")) {
        error_usage(err, "%s keeps its references in a reftable, which libgit2 cannot read", path);
        return error_fix(err, "convert it: git refs migrate --ref-format=files");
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

int repository_open(struct repository *repository, const char *path, struct error *err)
{
    if (!*path)
        return error_usage(err, "the repository's path is empty; for this directory, pass .");
    if (git_start(err) < 0)
        return -1;
    int status =
        git_repository_open_ext(&repository->git, path, GIT_REPOSITORY_OPEN_NO_SEARCH, NULL);
    if (status < 0)
        return refuse(path, status, err);
    const char *checkout = git_repository_workdir(repository->git);
    repository->common = path_resolve(git_repository_commondir(repository->git));
    repository->path = path_resolve(checkout ? checkout : repository->common);
    auto_free char *objects = path_join(repository->common, "objects");
    find_objects(objects, 0, &repository->objects);
    return check_owners(repository, err);
}

void repository_close(struct repository *repository)
{
    repository_release(&repository->git);
    free_at(&repository->path);
    free_at(&repository->common);
    strings_free(&repository->objects);
}

int repository_resolve(const struct repository *repository, const char *ref, git_oid *commit,
                       git_oid *tree, struct error *err)
{
    auto_git(object) *named = NULL;
    auto_git(object) *peeled = NULL;
    if (git_revparse_single(&named, repository->git, ref ? ref : "HEAD") == 0 &&
        git_object_peel(&peeled, named, GIT_OBJECT_COMMIT) == 0) {
        *commit = *git_object_id(peeled);
        *tree = *git_commit_tree_id((const git_commit *)peeled);
        return 0;
    }
    error_git(err, "%s names no commit in %s", ref ? ref : "HEAD", repository->path);
    err->usage = true;
    auto_free char *quoted = words_quote(repository->path);
    if (ref || git_repository_head_unborn(repository->git) != 1)
        return error_fix(err, "list its branches: git -C %s branch -a", quoted);
    error_usage(err, "%s has no commit yet on its current branch", repository->path);
    return error_fix(err, "a job starts from a commit: make one, or name another with --ref");
}
