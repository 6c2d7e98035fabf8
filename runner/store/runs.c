#include "runner/store/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/store/ledger.h"

#define UNFINISHED "state IN ('created', 'dispatched', 'running')"
/* A working folder is this old before its lack of a supervisor means anything. */
#define SETTLED_SECONDS 60

enum state record_state(const cJSON *record)
{
    return state_named(json_text(record, "state", NULL));
}

char *runs_evidence_path(const struct store *store, const char *id)
{
    return format("%s/runs/%s", store->path, id);
}

char *runs_work_path(const struct store *store, const char *id)
{
    return format("%s/work/%s", store->path, id);
}

int runs_save(const struct store *store, const cJSON *record, struct error *err)
{
    auto_free char *packed = json_pack(record);
    return store_query(
        store,
        "INSERT INTO runs (id, state, record) VALUES (?1, ?2, ?3) "
        "ON CONFLICT (id) DO UPDATE SET state = ?2, record = ?3",
        VALUES(json_text(record, "task_id", ""), json_text(record, "state", ""), packed), NULL,
        err);
}

static void relocate_path(cJSON *object, const char *key, const char *from, const char *to)
{
    const char *rest = path_within(json_text(object, key, ""), from);
    auto_free char *moved = rest ? path_join(to, rest) : NULL;
    if (moved)
        json_set_text(object, key, moved);
}

/* The state directory may have moved since the record was written, as a CI cache does. */
static void relocate(const struct store *store, cJSON *record)
{
    auto_free char *from = json_copy_text(record, "evidence");
    auto_free char *to = runs_evidence_path(store, json_text(record, "task_id", ""));
    if (!from || text_is(from, to))
        return;
    relocate_path(record, "evidence", from, to);
    relocate_path(record, "patch", from, to);
    json_each (artifact, json_get(record, "artifacts"))
        relocate_path(artifact, "path", from, to);
}

static cJSON *select_records(const struct store *store, const char *condition,
                             const char *const *values, struct error *err)
{
    auto_free char *sql = format("SELECT record FROM runs %s", condition);
    auto_json cJSON *records = json_list();
    if (store_query(store, sql, values, records, err) < 0)
        return NULL;
    json_each (record, records)
        relocate(store, record);
    return take(records);
}

cJSON *runs_find(const struct store *store, const char *id, struct error *err)
{
    /* A branch's name is as good as the id in it. */
    auto_free char *wanted = text_trim(text_starts(id, "skep/") ? id + sizeof("skep/") - 1 : id);
    auto_json cJSON *found = select_records(
        store,
        "WHERE id IN (SELECT id FROM runs WHERE ?1 != '' AND lower(?1) IN "
        "(substr(id, 1, length(?1)), substr(id, -length(?1))) ORDER BY id DESC LIMIT 6)",
        VALUES(wanted), err);
    if (!found)
        return NULL;
    if (json_count(found) == 1)
        return cJSON_DetachItemViaPointer(found, json_first(found));
    auto_buffer struct buffer matches = {0};
    json_each (record, found)
        buffer_format(&matches, "\n  %s", json_text(record, "task_id", ""));
    if (matches.length) {
        error_usage(err, "\"%s\" matches more than one run", id);
        error_fix(err, "give more of the id; its end differs soonest:%s", matches.data);
    } else {
        error_usage(err, "no run in %s has an id that starts or ends with \"%s\"", store->path, id);
        error_fix(err, "list them: skep status");
    }
    return NULL;
}

cJSON *runs_list(const struct store *store, int64_t limit, struct error *err)
{
    auto_free char *condition = format("ORDER BY id DESC LIMIT %" PRId64, limit ? limit : -1);
    return select_records(store, condition, NULL, err);
}

int runs_delete(const struct store *store, const char *id, struct error *err)
{
    auto_free char *evidence = runs_evidence_path(store, id);
    if (tree_remove(AT_FDCWD, evidence) < 0)
        return error_errno(err, "cannot remove %s", evidence);
    return store_query(store, "DELETE FROM runs WHERE id = ?", VALUES(id), NULL, err);
}

static char *control_path(const struct store *store, const char *id)
{
    return format("%s/work/%s/control", store->path, id);
}

int runs_claim(const struct store *store, const char *id, struct error *err)
{
    auto_free char *work = runs_work_path(store, id);
    auto_free char *control = control_path(store, id);
    int fd = directory_make(AT_FDCWD, work, 0700) < 0 || mkfifo(control, 0600) < 0
                 ? -1
                 : open(control, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 ? error_errno(err, "cannot create %s", control) : fd;
}

/* This fails when no one is reading. */
static int open_control(const struct store *store, const char *id)
{
    auto_free char *control = control_path(store, id);
    return open(control, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
}

bool runs_is_alive(const struct store *store, const char *id)
{
    auto_close int fd = open_control(store, id);
    return fd >= 0 || (errno != ENXIO && errno != ENOENT);
}

void runs_request_cancel(const struct store *store, const char *id)
{
    auto_close int fd = open_control(store, id);
    write_all(fd, "c", 1);
}

static int bury(const struct store *store, cJSON *record, struct error *err)
{
    const char *id = json_text(record, "task_id", "");
    auto_free char *now = clock_text(clock_wall_ms());
    json_set_text(record, "state", state_names[STATE_WORKER_CRASHED]);
    json_set_text(record, "reason", "supervisor_lost");
    json_set_text(record, "summary", "skep was killed, or the machine stopped, during this run");
    json_set_text(record, "finished", now);
    auto_free char *packed = json_pack(record);
    auto_free char *work = runs_work_path(store, id);
    tree_remove(AT_FDCWD, work);
    /* Its supervisor may have finished it properly since we read it. */
    if (store_query(store, "UPDATE runs SET state = ?2, record = ?3 WHERE id = ?1 AND " UNFINISHED,
                    VALUES(id, state_names[STATE_WORKER_CRASHED], packed), NULL, err) < 0)
        return -1;
    return sqlite3_changes(store->database) ? ledger_append_ending(store, record, err) : 0;
}

int runs_reap(const struct store *store, struct error *err)
{
    auto_json cJSON *unfinished = select_records(store, "WHERE " UNFINISHED, NULL, err);
    int reaped = 0;
    json_each (record, unfinished) {
        if (runs_is_alive(store, json_text(record, "task_id", "")))
            continue;
        if (bury(store, record, err) < 0)
            return -1;
        reaped++;
    }
    return unfinished ? reaped : -1;
}

int runs_sweep_work(const struct store *store, struct error *err)
{
    auto_free char *folder = runs_work_path(store, "");
    auto_strings struct strings ids = {0};
    if (directory_list(AT_FDCWD, folder, SIZE_MAX, &ids) < 0 && errno != ENOENT)
        return error_errno(err, "cannot list %s", folder);
    int removed = 0;
    strings_each (id, &ids) {
        auto_free char *work = runs_work_path(store, id);
        struct stat status;
        if (runs_is_alive(store, id) || stat(work, &status) < 0 ||
            status.st_mtime > time(NULL) - SETTLED_SECONDS)
            continue;
        if (tree_remove(AT_FDCWD, work) < 0)
            return error_errno(err, "cannot remove %s", work);
        removed++;
    }
    return removed;
}
