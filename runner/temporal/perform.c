#include "runner/temporal/perform.h"

#include "runner/store/runs.h"
#include "runner/temporal/activities/activities.h"

#define LONGEST_MESSAGE (4 * KIB)

static const struct {
    const char *type;
    cJSON *(*perform)(const struct assignment *assignment, struct error *err);
} kinds[] = {
    {"skep.run", activity_run},
    {"skep.phase", activity_phase},
    {"skep.spawn", activity_spawn},
};

cJSON *outcome_failure(const char *type, bool retryable, const char *message, const cJSON *details)
{
    auto_free char *brief = text_headline(message, LONGEST_MESSAGE);
    cJSON *outcome = json_object();
    cJSON *failure = json_set(outcome, "failure", json_object());
    json_set_text(failure, "type", type);
    json_set_text(failure, "message", brief);
    json_set_flag(failure, "retryable", retryable);
    json_set(failure, "details", json_copy(details));
    return outcome;
}

static cJSON *perform(struct assignment assignment, size_t kind, struct error *err)
{
    cleanup(store_close) struct store store = {0};
    cleanup(bucket_close) struct bucket bucket = {0};
    const char *bucket_name = assignment.allowed->bucket;
    if (!assignment.activity->input) {
        error_usage(err, "%s", assignment.activity->fault);
        return NULL;
    }
    if (store_open(&store, NULL, err) < 0 || runs_reap(&store, err) < 0 ||
        (bucket_name && bucket_open(&bucket, bucket_name, err) < 0)) {
        err->usage = false;
        return NULL;
    }
    assignment.store = &store;
    assignment.bucket = bucket_name ? &bucket : NULL;
    return kinds[kind].perform(&assignment, err);
}

cJSON *activity_perform(struct assignment assignment)
{
    static const char *const types[] = {[REFUSAL_NONE] = "infrastructure",
                                        [REFUSAL_MALFORMED] = "invalid_input",
                                        [REFUSAL_FORBIDDEN] = "forbidden"};
    auto_error struct error err = {0};
    size_t kind = 0;
    while (kind < LENGTH(kinds) && !text_is(assignment.activity->type, kinds[kind].type))
        kind++;
    if (kind == LENGTH(kinds)) {
        auto_free char *message =
            format("skep serves skep.run, skep.phase and skep.spawn, not %s; give it a task queue "
                   "of its own",
                   assignment.activity->type);
        /* Another worker on the queue may know it. */
        return outcome_failure("unknown_activity", true, message, NULL);
    }
    cJSON *outcome = perform(assignment, kind, &err);
    if (outcome)
        return outcome;
    auto_free char *message = error_text(&err);
    return outcome_failure(types[refusal_of(&err)], !err.usage, message, NULL);
}
