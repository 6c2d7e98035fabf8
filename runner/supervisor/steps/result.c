#include "runner/supervisor/steps/result.h"

#include <errno.h>

#include "common/beneath.h"
#include "common/contract/message.h"
#include "common/mask.h"
#include "runner/record/outcome.h"
#include "runner/supervisor/steps/artifacts.h"

#define MOST_WORKER_FLAGS 20

static struct worker_result *read_result(struct evidence *evidence, struct worker_reader *reader,
                                         int out, struct error *err)
{
    auto_buffer struct buffer raw = {0};
    auto_buffer struct buffer text = {0};
    struct mask mask = {.secrets = evidence->secrets};
    if (read_regular(out, EVIDENCE_RESULT, RESULT_LIMIT, &raw, err) < 0)
        return NULL;
    mask_add(&mask, buffer_text(&raw), raw.length, &text);
    mask_end(&mask, &text);
    if (evidence_put(evidence, EVIDENCE_RESULT, &text, err) < 0)
        return NULL;
    return worker_read_result(reader, &raw, err);
}

static void record_claims(struct record *record, const struct worker_result *result)
{
    struct usage *usage = &record->usage;
    struct figure *const figures[WORKER_FIGURES] = {
        [WORKER_PROVIDER_CALLS] = &usage->provider_calls,
        [WORKER_INPUT_TOKENS] = &usage->input_tokens,
        [WORKER_OUTPUT_TOKENS] = &usage->output_tokens,
        [WORKER_COST_USD] = &usage->cost_usd,
    };
    record->verification.outcome = result->outcome;
    replace_text(&record->verification.details, copy_text(result->details));
    for (size_t i = 0; i < WORKER_FIGURES; i++) {
        /* What the broker counted stands. */
        if (result->usage[i].given && !figures[i]->known)
            *figures[i] = (struct figure){true, result->usage[i].value};
    }
}

void result_take(struct site *site, struct worker_reader *reader, int out, int exit_code,
                 struct work *work)
{
    auto_error struct error err = {0};
    cleanup(worker_result_free) struct worker_result *result =
        read_result(&site->evidence, reader, out, &err);
    if (!result) {
        error_context(&err, "the worker's result");
        site_fail(site, err.number == EPROTONOSUPPORT ? REASON_VERSION_SKEW : REASON_INVALID_RESULT,
                  &err);
        return;
    }
    /* Code that our worker runs can write the result file, but cannot choose its exit status. */
    if (site->plan->route.own_program && exit_code != state_exit_code(result->state)) {
        outcome_find(site->record, REASON_INVALID_RESULT,
                     "the worker's result says %s, but it exited with status %d",
                     state_names[result->state], exit_code);
        return;
    }
    const struct keeping keeping = {site->record, &site->evidence, &work->workspace, reader->task};
    if (artifacts_keep_declared(&keeping, result, &err) < 0) {
        site_fail(site, REASON_INVALID_ARTIFACT, &err);
        return;
    }
    /* These texts can reach a later worker, and would quote the held-out tests' output. */
    if (plan_job_is_pin(site->plan) && site->plan->settings.held_out) {
        replace_text(&result->details, copy_text("see " EVIDENCE_OUTPUT " in the evidence"));
        replace_text(&result->summary, format("the pin: %s", outcome_names[result->outcome]));
    }
    record_claims(site->record, result);
    /* An older worker names its checks only by their purpose. */
    if (!work->replay.count)
        strings_add_all(&work->replay, &result->verify_commands);
    outcome_find_reported(site->record, result->state, result->summary);
    work->result = take(result);
}

void result_add_flags(struct record *record, const struct worker_result *result)
{
    size_t count = 0;
    strings_each (flag, &result->risk_flags) {
        auto_free char *name = text_headline(flag, 100);
        record_add_risk(record, ++count > MOST_WORKER_FLAGS ? "more_worker_flags" : name, NULL,
                        "reported by the worker");
    }
}
