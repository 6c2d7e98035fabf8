/* Going on from a run whose worker had finished. An approval was for the set-up of one tree, so no
 * worker gets the chance to change that tree. */
#include "common/id.h"
#include "runner/record/outcome.h"
#include "runner/record/shapes.h"
#include "runner/store/runs.h"
#include "runner/supervisor/steps/artifacts.h"
#include "runner/supervisor/steps/change.h"
#include "runner/supervisor/steps/worker.h"

static void adopt_account(struct record *record, const struct record *earlier,
                          const struct denials *denials)
{
    record->verification.outcome = earlier->verification.outcome;
    replace_text(&record->verification.details, copy_text(earlier->verification.details));
    /* They include those that describing its tree has just raised again. */
    array_each (risk, &record->risks)
        shape_clear(&risk_shape, risk);
    record->risks.count = 0;
    array_each (risk, &earlier->risks)
        shape_copy(&risk_shape, risk, array_add(&record->risks));
    array_each (connection, &earlier->connections)
        shape_copy(&connection_shape, connection, array_add(&record->connections));
    array_each (denial, denials)
        shape_copy(&denial_shape, denial, array_add(&record->denials));
}

void work_adopt(struct site *site, const struct store *store, struct work *work)
{
    struct record *record = site->record;
    const struct source *source = &site->plan->request->source;
    const struct record *earlier = source->earlier;
    const struct held_setup *held = source_held_setup(source);
    auto_error struct error err = {0};
    record->state = STATE_RUNNING;
    if (runs_save(store, record, &err) < 0 || (earlier->tree && change_adopt(site, &err) < 0) ||
        artifacts_adopt(record, &site->evidence, earlier, &err) < 0) {
        site_fail(site, REASON_SUPERVISOR_ERROR, &err);
        return;
    }
    adopt_account(record, earlier, held ? &held->denials : &earlier->denials);
    if (held)
        strings_add_all(&work->replay, &held->replay);
    work->adopted = true;
    record_note(record, "the worker did not run again: its change and its logs are those of run %s",
                id_short(earlier->task_id));
    outcome_find(record, REASON_NONE, "%s", held ? held->summary : earlier->phase->summary);
}
