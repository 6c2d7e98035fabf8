#include "runner/record/record.h"

#include "common/clock.h"
#include "common/display.h"
#include "common/mask.h"
#include "policy/typed_secrets.h"
#include "runner/record/shapes.h"

/* How much of a command a message quotes. */
#define BRIEF_COMMAND 120
/* For each flag, the record names this many paths. */
#define MOST_RISK_PATHS 50

struct record *record_new(const char *task_id, const char *evidence)
{
    struct record *record = allocate(1, sizeof(*record));
    *record = (struct record){
        .task_id = copy_text(task_id),
        .state = STATE_CREATED,
        .names_branch = true,
        .summary = copy_text(""),
        .evidence = copy_text(evidence),
        .created = clock_text(clock_wall_ms()),
        .verification = {OUTCOME_NOT_ATTEMPTED, copy_text("")},
        .reverify = {OUTCOME_UNAVAILABLE, .details = copy_text("the run did not get that far")},
    };
    return record;
}

static void record_clear(struct record *record)
{
    array_each (finding, &record->live.findings)
        free_at(&finding->summary);
    free_at(&record->live.findings.items);
    strings_free(&record->live.version_bumps);
    shape_clear(&pending_shape, &record->live.question);
    shape_clear(&record_shape, record);
}

void record_free(struct record **record)
{
    if (*record)
        record_clear(*record);
    free_at(record);
}

void records_free(struct records *records)
{
    array_each (record, records)
        record_clear(record);
    free_at(&records->items);
    records->count = 0;
}

char *record_mask(const struct record *record, const char *text)
{
    return record->live.secrets ? mask_text(record->live.secrets, text) : copy_text(text);
}

void record_note(struct record *record, const char *pattern, ...)
{
    auto_free char *note = FORMAT_ARGUMENTS(pattern);
    replace_text(&note, record_mask(record, note));
    if (strings_has(&record->notes, note))
        return;
    strings_add(&record->notes, note);
    record_say(record, "skep: %s", note);
}

void record_note_skipped(struct record *record, const struct strings *paths, const char *why)
{
    if (paths->count == 1)
        record_note(record, "%s is left out: %s", paths->items[0], why);
    else if (paths->count)
        record_note(record, "%s and %zu more are left out: %s", paths->items[0], paths->count - 1,
                    why);
}

char *record_brief_command(const char *command)
{
    auto_strings struct strings secrets = {0};
    typed_secrets_add(&secrets, command, false);
    auto_free char *masked = mask_text(&secrets, command);
    return text_headline(masked, BRIEF_COMMAND);
}

void record_say(const struct record *record, const char *pattern, ...)
{
    auto_free char *line = FORMAT_ARGUMENTS(pattern);
    if (record->live.progress)
        display_line(record->live.progress, COLOUR_DIM, "%s", line);
}

static struct denial *find_denial(const struct record *record, const char *kind, const char *target)
{
    array_each (denial, &record->denials) {
        if (text_is(denial->kind, kind) && text_is(denial->target, target))
            return denial;
    }
    return NULL;
}

const struct denial *record_denial(const struct record *record, const char *kind,
                                   const char *target)
{
    return find_denial(record, kind, target);
}

void record_add_denial(struct record *record, const char *kind, const char *target, int64_t count,
                       const char *hint)
{
    struct denial *denial = find_denial(record, kind, target);
    if (denial)
        denial->count += count;
    else
        *array_add(&record->denials) =
            (struct denial){copy_text(kind), copy_text(target), copy_text(hint), count};
}

static struct flagged_risk *find_risk(const struct record *record, const char *flag)
{
    array_each (risk, &record->risks) {
        if (text_is(risk->flag, flag))
            return risk;
    }
    return NULL;
}

const struct flagged_risk *record_risk(const struct record *record, const char *flag)
{
    return find_risk(record, flag);
}

void record_add_risk(struct record *record, const char *flag, const char *path, const char *meaning)
{
    struct flagged_risk *risk = find_risk(record, flag);
    if (!risk) {
        risk = array_add(&record->risks);
        *risk = (struct flagged_risk){.flag = copy_text(flag), .meaning = copy_text(meaning)};
    }
    if (path && !strings_has(&risk->paths, path) && risk->count++ < MOST_RISK_PATHS)
        strings_add(&risk->paths, path);
}

void record_drop_risk(struct record *record, const char *flag)
{
    struct flagged_risk *risk = find_risk(record, flag);
    if (!risk)
        return;
    shape_clear(&risk_shape, risk);
    for (record->risks.count--; risk < record->risks.items + record->risks.count; risk++)
        risk[0] = risk[1];
}

void record_add_leak(struct record *record, const char *path)
{
    record_add_risk(record, RISK_SECRET_LEAK, path,
                    "holds a secret from a variable or the instructions, or the provider's key");
}

const struct flagged_risk *record_held_risk(const struct record *record,
                                            const struct strings *accepted)
{
    array_each (risk, &record->risks) {
        if (text_among(risk->flag, risk_flags_held) &&
            !strings_has(&record->accepted, risk->flag) &&
            !(accepted && strings_has(accepted, risk->flag)))
            return risk;
    }
    return NULL;
}

void record_list_granted(const struct record *record, bool remembered, struct strings *hosts)
{
    array_each (grant, &record->grants) {
        if (grant->remember || !remembered)
            strings_merge(hosts, &grant->network);
    }
}

void record_list_flags(const struct record *record, struct strings *flags)
{
    array_each (risk, &record->risks)
        strings_add(flags, risk->flag);
}

const struct artifact *record_artifact(const struct record *record, const char *name)
{
    array_each (artifact, &record->artifacts) {
        if (text_is(artifact->name, name))
            return artifact;
    }
    return NULL;
}

struct approval *approval_new(enum verdict verdict, const char *actor)
{
    struct approval *approval = allocate(1, sizeof(*approval));
    *approval = (struct approval){verdict, copy_text(actor), .ts = clock_text(clock_wall_ms())};
    return approval;
}

enum verdict record_verdict(const struct record *record)
{
    return record->approval ? record->approval->verdict : VERDICT_NONE;
}

bool record_awaits_decision(const struct record *record)
{
    return !record->approval && !record->applications.count &&
           (record->state == STATE_PENDING_APPROVAL ||
            (record->state == STATE_COMPLETED && record->tree));
}

bool record_waits_to_resume(const struct record *record)
{
    return record->state == STATE_PENDING_APPROVAL && record->reason != REASON_TESTS_REWRITTEN;
}

bool record_waits_to_land(const struct record *record)
{
    return record->state == STATE_PENDING_APPROVAL && record->reason == REASON_TESTS_REWRITTEN;
}

bool record_is_confirmed_by_pin(const struct record *record)
{
    return record->reverify.pinned && record->reverify.confirmed;
}

bool record_is_unvouched(const struct record *record)
{
    return record->imported && !record->imported->vouched;
}

bool record_was_interrupted(const struct record *record)
{
    return reason_is(record->reason, INTERRUPTED);
}
