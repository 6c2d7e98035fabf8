/* The coding caste: one of the workers changes the repository. */
#include "castes/perform.h"

#include "workers/adapter.h"
#include "workers/local/local.h"

int coding_perform(struct work *work, struct error *err)
{
    const char *name = work->worker_name ? work->worker_name : DEFAULT_WORKER;
    const struct worker *worker = worker_named(name);
    if (!worker || !worker->built) {
        error_usage(err, "the %s worker %s", name, worker ? "is not built yet" : "does not exist");
        return error_fix(err, "see: skep workers");
    }
    if (worker->program)
        return error_usage(err, "the %s worker is in another program, %s", name, worker->program);
    return worker->command_variable ? adapter_perform(worker, work, err) : local_perform(work, err);
}
