#include "runner/store/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "common/id.h"
#include "common/path.h"
#include "common/places.h"
#include "common/process.h"
#include "runner/store/runs.h"
#include "runner/workspace/repository/mirror.h"
#include "sandbox/job/private_paths.h"

#define RUNS_AT_ONCE 200

/* Each has a folder for a run. */
static const char *const of_runs[] = {STORE_RUNS, STORE_APPLIED, STORE_KEPT, NULL};
/* What can be made again, or belongs to a command that is going. A note in landings/ would have
 * whoever opens the copy finish or undo that command's work in a repository. */
static const char *const left_out[] = {"cache",    "cow",          "listings",
                                       STORE_WORK, STORE_LANDINGS, NULL};

static int lock_store(const struct store *store, int how, struct error *err)
{
    auto_free char *path = path_join(store->path, "backup.lock");
    auto_close int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0 && TEMP_FAILURE_RETRY(flock(fd, how)) == 0)
        return take_fd(&fd);
    if (errno != EWOULDBLOCK)
        return error_errno(err, "cannot lock %s", path);
    error_set(err, "no run is deleted while skep backup is copying %s", store->path);
    return error_fix(err, "try again when it has finished");
}

int backup_exclude(const struct store *store, struct error *err)
{
    return lock_store(store, LOCK_SH | LOCK_NB, err);
}

/* Kept work has whiteouts, extended attributes, holes and owners, and cp knows them all. */
static int copy_once(const char *directory, const struct strings *paths, struct error *err)
{
    auto_strings struct strings argv = {0};
    auto_buffer struct buffer said = {0};
    if (!paths->count)
        return 0;
    if (directory_make(AT_FDCWD, directory, 0700) < 0)
        return error_errno(err, "cannot create %s", directory);
    strings_split(&argv, "/bin/cp -a --reflink=auto -t", ' ');
    strings_add(&argv, directory);
    strings_add(&argv, "--");
    strings_add_all(&argv, paths);
    int status = process_run_tied(argv.items, (char *[]){NULL}, NULL, &said, &said, err);
    auto_free char *first = copy_span(buffer_text(&said), strcspn(buffer_text(&said), "\n"));
    return status > 0 ? error_set(err, "%s", first) : status;
}

/* Other commands rename their temporary files, so one may be gone when its turn comes. */
static int copy_into(const char *directory, const struct strings *paths, struct error *err)
{
    for (int tries = 3; copy_once(directory, paths, err) < 0; error_clear(err)) {
        if (--tries == 0)
            return -1;
        strings_each (path, paths) {
            auto_free char *part = path_join(directory, path_name(path));
            tree_remove(AT_FDCWD, part);
        }
    }
    return 0;
}

static int copy_database(const struct store *store, const char *draft, struct error *err)
{
    auto_free char *path = path_join(draft, STORE_DATABASE);
    sqlite3 *copy = NULL;
    int status = sqlite3_open(path, &copy);
    sqlite3_backup *backup =
        status ? NULL : sqlite3_backup_init(copy, "main", store->database, "main");
    /* In one step it is one read, for which no writer waits. */
    status = backup ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
    sqlite3_backup_finish(backup);
    sqlite3_close(copy);
    return status == SQLITE_DONE
               ? 0
               : error_set(err, "cannot copy the database: %s", sqlite3_errstr(status));
}

struct copying {
    const struct store *store;
    const char *draft;
    struct backup_account *account;
};

static int copy_folders(const struct copying *copying, const char *kind, const struct strings *ids,
                        struct error *err)
{
    auto_strings struct strings paths = {0};
    strings_each (id, ids) {
        auto_free char *path = format("%s/%s/%s", copying->store->path, kind, id);
        if (file_exists(AT_FDCWD, path))
            strings_add(&paths, path);
    }
    auto_free char *to = path_join(copying->draft, kind);
    return copy_into(to, &paths, err);
}

static int copy_page(const struct copying *copying, const cJSON *rows, struct error *err)
{
    auto_strings struct strings ids = {0};
    for (const cJSON *row = json_first(rows); row; row = row->next) {
        const char *id = json_text(row, "id", "");
        auto_strings struct strings one = {0};
        auto_error struct error unread = {0};
        strings_add(&ids, id);
        strings_add(&one, id);
        copying->account->runs++;
        copying->account->unfinished += json_flag(row, "going");
        /* A job chose the modes there, and must not be able to stop every backup. */
        if (copy_folders(copying, STORE_KEPT, &one, &unread) < 0)
            strings_adopt(&copying->account->uncopied,
                          format("run %s: %s", id_short(id), unread.cause));
    }
    return copy_folders(copying, STORE_RUNS, &ids, err) < 0
               ? -1
               : copy_folders(copying, STORE_APPLIED, &ids, err);
}

static int copy_runs(const struct copying *copying, struct error *err)
{
    cleanup(store_close) struct store copy = {0};
    auto_free char *last = copy_text("");
    auto_free char *sql = format("SELECT json_object('id', id, 'going', json(iif(" RUNS_UNFINISHED
                                 ", 'true', 'false'))) FROM runs WHERE id > ? ORDER BY id LIMIT %d",
                                 RUNS_AT_ONCE);
    if (store_open(&copy, copying->draft, err) < 0)
        return -1;
    for (;;) {
        auto_json cJSON *rows = json_list();
        if (store_query(&copy, sql, VALUES(last), rows, err) < 0 ||
            copy_page(copying, rows, err) < 0)
            return -1;
        if (!json_first(rows))
            return 0;
        replace_text(&last, copy_text(json_text(json_first(rows)->prev, "id", "")));
    }
}

/* An approval may land meanwhile. It writes a branch after its objects, so those are copied last.
 */
