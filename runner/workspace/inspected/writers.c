#include "runner/workspace/inspected/writers.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/path.h"
#include "common/thread.h"
#include "runner/workspace/storage/copy.h"

#define FILES_BEFORE_THREADS 500
#define BATCH_FILES 128
/* A file of this size is written by the caller, so the queue never holds much. */
#define BATCH_BYTES (256 * KIB)

struct new_file {
    char *path;
    mode_t mode;
    struct buffer content;
};

static int create(const struct writers *writers, int directory, const char *path, mode_t mode,
                  const struct buffer *content, struct error *err)
{
    const struct timespec *mtime = writers->mtime;
    auto_close int fd =
        openat(directory, path_name(path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0 || write_all(fd, content->data, content->length) < 0 ||
        give_to_job(writers->owner, fd, "") < 0 ||
        (mtime && futimens(fd, (struct timespec[]){*mtime, *mtime}) < 0) || close(take_fd(&fd)) < 0)
        return error_errno(err, "cannot check out %s", path);
    return 0;
}

static void write_batch(struct writers *writers, struct batch batch)
{
    auto_error struct error err = {0};
    array_each (file, &batch) {
        if (!err.cause)
            create(writers, batch.directory, file->path, file->mode, &file->content, &err);
        free(file->path);
        buffer_free(&file->content);
    }
    free(batch.items);
    close(batch.directory);
    pthread_mutex_lock(&writers->lock);
    if (err.cause && !writers->failure.cause) {
        writers->failure = err;
        err = (struct error){0};
    }
    pthread_mutex_unlock(&writers->lock);
}

static bool take_batch(struct writers *writers, struct batch *batch)
{
    pthread_mutex_lock(&writers->lock);
    while (!writers->queued && !writers->closing)
        pthread_cond_wait(&writers->stirred, &writers->lock);
    bool found = writers->queued > 0;
    if (found) {
        *batch = writers->queue[0];
        memmove(writers->queue, writers->queue + 1, --writers->queued * sizeof(*batch));
    }
    pthread_mutex_unlock(&writers->lock);
    return found;
}

static void *work(void *writers)
{
    for (struct batch batch; take_batch(writers, &batch);)
        write_batch(writers, batch);
    return NULL;
}

/* Whatever no thread can be had for, the caller does. */
static void start_threads(struct writers *writers)
{
    pthread_mutex_init(&writers->lock, NULL);
    pthread_cond_init(&writers->stirred, NULL);
    size_t spare = (size_t)thread_spare_cores();
    while (writers->running < spare && writers->running < MOST_WRITERS &&
           thread_start(&writers->threads[writers->running], work, writers) == 0)
        writers->running++;
}

static int report(struct writers *writers, struct error *err)
{
    pthread_mutex_lock(&writers->lock);
    bool failed = writers->failure.cause != NULL;
    if (failed && !err->cause)
        *err = (struct error){copy_text(writers->failure.cause), .number = writers->failure.number};
    pthread_mutex_unlock(&writers->lock);
    return failed ? -1 : 0;
}

int writers_turn(struct writers *writers, struct error *err)
{
    struct batch batch = writers->gathered;
    if (!batch.count)
        return 0;
    writers->gathered = (struct batch){0};
    pthread_mutex_lock(&writers->lock);
    bool room = writers->queued < 2 * writers->running;
    if (room)
        writers->queue[writers->queued++] = batch;
    pthread_mutex_unlock(&writers->lock);
    if (room)
        pthread_cond_signal(&writers->stirred);
    else
        write_batch(writers, batch);
    return report(writers, err);
}

int writers_add(struct writers *writers, int directory, const char *path, mode_t mode,
                struct buffer *content, struct error *err)
{
    if (++writers->files == FILES_BEFORE_THREADS)
        start_threads(writers);
    if (!writers->running || content->capacity >= BATCH_BYTES)
        return create(writers, directory, path, mode, content, err);
    struct batch *batch = &writers->gathered;
    if (!batch->count && (batch->directory = fcntl(directory, F_DUPFD_CLOEXEC, 0)) < 0)
        return error_errno(err, "cannot check out %s", path);
    batch->bytes += content->capacity;
    *array_add(batch) = (struct new_file){copy_text(path), mode, *content};
    *content = (struct buffer){0};
    return batch->count < BATCH_FILES && batch->bytes < BATCH_BYTES ? 0
                                                                    : writers_turn(writers, err);
}

int writers_finish(struct writers *writers, struct error *err)
{
    if (!writers->running)
        return 0;
    writers_turn(writers, err);
    pthread_mutex_lock(&writers->lock);
    writers->closing = true;
    pthread_mutex_unlock(&writers->lock);
    pthread_cond_broadcast(&writers->stirred);
    work(writers);
    while (writers->running)
        pthread_join(writers->threads[--writers->running], NULL);
    int status = report(writers, err);
    error_clear(&writers->failure);
    return status;
}
