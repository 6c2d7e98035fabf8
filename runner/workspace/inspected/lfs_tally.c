#include "runner/workspace/inspected/lfs_tally.h"

#include <errno.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "runner/workspace/snapshot/host_facts.h"

/* Past this many missing objects, the store's directories are stamped in their place. */
#define MOST_STAMPED 256

static void add_stamp(struct strings *stamps, const char *store, const char *name)
{
    auto_free char *path = path_join(store, name);
    strings_add(stamps, name);
    strings_adopt(stamps, host_stamp(path));
}

static void stamp_store(struct strings *stamps, const char *store)
{
    for (unsigned first = 0; first <= UINT8_MAX; first++) {
        auto_free char *name = format(LFS_OBJECTS "/%02x", first);
        add_stamp(stamps, store, name);
    }
}

int lfs_check_out(struct lfs_tally *tally, const char *store, const struct lfs_pointer *pointer,
                  int directory, const char *name, int copy)
{
    auto_free char *path = lfs_object_path(pointer);
    auto_free char *parent = path_parent(path);
    auto_strings struct strings before = {0};
    if (tally->missing >= MOST_STAMPED && !tally->stamped_store) {
        stamp_store(&tally->stamps, store);
        tally->stamped_store = true;
    }
    if (!tally->stamped_store)
        add_stamp(&before, store, path);
    int found = lfs_read(store, pointer, copy);
    if (found <= 0) {
        strings_add_all(&tally->stamps, &before);
        return found;
    }
    tally->present++;
    if (pointer->size > tally->largest)
        tally->largest = pointer->size;
    if (directory_make(tally->shared, parent, 0755) < 0 ||
        (linkat(directory, name, tally->shared, path, 0) < 0 && errno != EEXIST && errno != EPERM))
        return -1;
    return 1;
}
