/* The part of the coding caste that speaks HTTP. */
#include "castes/perform.h"

#include "workers/planner/planner.h"

int coding_web_perform(struct work *work, struct error *err)
{
    if (text_is(work->worker_name, PLANNER_WORKER))
        return planner_perform(work, err);
    return error_usage(err, "the only coding worker in this program is " PLANNER_WORKER);
}
