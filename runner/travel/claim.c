/* What an export says of its run. It is all a claim, so it is shown, and chooses nothing here. */
#include "castes/registry.h"
#include "common/path.h"
#include "policy/risk.h"
#include "runner/readers/values.h"
#include "runner/record/outcome.h"
#include "runner/record/shapes.h"
#include "runner/store/tokens.h"
#include "runner/travel/format.h"
#include "runner/travel/parts.h"

#define LONGEST_NAME 100
#define LONGEST_TITLE 200

/* The code that shows a record takes these texts for granted. */
static int check_form(const cJSON *json, struct error *err)
{
    static const struct json_field details[] = {{.key = "details"}, {0}};
    static const struct json_field failure[] = {{.key = "name"}, {.key = "check"}, {0}};
    static const struct json_field tests[] = {{"failures", JSON_LIST, .fields = failure}, {0}};
    static const struct json_field checks[] = {
        {.key = "details"}, {"tests", JSON_OBJECT, .optional = true, .fields = tests}, {0}};
    static const struct json_field risk[] = {{.key = "flag"}, {0}};
    static const struct json_field denial[] = {
        {.key = "kind"}, {.key = "target"}, {.key = "hint"}, {0}};
    static const struct json_field connection[] = {{.key = "host"}, {0}};
    static const struct json_field fields[] = {
        {.key = "task_id"},
        {.key = "caste"},
        {.key = "state", .choices = state_names},
        {.key = "summary"},
        {.key = "title"},
        {.key = "base"},
        {.key = "tree", .optional = true},
        {"verification", JSON_OBJECT, .fields = details},
        {"reverify", JSON_OBJECT, .fields = checks},
        {"risks", JSON_LIST, .fields = risk},
        {"denials", JSON_LIST, .fields = denial},
        {"connections", JSON_LIST, .fields = connection},
        {0},
    };
    return json_check(json, fields, err);
}

static bool can_have_compared(const struct record *claim)
{
    const struct caste *caste = caste_named(claim->caste);
    const struct diff_base *target = claim->diff_base;
    const char *tip = target->tip ? target->tip : target->commit;
    return caste && (caste->runs_pin || caste->reads == READS_DIFF) && !claim->tree && tip &&
           revision_is_id(tip);
}

static int check_sense(const struct record *claim, struct error *err)
{
    if (!revision_is_id(claim->base) || (claim->tree && !revision_is_id(claim->tree)))
        return error_set(err, "its base or its tree is no object id");
    if (claim->diff_base && !can_have_compared(claim))
        return error_set(err,
                         "its diff_base names no commit, or is at odds with its caste or tree");
    if (claim->state != (claim->reason ? reason_state(claim->reason) : STATE_COMPLETED))
        return error_set(err, "its reason is unknown, or at odds with its state");
    auto_error struct error misspelled = {0};
    if (claim->submitter && token_check_name(claim->submitter, &misspelled) < 0)
        return error_set(err, "its submitter is no token's name");
    return 0;
}

struct record *arrival_read_claim(struct arrival *arrival, struct error *err)
{
    auto_inspection struct inspection inspection = {&arrival->inspector,
                                                    .operation = "read_export"};
    auto_message struct message request = {0}, answer = {0};
    auto_free char *path = path_join(arrival->unpacked, TRAVEL_RECORD);
    strings_add(&inspection.reads, arrival->unpacked);
    message_put_text(&request, path);
    if (inspect(&inspection, &request, &answer, err) < 0)
        return NULL;
    auto_json cJSON *json = value_take(&answer);
    if (message_finish(&answer, err) < 0)
        return NULL;
    auto_record struct record *claim =
        check_form(json, err) < 0 ? NULL : shape_read_new(&travelling_shape, json);
    if (claim && check_sense(claim, err) == 0)
        return take(claim);
    error_context(err, TRAVEL_RECORD);
    err->usage = false;
    return NULL;
}

