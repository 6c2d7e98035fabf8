#include "runner/supervisor/retry.h"

#include "runner/store/runs.h"

int retry_open(struct retry *retry, const struct store *store, const char *name, FILE *progress,
               struct error *err)
{
    *retry = (struct retry){store, name, .lock = runs_lock_name(store, name, progress, err)};
    /* Whoever had the lock before us may have died. */
    if (retry->lock < 0 || runs_reap(store, err) < 0)
        return -1;
    return runs_named(store, name, &retry->last, err) < 0 ? -1 : 0;
}

bool retry_is_due(const struct retry *retry)
{
    return !retry->last || record_was_interrupted(retry->last);
}

struct record *retry_run(const struct retry *retry, struct request *request, struct error *err)
{
    request->name = retry->name;
    request->replaces = retry->last ? retry->last->task_id : NULL;
    return pipeline_run(retry->store, request, err);
}

void retry_close(struct retry *retry)
{
    close_at(&retry->lock);
    record_free(&retry->last);
}
