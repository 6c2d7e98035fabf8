#include "runner/phase/work.h"

#include "runner/store/runs.h"
#include "runner/supervisor/plan/project.h"
#include "runner/supervisor/plan/repository.h"

/* Starts a run, which takes the work of `replied` unless that is NULL. */
static struct record *start(const struct retry *retry, const struct phase *phase,
                            const struct phase_identity *identity, const struct record *replied,
                            struct error *err)
{
    auto_free char *title = format("Run the skill %s", phase->skill);
    struct skill_brief brief = {.input = phase->input};
    if (replied)
        brief.progress = *replied->phase;
    brief.progress.identity = *identity;

    auto_request struct request request = request_new(phase->settings);
    request.settings.worker = copy_text("skill");
    request.settings.ref = copy_text(replied ? replied->base : phase->start);
    request.settings.no_ask = request.settings.no_template = true;
    request.source = (struct source){replied ? SOURCE_RETRIED : SOURCE_COMMIT, phase->repo,
                                     .any_url = true, .earlier = replied};
    request.instructions = title;
    request.progress = phase->progress;
    request.progress_leaves = phase->progress_leaves;
    request.caste = &phase_caste;
    request.skill = &brief;
    return retry_run(retry, &request, err);
}

struct record *phase_agent_record(const struct store *store, const struct record *record,
                                  struct error *err)
{
    const char *id = record->phase->agent_run;
    return runs_find(store, id ? id : record->task_id, err);
}

enum phase_step phase_step(const struct record *record)
{
    return record && record->phase ? record->phase->step : PHASE_NOT_STARTED;
}

struct record *phase_work(struct retry *retry, const struct phase *phase,
                          const struct phase_identity *identity, struct error *err)
{
    enum phase_step step = phase_step(retry->last);
    if (step != PHASE_NOT_STARTED && !phase_can_go_on(phase, retry->last))
        return take(retry->last);
    if (step != PHASE_REPLIED)
        return start(retry, phase, identity, NULL, err);
    auto_record struct record *replied = phase_agent_record(retry->store, retry->last, err);
    return replied ? start(retry, phase, identity, replied, err) : NULL;
}

int phase_check_pin(const struct store *store, const struct phase *phase,
                    const struct record *record, struct error *err)
{
    if (!record->tree || record->pushes.count || record->reverify.pinned)
        return 0;
    cleanup(repository_close) struct repository repository = {0};
    cleanup(project_free) struct project project = {0};
    auto_strings struct strings tops = {0}, notes = {0};
    const char *given = phase->settings->verify;
    if (!given && (source_open_any(&repository, store, phase->repo, err) < 0 ||
                   project_load_whole(store, &repository, &project, &tops, &notes, err) < 0))
        return -1;
    if (text_is_blank(given ? given : project.settings.verify))
        return 0;
    error_set(err, "the change was made before there was a pin, so the pin has not confirmed it");
    return error_fix(err, "run the phase again with a new --run-id");
}

bool phase_can_go_on(const struct phase *phase, const struct record *record)
{
    return (phase->restarts || phase_step(record) != PHASE_STARTED) &&
           (record_was_interrupted(record) || record->reason == REASON_SETUP_FAILED);
}