/* A run that waits for a grant would be resumed with that grant, so here it has simply ended. */
static void repeat_end(struct record *record, const struct record *claim)
{
    outcome_overrule(record, record_waits_to_resume(claim) ? REASON_APPROVAL_NEEDED : claim->reason,
                     claim->summary);
    if (claim->state == STATE_COMPLETED)
        outcome_accept(record);
    if (record_waits_to_land(record))
        record->pending =
            shape_copy_new(&pending_shape, &(struct pending){.action = TESTS_REWRITTEN,
                                                             .reason = record->reverify.details});
    if (record_waits_to_resume(claim))
        record_note(record, "it waits for a grant, which only the machine that ran it can give");
}

/* The caste would choose the steps of a recheck. */
static const char *choose_caste(const struct record *claim)
{
    const struct caste *caste = caste_named(claim->caste);
    return claim->tree || !caste ? DEFAULT_CASTE : caste->name;
}

const char *arrival_place(const struct record *record)
{
    return record->subdirectory ? record->subdirectory : ".";
}

int arrival_check_place(const struct arrival *arrival, const struct record *claim,
                        struct error *err)
{
    const char *there = arrival_place(claim), *here = arrival_place(arrival->record);
    if (text_is(there, here))
        return 0;
    auto_free char *brief = text_headline(there, LONGEST_TITLE);
    error_usage(err, "it was verified in \"%s\" of its repository, which says nothing of \"%s\"",
                brief, here);
    return error_fix(err, "name that directory as REPO; or leave out --key, and recheck it here");
}

/* The other machine may know more: which file its --policy named, and what its set-up ran. */
static void repeat_flag(struct record *record, const struct record *claim, const char *flag,
                        const char *meaning)
{
    const struct flagged_risk *risk = record_risk(claim, flag);
    if (!risk)
        return;
    strings_each (path, &risk->paths) {
        if (strings_has(&record->changed_files, path))
            record_add_risk(record, flag, path, meaning);
    }
}

static void note_place(struct record *record, const struct record *claim)
{
    const char *there = arrival_place(claim), *here = arrival_place(record);
    auto_free char *brief = text_headline(there, LONGEST_TITLE);
    if (!text_is(there, here))
        record_note(record, "it ran in \"%s\" of its repository, and a recheck here runs in \"%s\"",
                    brief, here);
}

void arrival_repeat_claim(struct arrival *arrival, const struct record *claim)
{
    struct record *record = arrival->record;
    struct imported *imported = record->imported = allocate(1, sizeof(*imported));
    imported->run = text_headline(claim->task_id, LONGEST_NAME);
    imported->sha256 = copy_text(arrival->sums.hex);
    imported->claims_confirmed = record_is_confirmed_by_pin(claim);
    record_list_flags(claim, &imported->claimed_flags);

    record->caste = copy_text(choose_caste(claim));
    record->worker = claim->worker ? text_headline(claim->worker, LONGEST_NAME) : NULL;
    record->title = text_headline(claim->title, LONGEST_TITLE);
    /* So that no token of that name approves its own work here. */
    record->submitter = copy_or_null(claim->submitter);
    strings_add_all(&record->earlier_tasks, &claim->earlier_tasks);
    shape_clear(&claim_shape, &record->verification);
    shape_copy(&claim_shape, &claim->verification, &record->verification);
    shape_clear(&reverification_shape, &record->reverify);
    shape_copy(&reverification_shape, &claim->reverify, &record->reverify);
    record->reverify.confirmed = false;
    shape_copy(&usage_shape, &claim->usage, &record->usage);
    array_each (denial, &claim->denials)
        shape_copy(&denial_shape, denial, array_add(&record->denials));
    array_each (connection, &claim->connections)
        shape_copy(&connection_shape, connection, array_add(&record->connections));
    strings_each (note, &claim->notes)
        strings_adopt(&record->notes, format("from the other machine: %s", note));
    repeat_flag(record, claim, RISK_POLICY_FILE, POLICY_FILE_MEANING);
    repeat_flag(record, claim, RISK_SETUP_SCRIPT, SETUP_SCRIPT_MEANING);
    note_place(record, claim);
    repeat_end(record, claim);
}
