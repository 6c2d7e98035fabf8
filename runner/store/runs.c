#include "runner/store/runs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/digest.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/store/ledger.h"
#include "runner/workspace/storage/cache.h"

#define UNFINISHED "state IN ('created', 'dispatched', 'running')"
#define CONTROL "control"
#define LONGEST_NAME 128

enum state record_state(const cJSON *record)
{
    return state_named(json_text(record, "state", NULL));
}

bool record_awaits_decision(const cJSON *record)
{
    enum state state = record_state(record);
    return !json_get(record, "approval") &&
           (state == STATE_PENDING_APPROVAL ||
            (state == STATE_COMPLETED && json_get(record, "tree")));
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

int runs_check_name(const char *name, struct error *err)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.:";
    size_t length = strspn(name, allowed);
    if (length && !name[length] && length <= LONGEST_NAME && *name != '.' && *name != '-')
        return 0;
    error_usage(err, "cannot use \"%s\" as a run's id", name);
    return error_fix(err, "use up to %d letters, digits and -_.: and start with neither - nor .",
                     LONGEST_NAME);
}

int runs_name(const struct store *store, const char *name, const char *id, const char *renames,
              struct error *err)
{
    if (store_query(store,
                    "INSERT INTO names (name, id) VALUES (?1, ?2) "
                    "ON CONFLICT (name) DO UPDATE SET id = ?2 WHERE id = ?3",
                    VALUES(name, id, renames), NULL, err) < 0)
        return -1;
    if (sqlite3_changes(store->database))
        return 0;
    error_usage(err, "there already is a run with the id %s", name);
    err->number = EEXIST;
    return -1;
}

/* Each name locks one byte of an empty file, so that none leaves a file of its own behind. */
int runs_lock_name(const struct store *store, const char *name, FILE *progress, struct error *err)
{
    auto_free char *path = path_join(store->path, "names.lock");
    auto_free char *digits = copy_span(digest_bytes(name, strlen(name)).hex, 15);
    struct flock byte = {.l_type = F_WRLCK, .l_start = strtoll(digits, NULL, 16), .l_len = 1};
    auto_close int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && fcntl(fd, F_OFD_SETLK, &byte) == 0)
        return take_fd(&fd);
    if (fd >= 0 && progress)
        fprintf(progress, "skep: waiting for the process that is running %s\n", name);
    if (fd < 0 || TEMP_FAILURE_RETRY(fcntl(fd, F_OFD_SETLKW, &byte)) < 0)
        return error_errno(err, "cannot lock %s", path);
    return take_fd(&fd);
}

int runs_named(const struct store *store, const char *name, cJSON **record, struct error *err)
{
    auto_json cJSON *found = select_records(
        store, "WHERE id = (SELECT id FROM names WHERE name = ?)", VALUES(name), err);
    if (!json_first(found))
        return found ? 0 : -1;
    *record = cJSON_DetachItemViaPointer(found, json_first(found));
    return 1;
}

