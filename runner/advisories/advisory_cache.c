#include "runner/advisories/advisory_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/contract/inputs.h"
#include "common/file.h"
#include "common/formats/bundle.h"
#include "common/path.h"
#include "policy/advisories.h"
#include "runner/advisories/download.h"

/* One name serves, under the lock, so an update that was killed leaves nothing to pile up. */
#define INCOMING ".incoming"
#define RECEIPT ".%s.receipt"

int advisory_cache_open(struct advisory_cache *cache, bool for_update, struct error *err)
{
    auto_free char *state = places_state(err);
    if (!state)
        return -1;
    cache->path = path_join(state, STATE_ADVISORIES);
    if (for_update && directory_make(AT_FDCWD, cache->path, 0700) < 0)
        return error_errno(err, "cannot make %s", cache->path);
    cache->fd = directory_open(AT_FDCWD, cache->path);
    if (cache->fd < 0 && (for_update || errno != ENOENT))
        return error_errno(err, "cannot open %s", cache->path);
    if (for_update && flock(cache->fd, LOCK_EX) < 0)
        return error_errno(err, "cannot lock %s", cache->path);
    return 0;
}

void advisory_cache_close(struct advisory_cache *cache)
{
    free_at(&cache->path);
    close_at(&cache->fd);
}

/* Changes whenever the file does. */
static char *file_stamp(const struct advisory_cache *cache, const char *file)
{
    struct stat status;
    if (fstatat(cache->fd, file, &status, 0) < 0)
        return copy_text("");
    return format("%jd %jd.%09ld", (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec,
                  status.st_mtim.tv_nsec);
}

/* NULL unless the file is still the one that the receipt is for. */
static cJSON *read_receipt(const struct advisory_cache *cache, const char *file)
{
    auto_free char *name = format(RECEIPT, file);
    auto_free char *stamp = file_stamp(cache, file);
    auto_buffer struct buffer text = {0};
    auto_error struct error unreadable = {0};
    if (file_read(cache->fd, name, MIB, &text) < 0)
        return NULL;
    auto_json cJSON *receipt = json_unpack(buffer_text(&text), &unreadable);
    return text_is(json_text(receipt, "stamp", NULL), stamp) ? take(receipt) : NULL;
}

static int write_receipt(const struct advisory_cache *cache, const char *file, cJSON *receipt,
                         struct error *err)
{
    auto_free char *name = format(RECEIPT, file);
    auto_free char *stamp = file_stamp(cache, file);
    json_set_text(receipt, "stamp", stamp);
    json_set_integer(receipt, "checked_ms", clock_wall_ms());
    auto_free char *text = json_pack(receipt);
    if (file_write_text(cache->fd, INCOMING, text) < 0 ||
        renameat(cache->fd, INCOMING, cache->fd, name) < 0)
        return error_errno(err, "cannot write %s/%s", cache->path, name);
    return 0;
}

static int add_document(void *advisories, const struct buffer *document, struct error *err)
{
    return advisories_add(advisories, buffer_text(document), document->length, err);
}

static int inspect(int fd, const char *file, cJSON *receipt, struct error *err)
{
    auto_advisories struct advisories *advisories = advisories_new();
    if (text_ends(file, ".zip") && !bundle_is_zip(fd)) {
        error_set(err, "what the server sent is not a zip");
        return error_fix(err, "check --from, and whether a proxy or a login page is in the way");
    }
    if (bundle_read(fd, add_document, advisories, err) < 0)
        return -1;
    if (!advisories_total(advisories))
        return error_set(err, "it has no advisories for PyPI, npm, Go or crates.io");
    json_set_integer(receipt, "advisories", (int64_t)advisories_total(advisories));
    cJSON *counts = json_set(receipt, "ecosystems", json_object());
    for (enum ecosystem ecosystem = 0; ecosystem < ECOSYSTEM_COUNT; ecosystem++)
        json_set_integer(counts, ecosystem_name(ecosystem),
                         (int64_t)advisories_count(advisories, ecosystem));
    return 0;
}

static int accept_download(const struct advisory_cache *cache, const struct origin *origin,
                           const struct download *download, struct error *err)
{
    auto_json cJSON *receipt = json_object();
    if (inspect(download->fd, origin->file, receipt, err) < 0)
        return -1;
    if (fsync(download->fd) < 0 || renameat(cache->fd, INCOMING, cache->fd, origin->file) < 0)
        return error_errno(err, "cannot store %s/%s", cache->path, origin->file);
    json_set_text(receipt, "source", origin->shown);
    /* A query is not stored, so there would be no telling whether the next one is the same. */
    json_set_text(receipt, "etag", origin->has_query ? NULL : download->etag);
    json_set_text(receipt, "last_modified", origin->has_query ? NULL : download->last_modified);
    json_set_integer(receipt, "downloaded_ms", clock_wall_ms());
    return write_receipt(cache, origin->file, receipt, err) < 0 ? -1 : 1;
}

int advisory_cache_update(const struct advisory_cache *cache, const struct origin *origin,
                          int64_t patience_ms, struct error *err)
{
    auto_close int fd = openat(cache->fd, INCOMING, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    if (fd < 0)
        return error_errno(err, "cannot write in %s", cache->path);
    cleanup(download_free) struct download download = {origin->url, fd, .patience_ms = patience_ms};
    auto_json cJSON *receipt = read_receipt(cache, origin->file);
    if (!origin->has_query && text_is(json_text(receipt, "source", NULL), origin->shown)) {
        download.etag = json_copy_text(receipt, "etag");
        download.last_modified = json_copy_text(receipt, "last_modified");
    }
    int status = download_run(&download, err);
    if (status > 0)
        status = accept_download(cache, origin, &download, err);
    else if (status == 0)
        status = write_receipt(cache, origin->file, receipt, err);
    unlinkat(cache->fd, INCOMING, 0);
    return status;
}

static void set_time(cJSON *object, const char *key, int64_t wall_ms)
{
    auto_free char *text = wall_ms ? clock_text(wall_ms) : NULL;
    json_set_text(object, key, text);
}

cJSON *advisory_cache_describe(const struct advisory_cache *cache, const char *file)
{
    static const char *const copied[] = {"source", "advisories", "ecosystems"};
    auto_json cJSON *receipt = read_receipt(cache, file);
    cJSON *entry = json_object();
    struct stat status;
    json_set_text(entry, "file", file);
    json_set_integer(entry, "bytes", fstatat(cache->fd, file, &status, 0) < 0 ? 0 : status.st_size);
    for (size_t i = 0; i < LENGTH(copied); i++)
        json_set(entry, copied[i], json_copy(json_get(receipt, copied[i])));
    int64_t checked_ms = json_integer(receipt, "checked_ms", 0), now_ms = clock_wall_ms();
    set_time(entry, "downloaded_at", json_integer(receipt, "downloaded_ms", 0));
    set_time(entry, "checked_at", checked_ms);
    if (receipt)
        json_set_integer(entry, "age_seconds",
                         now_ms > checked_ms ? (now_ms - checked_ms) / 1000 : 0);
    else
        json_set_text(entry, "age_seconds", NULL);
    return entry;
}
