/* Threads that create a checkout's files, which is most of its time. They only make system calls:
 * the caller reads and checks every name and every byte, and makes the directories. A small
 * checkout starts none. The struct borrows its pointers, and must not move once it has a file. */
#pragma once

#include <pthread.h>

#include "common/buffer.h"
#include "sandbox/job.h"

/* With more, they would wait for the one thread that unpacks the objects. */
#define MOST_WRITERS 3

/* Files of one directory. */
struct batch {
    struct new_file *items;
    size_t count, bytes;
    int directory;
};

struct writers {
    const struct identity *owner;
    const struct timespec *mtime; /* for every file; NULL for now */

    size_t files;
    struct batch gathered;
    pthread_t threads[MOST_WRITERS];
    size_t running;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t stirred;
    struct batch queue[2 * MOST_WRITERS];
    size_t queued;
    bool closing;
    struct error failure; /* the first */
};

/* Creates the last name of `path` in `directory`, now or later. It may take `content` over, and
 * report an earlier file's failure. */
int writers_add(struct writers *writers, int directory, const char *path, mode_t mode,
                struct buffer *content, struct error *err);
/* Call this before the next file goes in another directory. The last one may be closed at once. */
int writers_turn(struct writers *writers, struct error *err);
/* Waits for every file, and frees the rest. Call it after a failure too. */
int writers_finish(struct writers *writers, struct error *err);
