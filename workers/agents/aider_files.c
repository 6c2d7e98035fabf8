#include "workers/agents/aider_files.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"

#define OWN_PREFIX ".aider."
#define TAGS_CACHE ".aider.tags.cache.v4"
#define PRICES ".aider/caches/model_prices_and_context_window.json"
/* On the workspace's filesystem, and never part of a patch. */
#define ASIDE EVENTS_DIRECTORY "/aside"

static const char *const configuration[] = {".env", ".aider.conf.yml", ".aider.model.settings.yml",
                                            ".aider.model.metadata.json", NULL};

static int set_aside(struct aider_files *files, const char *name, struct error *err)
{
    struct stat status;
    if (fstatat(files->top, name, &status, AT_SYMLINK_NOFOLLOW) < 0 || S_ISDIR(status.st_mode))
        return 0;
    auto_free char *hidden = path_join(ASIDE, name);
    auto_free char *folder = path_parent(hidden);
    if (directory_make(files->top, folder, 0700) < 0 ||
        renameat(files->top, name, files->top, hidden) < 0)
        return error_errno(err, "cannot keep %s from Aider", name);
    strings_add(&files->aside, name);
    return 0;
}

/* A failure costs only tidiness. */
static void seed(int top, const char *path, const char *content)
{
    auto_free char *directory = path_parent(path);
    if (!file_exists(top, path) && directory_make(top, directory, 0755) == 0)
        file_write(top, path, content, strlen(content), 0644);
}

int aider_files_prepare(struct aider_files *files, const struct work *work, struct error *err)
{
    const char *here = work->task->working_directory;
    files->top = work->top_fd;
    if (directory_list(files->top, ".", SIZE_MAX, &files->before) < 0) {
        strings_free(&files->before);
        return error_errno(err, "cannot list the workspace");
    }
    for (const char *const *name = configuration; *name; name++) {
        auto_free char *nearer = here ? path_join(here, *name) : NULL;
        if (set_aside(files, *name, err) < 0 || (nearer && set_aside(files, nearer, err) < 0))
            return -1;
    }
    /* The cache ignores itself, in case the run is stopped before we can remove it. */
    if (!file_exists(files->top, TAGS_CACHE))
        seed(files->top, TAGS_CACHE "/.gitignore", "*\n");
    /* With no list of prices, it would try to download one. */
    const char *home = getenv("HOME");
    auto_free char *prices = home ? path_join(home, PRICES) : NULL;
    if (prices)
        seed(files->top, prices, "{\"none\": {}}\n");
    return 0;
}

void aider_files_restore(struct aider_files *files)
{
    strings_each (name, &files->aside) {
        auto_free char *hidden = path_join(ASIDE, name);
        if (renameat(files->top, hidden, files->top, name) < 0)
            work_note("cannot put %s back, so the patch deletes it: %m", name);
    }
    strings_free(&files->aside);
}

void aider_files_tidy(struct aider_files *files)
{
    aider_files_restore(files);
    auto_strings struct strings names = {0};
    if (files->before.count)
        directory_list(files->top, ".", SIZE_MAX, &names);
    strings_each (name, &names) {
        if (text_starts(name, OWN_PREFIX) && !text_among(name, configuration) &&
            !strings_has_sorted(&files->before, name))
            tree_remove(files->top, name);
    }
    strings_free(&files->before);
}
