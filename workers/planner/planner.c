#include "workers/planner/planner.h"

#include "workers/planner/protocols.h"

int planner_perform(struct work *work, struct error *err)
{
    cleanup(planning_free) struct planning planning = {0};
    if (planning_begin(&planning, work, err) < 0)
        return -1;
    bool reacts = text_is(work->task->planning_protocol, "react");
    if ((reacts ? act_and_observe(&planning, err) : plan_and_repair(&planning, err)) == 0)
        return 0;
    /* A spent budget alone would not say what was still wrong. */
    if (planning.setback && !work->awaits_approval)
        replace_text(&err->cause, format("%s (before that, %s)", err->cause, planning.setback));
    return -1;
}
