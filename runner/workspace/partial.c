/* Completing a commit of a partial clone. libgit2 knows nothing of promised objects, and only the
 * git program has the user's credentials, so this runs git with a second object directory. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/process.h"
#include "runner/workspace/repository.h"

/* Each round can reveal one more level: the commit's trees, then their blobs. */
#define MOST_ROUNDS 4

static int note_promisor(const git_config_entry *entry, void *remote)
{
    int promises = 0;
    if (text_is(entry->name, "extensions.partialclone") && entry->value)
        replace_text(remote, copy_text(entry->value));
    else if (text_starts(entry->name, "remote.") && text_ends(entry->name, ".promisor") &&
             git_config_parse_bool(&promises, entry->value) == 0 && promises)
        replace_text(remote, copy_span(entry->name + strlen("remote."),
                                       strlen(entry->name) - strlen("remote..promisor")));
    return 0;
}

char *repository_promisor(const struct repository *repository)
{
    auto_git(config) *config = NULL;
    char *remote = NULL;
    if (git_repository_config_snapshot(&config, repository->git) == 0)
        git_config_foreach(config, note_promisor, &remote);
    return remote;
}

/* With no `directory`, git uses the repository's own. */
static void build_environment(const struct repository *repository, const char *directory,
                              struct strings *environment)
{
    static const char *const replaced[] = {"GIT_DIR=", "GIT_COMMON_DIR=", "GIT_OBJECT_DIRECTORY=",
                                           "GIT_ALTERNATE_OBJECT_DIRECTORIES="};
    for (char **entry = environ; *entry; entry++) {
        bool keep = true;
        for (size_t i = 0; i < LENGTH(replaced); i++)
            keep &= !text_starts(*entry, replaced[i]);
        if (keep)
            strings_add(environment, *entry);
    }
    if (!directory)
        return;
    strings_adopt(environment, format("GIT_OBJECT_DIRECTORY=%s", directory));
    strings_adopt(environment,
                  format("GIT_ALTERNATE_OBJECT_DIRECTORIES=%s/objects", repository->common));
}

static int run_git(char *const *argv, const struct strings *environment, const struct buffer *input,
                   struct buffer *out, struct error *err)
{
    auto_buffer struct buffer complaint = {0};
    int status = process_run(argv, environment->items, input, out, &complaint, err);
    auto_free char *reason = text_trim(buffer_text(&complaint));
    return status > 0 ? error_set(err, "git says: %s", reason) : status;
}

static int list_missing(char *path, char *commit, char *filter, const struct strings *environment,
                        struct buffer *missing, struct error *err)
{
    char *argv[] = {"git",       "-C",   path,   "rev-list", "--objects", "--missing=print",
                    "--no-walk", filter, commit, NULL};
    auto_buffer struct buffer out = {0};
    auto_strings struct strings lines = {0};
    if (run_git(argv, environment, NULL, &out, err) < 0)
        return -1;
    strings_split(&lines, buffer_text(&out), '\n');
    strings_each (line, &lines) {
        if (*line == '?')
            buffer_format(missing, "%s\n", line + 1);
    }
    return 0;
}

static int fetch(const struct repository *repository, char *remote, char *commit, char *filter,
                 const struct strings *environment, struct error *err)
{
    /* clang-format off */
    char *argv[] = {
        "git", "-C", repository->path, "-c", "fetch.negotiationAlgorithm=noop", "-c", "gc.auto=0",
        "-c", "maintenance.auto=false", "-c", "core.hooksPath=/dev/null", "fetch", "--no-tags",
        "--no-write-fetch-head", "--recurse-submodules=no", "--filter=blob:none", "--stdin", "--",
        remote, NULL};
    /* clang-format on */
    for (int round = 0; round < MOST_ROUNDS; round++) {
        auto_buffer struct buffer missing = {0};
        auto_buffer struct buffer out = {0};
        if (list_missing(repository->path, commit, filter, environment, &missing, err) < 0)
            return -1;
        if (missing.length == 0)
            return 0;
        if (run_git(argv, environment, &missing, &out, err) < 0)
            return -1;
    }
    return error_set(err, "the remote did not send them");
}

/* `filter` tells rev-list which objects matter. */
static int complete(const struct repository *repository, const git_oid *commit, char *filter,
                    const char *directory, struct error *err)
{
    auto_free char *remote = repository_promisor(repository);
    if (!remote)
        return 0;
    if (directory && directory_make(AT_FDCWD, directory, 0755) < 0)
        return error_errno(err, "cannot create %s", directory);
    auto_strings struct strings environment = {0};
    build_environment(repository, directory, &environment);
    struct id_text id = git_id_text(commit);
    if (fetch(repository, remote, id.hex, filter, &environment, err) == 0)
        return 0;
    error_context(err, "%s is a partial clone, and the missing files of %.12s cannot be fetched",
                  repository->path, id.hex);
    return error_fix(err, "make the remote %s reachable, or use a full clone", remote);
}

int repository_fetch_missing(const struct repository *repository, const git_oid *commit,
                             const char *directory, struct error *err)
{
    return complete(repository, commit, "--no-filter", directory, err);
}

int repository_fetch_trees(const struct repository *repository, const git_oid *commit,
                           struct error *err)
{
    return complete(repository, commit, "--filter=blob:none", NULL, err);
}
