/* The coding caste: one of the workers changes the repository. */
#include "castes/perform.h"

#include "workers/adapter.h"
#include "workers/local/local.h"
#include "workers/skill.h"
#include "workers/spawned/spawned.h"

int coding_perform(struct work *work, struct error *err)
{
    const char *name = work->worker_name ? work->worker_name : DEFAULT_WORKER;
    const struct worker *worker = worker_named(name);
    if (!worker) {
        error_usage(err, "the %s worker does not exist", name);
        return error_fix(err, "see: skep workers");
    }
    if (worker->program)
        return error_usage(err, "the %s worker is in another program, %s", name, worker->program);
    if (worker->spawned)
        return spawned_perform(worker, work, err);
    if (text_is(name, "skill"))
        return skill_perform(worker, work, err);
    return worker->command_variable ? adapter_perform(worker, work, err) : local_perform(work, err);
}
