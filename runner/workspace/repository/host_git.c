#include "runner/workspace/repository/host_git.h"

#include <string.h>
#include <unistd.h>

#include "common/process.h"
#include "runner/workspace/repository/url.h"

static void build_environment(const struct repository *repository, const char *objects,
                              struct strings *environment)
{
    /* skep may be run from a hook, where these describe some other repository. */
    static const char *const replaced[] = {"GIT_DIR=",
                                           "GIT_COMMON_DIR=",
                                           "GIT_OBJECT_DIRECTORY=",
                                           "GIT_ALTERNATE_OBJECT_DIRECTORIES=",
                                           "GIT_WORK_TREE=",
                                           "GIT_INDEX_FILE=",
                                           "GIT_NAMESPACE=",
                                           "GIT_QUARANTINE_PATH=",
                                           "GIT_SHALLOW_FILE=",
                                           "GIT_GRAFT_FILE="};
    for (char **entry = environ; *entry; entry++) {
        bool keep = true;
        for (size_t i = 0; i < LENGTH(replaced); i++)
            keep &= !text_starts(*entry, replaced[i]);
        if (keep)
            strings_add(environment, *entry);
    }
    if (!objects)
        return;
    strings_adopt(environment, format("GIT_OBJECT_DIRECTORY=%s", objects));
    strings_adopt(environment,
                  format("GIT_ALTERNATE_OBJECT_DIRECTORIES=%s/objects", repository->common));
}

int host_git_run(const struct repository *repository, const struct git_call *call,
                 struct strings *lines, struct error *err)
{
    auto_strings struct strings argv = {0};
    auto_strings struct strings environment = {0};
    auto_buffer struct buffer out = {0};
    auto_buffer struct buffer complaint = {0};
    strings_split(&argv, "git -c core.hooksPath=/dev/null -C", ' ');
    strings_add(&argv, repository->path);
    /* For safe.bareRepository. It skips git's check of the owner, so it is only for our own. */
    if (repository->url)
        strings_add(&argv, "--git-dir=.");
    for (const char *const *word = call->words; *word; word++)
        strings_add(&argv, *word);
    build_environment(repository, call->objects, &environment);
    int status =
        process_run_tied(argv.items, environment.items, call->input, &out, &complaint, err);
    if (lines)
        strings_split(lines, buffer_text(&out), '\n');
    if (status <= 0)
        return status;
    auto_free char *safe = url_hide_credentials(buffer_text(&complaint));
    auto_free char *reason = text_trim(safe);
    return *reason ? error_set(err, "git says: %s", reason)
                   : error_set(err, "git exited with status %d", status);
}

char *git_listed(const struct strings *listing, const char *prefix, const char *name)
{
    strings_each (line, listing) {
        const char *tab = strchr(line, '\t');
        if (tab && text_is(tab + 1, name) && text_starts(line, prefix))
            return copy_span(line + strlen(prefix), (size_t)(tab - line) - strlen(prefix));
    }
    return NULL;
}