static int copy_mirror(const char *mirror, const char *copy, struct error *err)
{
    auto_strings struct strings names = {0}, paths = {0};
    if (directory_list(AT_FDCWD, mirror, SIZE_MAX, &names) < 0)
        return error_errno(err, "cannot list %s", mirror);
    strings_each (name, &names) {
        if (!text_is(name, "objects"))
            strings_adopt(&paths, path_join(mirror, name));
    }
    strings_adopt(&paths, path_join(mirror, "objects"));
    return copy_into(copy, &paths, err);
}

static int copy_mirrors(const struct copying *copying, struct error *err)
{
    auto_free char *from = path_join(copying->store->path, MIRROR_FOLDER);
    auto_free char *to = path_join(copying->draft, MIRROR_FOLDER);
    auto_strings struct strings names = {0};
    if (directory_list(AT_FDCWD, from, SIZE_MAX, &names) < 0)
        return error_errno(err, "cannot list %s", from);
    strings_each (name, &names) {
        if (!text_ends(name, ".git"))
            continue;
        auto_free char *mirror = path_join(from, name);
        auto_free char *copy = path_join(to, name);
        auto_close int lock = mirror_lock(mirror, err);
        if (lock < 0 || copy_mirror(mirror, copy, err) < 0)
            return -1;
    }
    return 0;
}

static int copy_the_rest(const struct copying *copying, struct error *err)
{
    const char *state = copying->store->path;
    auto_strings struct strings names = {0}, paths = {0};
    if (directory_list(AT_FDCWD, state, SIZE_MAX, &names) < 0)
        return error_errno(err, "cannot list %s", state);
    strings_each (name, &names) {
        if (text_is(name, MIRROR_FOLDER)) {
            if (copy_mirrors(copying, err) < 0)
                return -1;
        } else if (!text_among(name, of_runs) && !text_among(name, left_out) &&
                   !text_starts(name, STORE_DATABASE) && !text_ends(name, ".lock"))
            strings_adopt(&paths, path_join(state, name));
    }
    return copy_into(copying->draft, &paths, err);
}

/* A job's view was fixed when it started. Only the kernel knows them all, with those of `skep exec`
 * and of other stores. */
static int check_unwatched(const char *draft, struct error *err)
{
    auto_strings struct strings processes = {0};
    struct stat ours, theirs;
    if (stat("/", &ours) < 0 || directory_list(AT_FDCWD, "/proc", SIZE_MAX, &processes) < 0)
        return error_errno(err, "cannot look for jobs in /proc");
    strings_each (pid, &processes) {
        auto_free char *root = format("/proc/%s/root", pid);
        auto_free char *home = format("%s" JOB_HOME, root);
        auto_free char *seen = format("%s%s", root, draft);
        if (stat(root, &theirs) < 0 || theirs.st_dev == ours.st_dev ||
            !file_exists(AT_FDCWD, home) || !file_exists(AT_FDCWD, seen))
            continue;
        auto_free char *parent = path_parent(draft);
        error_set(err, "a job that is running (process %s) can read %s", pid, parent);
        return error_fix(err, "name another place, or try again when it has ended");
    }
    return 0;
}

static int fill(const struct copying *copying, const char *path, struct error *err)
{
    const char *mark = "skep shows this directory to no job.\n";
    auto_close int draft = directory_open(AT_FDCWD, copying->draft);
    /* It holds unmasked tasks, which `git add -A` in a checkout around it would take. */
    if (draft < 0 || file_write_text(draft, ".gitignore", "*\n") < 0 ||
        file_write(draft, BACKUP_MARK, mark, strlen(mark), 0400) < 0)
        return error_errno(err, "cannot write in %s", copying->draft);
    if (private_paths_note(PRIVATE_BACKUP, copying->draft, err) < 0 ||
        private_paths_note(PRIVATE_BACKUP, path, err) < 0 ||
        check_unwatched(copying->draft, err) < 0)
        return -1;
    if (copy_database(copying->store, copying->draft, err) < 0 || copy_runs(copying, err) < 0 ||
        copy_the_rest(copying, err) < 0)
        return -1;
    if (syncfs(draft) < 0)
        return error_errno(err, "cannot write %s", copying->draft);
    /* One that started meanwhile has a cover on the draft's name only. */
    if (check_unwatched(copying->draft, err) < 0)
        return -1;
    if (rename(copying->draft, path) < 0 || syncfs(draft) < 0)
        return error_errno(err, "cannot finish %s", path);
    return 0;
}

static int check_place(const struct store *store, const char *path, struct error *err)
{
    auto_free char *state = path_resolve(store->path);
    auto_strings struct strings names = {0};
    if (path_within(path, state))
        error_usage(err, "%s is within the state directory", path);
    else if (file_exists(AT_FDCWD, path) && directory_list(AT_FDCWD, path, 0, &names) < 0)
        error_usage(err, "%s already exists, and a backup replaces nothing", path);
    else
        return 0;
    return error_fix(err, "name a new directory, such as /var/backups/skep-$(date +%%F)");
}

int backup_make(const struct store *store, const char *path, struct backup_account *account,
                struct error *err)
{
    if (check_place(store, path, err) < 0)
        return -1;
    auto_close int lock = lock_store(store, LOCK_EX, err);
    auto_free char *parent = path_parent(path);
    auto_free char *draft = format("%s.partial-XXXXXX", path);
    if (lock < 0)
        return -1;
    if (directory_make(AT_FDCWD, parent, 0700) < 0 || !mkdtemp(draft))
        return error_errno(err, "cannot make a directory in %s", parent);
    if (fill(&(struct copying){store, draft, account}, path, err) == 0)
        return 0;
    tree_remove(AT_FDCWD, draft);
    return error_context(err, "no backup was made");
}
