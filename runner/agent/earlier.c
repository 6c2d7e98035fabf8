#include "runner/agent/earlier.h"

#include <errno.h>
#include <poll.h>

#include "runner/store/runs.h"

#define POLL_MS 50

/* The hand-off is not compared: a retry may have written it afresh, with a new date in it. */
static const char *difference(const cJSON *labels, const struct agent_spawn *spawn)
{
    const char *const given[][3] = {{"caller_role", spawn->caller_role, "--caller-role"},
                                    {"target_role", spawn->target_role, "--target-role"},
                                    {"task_id", spawn->task_id, "--task-id"},
                                    {"workspace_id", spawn->workspace_id, "--workspace-id"},
                                    {"project_id", spawn->project_id, "--project-id"}};
    for (size_t i = 0; i < LENGTH(given); i++) {
        if (!text_is(json_text(labels, given[i][0], NULL), given[i][1]))
            return given[i][2];
    }
    return NULL;
}

static int check_same(const cJSON *record, const struct agent_spawn *spawn, struct error *err)
{
    const cJSON *labels = json_get(record, "spawn");
    const char *option = difference(labels, spawn);
    if (!option)
        return 0;
    error_usage(err, "there already is a run with the id %s, %s%s", spawn->run_id,
                labels ? "and it has another " : "and it is no spawn", labels ? option : "");
    err->number = EEXIST;
    return error_fix(err, "give each piece of work its own --run-id");
}

static void say(const struct agent_spawn *spawn, const char *news)
{
    if (spawn->request.progress)
        fprintf(spawn->request.progress, "skep: run %s %s\n", spawn->run_id, news);
}

int earlier_await(const struct store *store, const struct agent_spawn *spawn, cJSON **record,
                  struct error *err)
{
    auto_json cJSON *seen = NULL;
    int found = spawn->run_id ? runs_named(store, spawn->run_id, &seen, err) : 0;
    if (found <= 0)
        return found;
    if (check_same(seen, spawn, err) < 0)
        return -1;
    if (state_is_final(record_state(seen))) {
        say(spawn, "has already ended, and this is its result");
        *record = take(seen);
        return 1;
    }
    say(spawn, "is still going; waiting for its result");
    const char *id = json_text(seen, "task_id", "");
    while (runs_is_alive(store, id))
        poll(NULL, 0, POLL_MS);
    /* Its supervisor may have died rather than finished. */
    return runs_reap(store, err) < 0 ? -1 : runs_named(store, spawn->run_id, record, err);
}
