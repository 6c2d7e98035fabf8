/* Starting a layer's HOME from another's, without what that one built from files that differ. */
#include <fcntl.h>
#include <unistd.h>

#include "common/beneath.h"
#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "policy/dependencies.h"
#include "runner/workspace/job/layer.h"
#include "runner/workspace/storage/copy.h"

struct seeding {
    const struct identity *owner;
    int64_t until;
};

static int seed_directory(const struct seeding *seeding, int from, int to, const char *directory);

static int seed_entry(const struct seeding *seeding, int from, int to, const char *path)
{
    const char *name = path_name(path);
    struct stat status;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    /* No job can set a ctime. */
    bool wanted = clock_ns(status.st_ctim) < seeding->until || dependencies_are_cached_in(path);
    if (!S_ISDIR(status.st_mode))
        return wanted ? copy_entry(seeding->owner, from, to, name) : 0;
    auto_close int source = open_beneath(from, name, O_RDONLY | O_DIRECTORY);
    auto_close int copy = source < 0 ? -1 : make_for_job(seeding->owner, to, name);
    if (copy < 0 || seed_directory(seeding, source, copy, path) < 0)
        return -1;
    /* This leaves one that holds something. */
    if (!wanted)
        unlinkat(to, name, AT_REMOVEDIR);
    return 0;
}

static int seed_directory(const struct seeding *seeding, int from, int to, const char *directory)
{
    auto_strings struct strings names = {0};
    if (directory_list(from, ".", SIZE_MAX, &names) < 0)
        return -1;
    strings_each (name, &names) {
        auto_free char *path = path_join(directory, name);
        if (seed_entry(seeding, from, to, path) < 0)
            return -1;
    }
    return 0;
}

int layer_seed(const char *layer, const char *seed, int64_t until, const struct identity *owner,
               struct error *err)
{
    auto_free char *source = path_join(seed, LAYER_HOME);
    auto_free char *target = path_join(layer, LAYER_HOME);
    auto_close int from = directory_open(AT_FDCWD, source);
    auto_close int to = from < 0 ? -1 : directory_open(AT_FDCWD, target);
    if (to < 0 || seed_directory(&(struct seeding){owner, until}, from, to, "") < 0)
        return error_errno(err, "cannot copy %s", source);
    return 0;
}
