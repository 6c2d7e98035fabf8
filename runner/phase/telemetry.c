#include "runner/phase/telemetry.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/contract/inputs.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/record/export.h"
#include "runner/supervisor/steps/skill.h"
#include "runner/travel/outward.h"
#include "sandbox/job.h"

/* The directory that the operator names may be a checkout. */
#define IGNORE_FILE ".gitignore"

int telemetry_open(struct telemetry *telemetry, const struct store *store,
                   const struct phase *phase, struct error *err)
{
    if (phase->bucket && bucket_open(&telemetry->bucket, phase->bucket, err) < 0)
        return -1;
    auto_free char *top = path_join(
        phase->telemetry_directory ? phase->telemetry_directory : store->path, TELEMETRY_FOLDER);
    auto_free char *ignore = path_join(top, IGNORE_FILE);
    telemetry->prefix = path_join("runs", phase->run_id);
    telemetry->folder = path_join(top, telemetry->prefix);
    auto_free char *runs = path_parent(telemetry->folder);
    if (phase->telemetry_directory &&
        (output_check_links(ignore, "--telemetry-dir", err) < 0 ||
         output_check_links(telemetry->folder, "--telemetry-dir", err) < 0))
        return -1;
    /* An empty one is what a kill or a full disk leaves. */
    struct stat status;
    bool written = lstat(ignore, &status) == 0 && status.st_size > 0;
    if (directory_make(AT_FDCWD, runs, 0700) == 0 &&
        (written || file_write_text(AT_FDCWD, ignore, "*\n") == 0))
        return 0;
    error_errno(err, "cannot create %s", runs);
    err->usage = err->number != ENOSPC && err->number != EDQUOT;
    return -1;
}

void telemetry_close(struct telemetry *telemetry)
{
    free_at(&telemetry->folder);
    free_at(&telemetry->prefix);
    bucket_close(&telemetry->bucket);
}

/* In a checkout, a commit may have put a link where the file goes. */
static int create_file(int folder, const char *name)
{
    return tree_remove(folder, name) < 0
               ? -1
               : openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
}

/* A step that was never reached leaves an empty file, so a reader always finds the same names. */
static int copy_file(int folder, const char *evidence, const char *name)
{
    auto_free char *path = path_join(evidence, name);
    auto_close int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0 && errno != ENOENT)
        return -1;
    auto_close int to = create_file(folder, name);
    return to < 0 ? -1 : from < 0 ? 0 : copy_all(from, to);
}

static int write_json(int folder, const char *name, const cJSON *json)
{
    auto_buffer struct buffer text = {0};
    json_print(&text, json, true);
    buffer_add_byte(&text, '\n');
    auto_close int fd = create_file(folder, name);
    return fd < 0 || write_all(fd, text.data, text.length) < 0 ? -1 : close(take_fd(&fd));
}

static int write_record(int folder, const struct record *record)
{
    auto_record struct record *outward = outward_record(record);
    auto_export struct exported shown = record_export(outward, AUDIENCE_OUTPUT);
    return write_json(folder, TELEMETRY_RECORD, shown.json);
}

static int open_folder(const struct telemetry *telemetry)
{
    return directory_make(AT_FDCWD, telemetry->folder, 0700) < 0
               ? -1
               : directory_open(AT_FDCWD, telemetry->folder);
}

int telemetry_write(const struct telemetry *telemetry, const char *evidence,
                    const cJSON *validation, const struct record *record, struct error *err)
{
    auto_close int fd = open_folder(telemetry);
    /* A result tells a reader that all else is there, so an earlier attempt's must not be shared.
     */
    if (fd < 0 || tree_remove(fd, TELEMETRY_RESULT) < 0 ||
        copy_file(fd, evidence, PHASE_PROMPT) < 0 || copy_file(fd, evidence, SKILL_RESPONSES) < 0 ||
        copy_file(fd, evidence, PHASE_THINKING) < 0 ||
        write_json(fd, PHASE_VALIDATION, validation) < 0 || write_record(fd, record) < 0)
        return error_errno(err, "cannot write the telemetry in %s", telemetry->folder);
    return 0;
}

void telemetry_share(struct telemetry *telemetry)
{
    auto_error struct error unreachable = {0};
    struct bucket once = telemetry->bucket;
    once.attempts = 1;
    telemetry->uploaded = once.url && bucket_sync(&once, telemetry->folder, telemetry->prefix, NULL,
                                                  &unreachable) == 0;
}

cJSON *telemetry_recall(const struct telemetry *telemetry, const char *name)
{
    auto_free char *key = path_join(telemetry->prefix, name);
    return telemetry->bucket.url ? bucket_peek(&telemetry->bucket, key) : NULL;
}

int telemetry_conclude(const struct telemetry *telemetry, const struct record *record,
                       const cJSON *result, struct error *err)
{
    const struct bucket *bucket = &telemetry->bucket;
    const char *folder = telemetry->folder, *prefix = telemetry->prefix;
    auto_close int fd = open_folder(telemetry);
    if (fd < 0 || (record && write_record(fd, record) < 0) ||
        write_json(fd, TELEMETRY_RESULT, result) < 0)
        return error_errno(err, "cannot write the telemetry in %s", folder);
    if (!bucket->url)
        return 0;
    if (!telemetry->uploaded)
        return bucket_sync(bucket, folder, prefix, TELEMETRY_RESULT, err);
    return bucket_upload(bucket, folder, prefix, TELEMETRY_RECORD, err) < 0
               ? -1
               : bucket_upload(bucket, folder, prefix, TELEMETRY_RESULT, err);
}
