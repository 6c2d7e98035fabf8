/* Git LFS: pointers, which are hostile, and the local store of their content. Nothing is fetched.
 */
#pragma once

#include <stdint.h>

#include "common/digest.h"
#include "runner/workspace/watch.h"

/* The store in a snapshot's cache entry, and that in a run's own object directory. */
#define LFS_STORE "lfs"

struct lfs_pointer {
    struct digest id;
    int64_t size;
};

/* False unless the pointer names the very bytes that the file should have. */
bool lfs_parse(const char *bytes, size_t length, struct lfs_pointer *pointer);
void lfs_format(const struct lfs_pointer *pointer, struct buffer *out);

/* The store of a git directory, which need not exist. The caller frees it. */
char *lfs_find_store(const char *git_directory);
/* Opens an object without checking its bytes. Gives -1 unless the store has one of that size. */
int lfs_open(const char *store, const struct lfs_pointer *pointer);
/* Adds what `fd` holds to the store, and names it in `pointer`. Returns -1 with errno set. */
int lfs_add(const char *store, int fd, struct lfs_pointer *pointer);
/* Gives 1 if the store has the object intact, and then has written it to `copy` unless that is -1.
 * After 0, `copy` may hold anything. Returns -1 with errno set. */
int lfs_read(const char *store, const struct lfs_pointer *pointer, int copy);

/* What the first checkout of one repository learns. Borrows its pointers. */
struct lfs_tally {
    struct watch *watch;
    int shared; /* a directory that becomes a store of just what was checked out */
    size_t present, missing;
    int64_t largest;
    bool watches_store;
};

/* lfs_read into the new file `name` in `directory`, which is open as `copy`, and keeps the tally.
 */
int lfs_check_out(struct lfs_tally *tally, const char *store, const struct lfs_pointer *pointer,
                  int directory, const char *name, int copy);
