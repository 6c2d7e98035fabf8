#include "runner/workspace/watch.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/stat.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/lfs.h"
#include "runner/workspace/submodules.h"

static char *stamp(const char *path)
{
    struct stat status;
    if (stat(path, &status) < 0)
        return copy_text("");
    return format("%ju %jd %jd.%ld", (uintmax_t)status.st_ino, (intmax_t)status.st_size,
                  (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

static char *answer(const struct repository *repository, const char *question)
{
    const char *subject = question + 1;
    switch (*question) {
    case ASK_WORKTREE:
        return format("%s\n%s", repository->path, git_repository_path(repository->git));
    case ASK_EXISTS:
        return copy_text(file_exists(AT_FDCWD, subject) ? "yes" : "");
    case ASK_LFS_STORE:
        return lfs_find_store(subject);
    case ASK_SUBMODULES:
        return submodules_initialised(subject);
    default:
        return stamp(subject);
    }
}

const char *watch_ask(struct watch *watch, enum question question, const char *subject)
{
    char *asked = format("%c%s", question, subject), *given = answer(watch->repository, asked);
    strings_adopt(&watch->items, asked);
    strings_adopt(&watch->items, given);
    return given;
}

void watch_stamp(struct watch *watch, const char *directory, const char *name)
{
    auto_free char *path = path_join(directory, name);
    watch_ask(watch, ASK_STAMP, path);
}

void watch_truncate(struct watch *watch, size_t count)
{
    while (watch->items.count > count)
        free_at(&watch->items.items[--watch->items.count]);
}

void watch_changes(const struct watch *watch, struct buffer *changes)
{
    for (size_t i = 0; i + 1 < watch->items.count; i += 2) {
        auto_free char *now = answer(watch->repository, watch->items.items[i]);
        if (!text_is(now, watch->items.items[i + 1]))
            buffer_format(changes, "%s%c%s%c", watch->items.items[i], '\0', now, '\0');
    }
}

void watch_free(struct watch *watch)
{
    strings_free(&watch->items);
}
