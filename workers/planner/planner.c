#include "workers/planner/planner.h"

#include "workers/planner/protocols.h"

int planner_perform(struct work *work, struct error *err)
{
    cleanup(effort_free) struct effort effort = {0};
    if (effort_begin(&effort, work, err) < 0)
        return -1;
    bool reacts = text_is(work->task->planning_protocol, "react");
    if ((reacts ? act_and_observe(&effort, err) : plan_and_repair(&effort, err)) == 0)
        return 0;
    /* A spent budget alone would not say what was still wrong. */
    if (effort.setback && !work->awaits_approval)
        replace_text(&err->cause, format("%s (before that, %s)", err->cause, effort.setback));
    return -1;
}