cJSON *runs_find(const struct store *store, const char *id, struct error *err)
{
    cJSON *named = NULL;
    if (runs_named(store, id, &named, err) != 0)
        return named;
    /* A branch's name is as good as the id in it. */
    auto_free char *wanted = text_trim(text_starts(id, "skep/") ? id + sizeof("skep/") - 1 : id);
    /* A whole id needs no search through all the others. */
    auto_json cJSON *exact = select_records(store, "WHERE id = ?", VALUES(wanted), err);
    auto_json cJSON *found =
        !exact || json_first(exact)
            ? take(exact)
            : select_records(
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

cJSON *runs_search(const struct store *store, const struct run_filter *filter, int64_t limit,
                   struct error *err)
{
    const struct {
        const char *value, *test;
    } tests[] = {
        {filter->state, "state = ?"},
        {filter->before, "id < ?"},
        {filter->caste, "json_extract(record, '$.caste') = ?"},
        {filter->repo, "json_extract(record, '$.repo') = ?"},
        {filter->words, "instr(lower(id || ' ' || json_extract(record, '$.title') || ' ' || "
                        "json_extract(record, '$.summary')), lower(?))"},
    };
    const char *values[LENGTH(tests) + 1] = {0}, **value = values;
    auto_buffer struct buffer sql = {0};
    buffer_add_text(&sql,
                    filter->awaiting ? "INDEXED BY awaiting WHERE " RUNS_AWAITING : "WHERE 1");
    for (size_t i = 0; i < LENGTH(tests); i++) {
        if (!tests[i].value)
            continue;
        buffer_format(&sql, " AND %s", tests[i].test);
        *value++ = tests[i].value;
    }
    buffer_format(&sql, " ORDER BY id DESC LIMIT %" PRId64, limit);
    return select_records(store, sql.data, values, err);
}

cJSON *runs_count(const struct store *store, struct error *err)
{
    auto_json cJSON *rows = json_list();
    if (store_query(
            store,
            "SELECT json_group_object(state, n) FROM (SELECT state, count(*) AS n FROM runs "
            "GROUP BY state UNION ALL SELECT 'awaiting', count(*) FROM runs "
            "INDEXED BY awaiting WHERE " RUNS_AWAITING ")",
            NULL, rows, err) < 0)
        return NULL;
    return json_copy(json_first(rows));
}

int runs_delete(const struct store *store, const char *id, struct error *err)
{
    auto_free char *evidence = runs_evidence_path(store, id);
    if (tree_remove(AT_FDCWD, evidence) < 0)
        return error_errno(err, "cannot remove %s", evidence);
    if (store_query(store, "DELETE FROM submissions WHERE id = ?", VALUES(id), NULL, err) < 0)
        return -1;
    return store_query(store, "DELETE FROM runs WHERE id = ?", VALUES(id), NULL, err);
}

static char *control_path(const struct store *store, const char *id)
{
    return format("%s/work/%s/" CONTROL, store->path, id);
}

/* The folder is locked until the FIFO is open, so that no sweep takes it for an abandoned one. An
 * id that was given out in advance may find the FIFO of an earlier try. */
int runs_claim(const struct store *store, const char *id, struct error *err)
{
    auto_free char *work = runs_work_path(store, id);
    auto_close int folder = cache_hold(work, err);
    if (folder < 0)
        return -1;
    int fd = mkfifoat(folder, CONTROL, 0600) < 0 && (errno != EEXIST || runs_is_alive(store, id))
                 ? -1
                 : openat(folder, CONTROL, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    return fd < 0 ? error_errno(err, "cannot create %s/" CONTROL, work) : fd;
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

static int save_ending(const struct store *store, const cJSON *record, struct error *err)
{
    auto_free char *packed = json_pack(record);
    if (store_query(
            store, "UPDATE runs SET state = ?2, record = ?3 WHERE id = ?1 AND " UNFINISHED,
            VALUES(json_text(record, "task_id", ""), json_text(record, "state", ""), packed), NULL,
            err) < 0)
        return -1;
    return sqlite3_changes(store->database) ? ledger_append_ending(store, record, err) : 0;
}

int runs_end(const struct store *store, const cJSON *record, struct error *err)
{
    if (!json_get(record, "resume_of"))
        return runs_save(store, record, err);
    if (store_begin(store, err) == 0 && runs_save(store, record, err) == 0 &&
        ledger_append_ending(store, record, err) == 0 && store_commit(store, err) == 0)
        return 0;
    store_roll_back(store);
    return -1;
}

static int bury(const struct store *store, cJSON *record, struct error *err)
{
    auto_free char *now = clock_text(clock_wall_ms());
    json_set_text(record, "state", state_names[STATE_WORKER_CRASHED]);
    json_set_text(record, "reason", "supervisor_lost");
    json_set_text(record, "summary",
                  "skep was killed, its disk was full or the machine stopped during this run");
    json_set_text(record, "finished", now);
    /* Its supervisor may have finished it properly since we read it, and then that stands. */
    if (store_begin(store, err) == 0 && save_ending(store, record, err) == 0 &&
        store_commit(store, err) == 0)
        return 0;
    store_roll_back(store);
    return -1;
}

void runs_drop_unstored(const struct store *store, const char *id)
{
    auto_error struct error unknown = {0};
    auto_free char *evidence = runs_evidence_path(store, id);
    auto_free char *task = path_join(evidence, "task.json");
    /* The task is written after the row, so with one it is the database that has lost the run. */
    if (!file_exists(AT_FDCWD, evidence) || file_exists(AT_FDCWD, task))
        return;
    auto_json cJSON *found = select_records(store, "WHERE id = ?", VALUES(id), &unknown);
    if (found && !json_first(found))
        tree_remove(AT_FDCWD, evidence);
}

/* Gives 1 if it removed the folder. That goes last, as it shows that the rest is still to do. */
static int sweep_folder(const struct store *store, const char *id, struct error *err)
{
    auto_free char *work = runs_work_path(store, id);
    auto_close int folder = runs_is_alive(store, id) ? -1 : directory_open(AT_FDCWD, work);
    struct stat status;
    if (folder < 0 || flock(folder, LOCK_EX | LOCK_NB) < 0 || fstat(folder, &status) < 0 ||
        status.st_nlink == 0 || runs_is_alive(store, id))
        return 0;
    runs_drop_unstored(store, id);
    cache_drop_unfinished(store->path);
    return tree_remove(AT_FDCWD, work) < 0 ? error_errno(err, "cannot remove %s", work) : 1;
}

int runs_sweep_work(const struct store *store, int *removed, struct error *err)
{
    auto_free char *folder = runs_work_path(store, "");
    auto_strings struct strings ids = {0};
    if (directory_list(AT_FDCWD, folder, SIZE_MAX, &ids) < 0 && errno != ENOENT)
        return error_errno(err, "cannot list %s", folder);
    bool failed = false;
    strings_each (id, &ids) {
        int swept = sweep_folder(store, id, err);
        *removed += swept > 0;
        failed |= swept < 0;
    }
    return failed ? -1 : 0;
}

int runs_reap(const struct store *store, struct error *err)
{
    /* First, as it makes room for the rest. What resists is for `skep gc` to complain of. */
    auto_error struct error resists = {0};
    int removed = 0;
    runs_sweep_work(store, &removed, &resists);
    auto_json cJSON *unfinished = select_records(store, "WHERE " UNFINISHED, NULL, err);
    json_each (record, unfinished) {
        if (!runs_is_alive(store, json_text(record, "task_id", "")) && bury(store, record, err) < 0)
            return -1;
    }
    return unfinished ? removed : -1;
}

bool record_was_interrupted(const cJSON *record)
{
    static const char *const reasons[] = {"supervisor_lost", "supervisor_error", "cancelled",
                                          "sandbox_failed", NULL};
    return text_among(json_text(record, "reason", ""), reasons);
}
