/* From a finished run to its files in the bucket, and a small result. */
#include <fcntl.h>
#include <string.h>

#include "common/file.h"
#include "common/id.h"
#include "common/path.h"
#include "common/utf8.h"
#include "runner/store/runs.h"
#include "runner/supervisor/stage/evidence.h"
#include "runner/temporal/activities/activities.h"
#include "runner/travel/export.h"
#include "runner/travel/outward.h"

#define LONGEST_TEXT (4 * KIB)
#define LONGEST_LIST (16 * KIB)
/* Under the activity's name, which no other has, whatever id the caller chose. */
#define STORED_RESULT "activities/%s.json"

static bool shorten(cJSON *value)
{
    if (cJSON_IsString(value) && strlen(value->valuestring) > LONGEST_TEXT) {
        value->valuestring[utf8_valid_length(value->valuestring, LONGEST_TEXT)] = '\0';
        return true;
    }
    bool cut = false;
    auto_buffer struct buffer text = {0};
    for (cJSON *item = value->child, *next; item; item = next) {
        next = item->next;
        cut |= shorten(item);
        if (text.length <= LONGEST_LIST)
            json_print(&text, item, false);
        if (cJSON_IsArray(value) && text.length > LONGEST_LIST) {
            cJSON_Delete(cJSON_DetachItemViaPointer(value, item));
            cut = true;
        }
    }
    return cut;
}

void result_shorten(cJSON *result)
{
    auto_strings struct strings cut = {0};
    json_each (member, result) {
        if (shorten(member))
            strings_add(&cut, member->string);
    }
    if (cut.count)
        json_set_strings(result, "truncated", &cut);
}

enum audience deliver_audience(const struct assignment *assignment)
{
    return assignment->bucket ? AUDIENCE_BUCKET : AUDIENCE_WORKFLOW;
}

/* The draft lies in a working folder, which the next command removes if we are killed. */
static int upload_export(const struct assignment *assignment, const struct record *record,
                         const char *prefix, struct error *err)
{
    const char *key = assignment->allowed->ceiling.receipt_key;
    auto_free char *id = id_new();
    auto_free char *work = runs_work_path(assignment->store, id);
    auto_free char *path = path_join(work, EXPORT_FILE);
    auto_close int claim = runs_claim(assignment->store, id, err);
    if (claim < 0)
        return -1;
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int status = fd < 0 ? error_errno(err, "cannot create %s", path)
                        : export_write(record, text_is_blank(key) ? NULL : key, fd, err);
    if (status == 0)
        status = bucket_upload(assignment->bucket, work, prefix, EXPORT_FILE, err);
    tree_remove(AT_FDCWD, work);
    return status;
}

/* The sealed file goes, with its list of hashes, only if it has nothing that must stay. */
static int upload_record(const struct bucket *bucket, const struct record *record,
                         const char *prefix, struct error *err)
{
    auto_record struct record *outward = outward_record(record);
    auto_export struct exported whole = record_export(record, AUDIENCE_OUTPUT);
    auto_export struct exported shown = record_export(outward, AUDIENCE_OUTPUT);
    if (record->evidence_sha256 && cJSON_Compare(whole.json, shown.json, true))
        return bucket_upload(bucket, record->evidence, prefix, EVIDENCE_RECORD, err) < 0
                   ? -1
                   : bucket_upload(bucket, record->evidence, prefix, EVIDENCE_SUMS, err);
    auto_free char *key = path_join(prefix, EVIDENCE_RECORD);
    auto_buffer struct buffer text = {0};
    json_print(&text, shown.json, true);
    return bucket_put(bucket, key, &text, err);
}

static int upload_files(const struct bucket *bucket, const struct record *record, bool with_patch,
                        const char *prefix, struct error *err)
{
    auto_strings struct strings names = {0};
    if (outward_list_files(record, &names, NULL, err) < 0)
        return -1;
    if (with_patch)
        strings_add(&names, EVIDENCE_PATCH);
    strings_each (name, &names) {
        if (bucket_upload(bucket, record->evidence, prefix, name, err) < 0)
            return -1;
    }
    return upload_record(bucket, record, prefix, err);
}

int deliver_evidence(const struct assignment *assignment, const char *name,
                     const struct record *record, cJSON *result, struct error *err)
{
    const struct bucket *bucket = assignment->bucket;
    /* Attempts on two machines must not mix their files. */
    auto_free char *prefix = format("runs/%s/%s", name, record->task_id);
    auto_free char *place = bucket ? path_join(bucket->name, prefix) : copy_text(record->evidence);
    auto_free char *patch = path_join(place, EVIDENCE_PATCH);
    auto_export struct exported shown = record_export(record, deliver_audience(assignment));
    json_set_text(result, "worker", assignment->worker);
    json_set_text(result, "evidence", place);
    json_set_text(result, "patch", shown.patch ? patch : NULL);
    if (shown.withheld && record->patch) {
        const struct flagged_risk *risk = shown.withheld;
        auto_free char *why = format("%s %s (%s)", risk->paths.count ? risk->paths.items[0] : "it",
                                     risk->meaning, risk->flag);
        json_set_text(result, "patch_withheld", why);
    }
    if (bucket && upload_files(bucket, record, shown.patch, prefix, err) < 0)
        return -1;
    auto_error struct error stays = {0};
    if (!bucket || !shown.patch || export_check(record, &stays) < 0)
        return 0;
    auto_free char *exported = path_join(place, EXPORT_FILE);
    json_set_text(result, "export", exported);
    return upload_export(assignment, record, prefix, err);
}

static cJSON *outcome_of(const cJSON *result)
{
    cJSON *outcome = json_object();
    json_set(outcome, "result", json_copy(result));
    return outcome;
}

cJSON *deliver_outcome(const struct assignment *assignment, const char *name,
                       const struct record *record, cJSON *result, struct error *err)
{
    auto_free char *key = format(STORED_RESULT, assignment->activity->name);
    auto_buffer struct buffer text = {0};
    result_shorten(result);
    if (deliver_evidence(assignment, name, record, result, err) < 0)
        return NULL;
    if (record->reason == REASON_CANCELLED) {
        cJSON *outcome = outcome_of(result);
        json_set_flag(outcome, "cancelled", true);
        return outcome;
    }
    if (record_was_interrupted(record))
        return outcome_failure(reason_name(record->reason), true, record->summary, result);
    json_print(&text, result, true);
    if (assignment->bucket && bucket_put(assignment->bucket, key, &text, err) < 0)
        return NULL;
    return outcome_of(result);
}

cJSON *deliver_recall(const struct assignment *assignment)
{
    auto_free char *key = format(STORED_RESULT, assignment->activity->name);
    auto_json cJSON *result = assignment->bucket && assignment->activity->attempt > 1
                                  ? bucket_peek(assignment->bucket, key)
                                  : NULL;
    return result ? outcome_of(result) : NULL;
}
