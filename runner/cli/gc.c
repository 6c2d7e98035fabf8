/* `skep gc` */
#include <string.h>

#include "common/clock.h"
#include "runner/cli/commands.h"
#include "runner/cli/prelude.h"
#include "runner/supervisor/approval.h"
#include "runner/workspace/snapshot.h"

#define DAY_MS ((int64_t)24 * 60 * 60 * 1000)

static bool awaits_decision(const cJSON *record)
{
    enum state state = record_state(record);
    return !approval_verdict(record) && (state == STATE_PENDING_APPROVAL ||
                                         (state == STATE_COMPLETED && json_get(record, "tree")));
}

static int delete_old_runs(const struct store *store, int64_t days, struct error *err)
{
    int64_t now = clock_wall_ms();
    auto_free char *cutoff = clock_text(days < now / DAY_MS ? now - days * DAY_MS : 0);
    auto_json cJSON *records = runs_list(store, 0, err);
    size_t deleted = 0, waiting = 0;
    json_each (record, records) {
        const char *finished = json_text(record, "finished", NULL);
        if (!finished || strcmp(finished, cutoff) > 0)
            continue;
        if (awaits_decision(record))
            waiting++;
        else if (runs_delete(store, json_text(record, "task_id", ""), err) < 0)
            return -1;
        else
            deleted++;
    }
    if (!records)
        return -1;
    printf("deleted %zu run%s with the evidence; kept %zu that no one has approved or denied\n",
           deleted, plural(deleted), waiting);
    return 0;
}

int command_gc(char *const *argv, struct error *err)
{
    int64_t days = -1;
    const struct option_row options[] = {
        {"older-than", "DAYS", "also delete runs that ended this long ago", .zero_allowed = true,
         .count = &days},
        {0},
    };
    const struct command_line command = {
        "gc", "", "Removes the snapshots and workspaces that no run is using.", .options = options};
    auto_prelude struct prelude prelude = {0};
    int status = prelude_open(&prelude, &command, argv, err);
    if (status <= 0)
        return status;
    int snapshots = snapshots_sweep(prelude.store.path, err);
    int folders = snapshots < 0 ? -1 : runs_sweep_work(&prelude.store, err);
    if (folders < 0)
        return -1;
    printf("removed %d snapshot%s and %d abandoned workspace%s\n", snapshots,
           plural((size_t)snapshots), folders, plural((size_t)folders));
    return days < 0 ? 0 : delete_old_runs(&prelude.store, days, err);
}
