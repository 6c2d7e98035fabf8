/* --retries: each later try is a run that continues the one before, with the same instructions.
 * steps/next_try.c decides whether there is to be one. */
#include <inttypes.h>

#include "common/display.h"
#include "runner/supervisor/group.h"
#include "runner/supervisor/saved.h"
#include "runner/supervisor/stage/cancellation.h"
#include "runner/supervisor/steps/next_try.h"

/* What chose the first try's start is settled, and the next has it from the one before. */
static void forget_start(const struct request *first, struct settings *settings)
{
    free_at(&settings->ref);
    free_at(&settings->template);
    settings->dirty = false;
    if (first->source.inherited.project_pin)
        free_at(&settings->verify);
    if (first->source.inherited.project_timeout)
        settings->verify_timeout_ms = settings_new().verify_timeout_ms;
    if (!first->source.inherited.worker)
        return;
    free_at(&settings->worker);
    free_at(&settings->worker_command);
}

static struct record *try_again(const struct store *store, const struct request *first,
                                const struct record *earlier, struct error *err)
{
    auto_request struct request request = request_new(&first->settings);
    cleanup(task_free) struct task task = {0};
    const struct group place = {earlier->group->id, earlier->group->attempts,
                                earlier->group->attempt,
                                .try_number = earlier->group->try_number + 1};
    forget_start(first, &request.settings);
    if (saved_load(&request, SOURCE_CONTINUED, earlier, &task, err) < 0)
        return NULL;
    request.instructions = request.source.inherited.instructions = task.instructions;
    /* An approval holds for the rest of its attempt. */
    allowance_merge(&request.source.resumption.granted, &first->source.resumption.granted);
    allowance_merge(&request.source.resumption.remembered, &first->source.resumption.remembered);
    request.progress = first->progress;
    request.progress_leaves = first->progress_leaves;
    request.tries = first->tries;
    request.group = &place;
    auto_free char *why = text_headline(earlier->reverify.details, 200);
    if (request.progress)
        display_line(request.progress, COLOUR_DIM, "skep: try %" PRId64 " of %" PRId64 ", as: %s",
                     place.try_number, first->settings.retries + 1, why);
    return pipeline_run(store, &request, err);
}

static void tries_free(struct tries *tries)
{
    strings_free(&tries->trees);
}

int tries_run(const struct store *store, const struct request *request, struct error *err)
{
    cleanup(tries_free) struct tries tries = {0};
    struct request first = *request;
    if (first.source.kind == SOURCE_RESUMED &&
        next_try_restore(first.source.earlier, &first.settings, &tries, err) < 0)
        return -1;
    first.tries = first.settings.retries > 0 ? &tries : NULL;
    auto_record struct record *record = pipeline_run(store, &first, err);
    if (!record)
        return -1;
    /* There is a result now, so a signal between two tries must not keep it from the user. */
    cleanup(cancellation_close) struct cancellation between = CANCELLATION_NONE;
    auto_error struct error fault = {0};
    bool guarded = cancellation_catch_signals(&between, &fault) == 0;
    while (guarded && first.tries && !record->group->stopped && !record_was_interrupted(record) &&
           !record->live.told_to_stop && !cancellation_came(&between)) {
        auto_record struct record *earlier = take(record);
        if (!(record = try_again(store, &first, earlier, &fault)))
            break;
    }
    auto_free char *why = fault.cause ? error_text(&fault) : NULL;
    if (why)
        display_line(stderr, COLOUR_RED, "skep: there is no further try: %s", why);
    return (record && record->live.told_to_stop) || cancellation_came(&between);
}
