#include "castes/perform.h"

#include "castes/registry.h"

const struct performer performers[] = {
    {"coding", coding_perform},
    {"script", script_perform},
    {"verifier", verifier_perform},
    {0},
};

int caste_perform(struct work *work, struct error *err)
{
    const char *name = work->task->worker_kind;
    const struct caste *caste = caste_named(name);
    const struct performer *performer = performers;
    while (performer->caste && !text_is(name, performer->caste))
        performer++;
    if (!caste || !performer->caste) {
        error_usage(err, "the %s caste is not built into skep-worker", name);
        return error_fix(err, "see: skep castes");
    }
    if (work->worker_name && !caste->has_workers) {
        error_usage(err, "the %s caste has no workers to choose from", name);
        return error_fix(err, "leave out --worker %s", work->worker_name);
    }
    return performer->perform(work, err);
}
