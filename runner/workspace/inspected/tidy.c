/* Leaving in a set-up layer only files, links and directories that their owner can read. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/file.h"
#include "runner/workspace/inspected/operations.h"
#include "runner/workspace/job/layer.h"

/* `room` is what a plain copy of the rest may take, and turns negative once there is none. */
static int tidy_entry(int parent, const char *name, int depth, int64_t *room)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    mode_t mode = status.st_mode, needed = S_ISDIR(mode) ? 0700 : S_ISREG(mode) ? 0400 : 0;
    if (!needed && !S_ISLNK(mode))
        return unlinkat(parent, name, 0);
    if ((mode & needed) != needed && fchmodat(parent, name, (mode & 0777) | needed, 0) < 0)
        return -1;
    if (!S_ISDIR(mode))
        return S_ISREG(mode) && (*room -= status.st_size) < 0 ? -1 : 0;
    auto_strings struct strings names = {0};
    auto_close int fd = layer_enter(parent, name, depth, &names);
    if (fd < 0)
        return -1;
    strings_each (inner, &names) {
        if (tidy_entry(fd, inner, depth + 1, room) < 0)
            return -1;
    }
    return 0;
}

int operation_tidy_layer(struct operation_call *call, struct error *err)
{
    const char *layer = message_take_text(&call->request);
    int64_t most = message_take_number(&call->request, 0, INT64_MAX), room = most;
    if (message_finish(&call->request, err) < 0)
        return -1;
    /* Only what lies within it may be opened for reading. */
    auto_close int folder = open(layer, O_PATH | O_CLOEXEC);
    if (folder >= 0 && tidy_entry(folder, LAYER_FILES, 0, &room) == 0 &&
        tidy_entry(folder, LAYER_HOME, 0, &room) == 0 &&
        tidy_entry(folder, LAYER_EDITS, 0, &room) == 0)
        return 0;
    if (room >= 0)
        return error_errno(err, "cannot check what the set-up left");
    auto_free char *size = size_text((size_t)most);
    error_set(err, "it left more than %s, counting sparse files and hard links in full", size);
    return error_fix(err, "raise --disk");
}
