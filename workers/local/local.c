#include "workers/local/local.h"

#include "common/formats/diff/pasted_diff.h"
#include "common/pasted.h"
#include "workers/editor.h"
#include "workers/kit/approval.h"
#include "workers/kit/checkpoint.h"
#include "workers/local/diff.h"
#include "workers/local/plan.h"

static int follow_plan(struct work *work, void *context, struct error *err)
{
    struct edit_plan *plan = context;
    if (plan->summary && *pasted_skip_blank_lines(plan->summary))
        work_summarise(work, "%s", plan->summary);
    return steps_perform(&plan->steps, work, err);
}

static int restore(const cJSON *progress, void *steps, struct error *err)
{
    return steps_restore(steps, progress, err);
}

static int perform_plan(struct work *work, struct error *err)
{
    cleanup(edit_plan_free) struct edit_plan plan = {0};
    if (edit_plan_parse(work->task->instructions, &plan, err) < 0 ||
        checkpoint_read(work->task, restore, &plan.steps, err) < 0 ||
        steps_check(&plan.steps, &work->task->budget, err) < 0)
        return -1;
    auto_strings struct strings commands = {0};
    steps_commands(&plan.steps, &commands);
    strings_add_all(&commands, &plan.verify);
    struct editor editor = {.edit = follow_plan,
                            .context = &plan,
                            .edits = commands.count ? EDITS_BY_ANY_COMMAND : EDITS_ALL_NOTED,
                            .verify = plan.verify};
    if (work_require_commands(work, &commands, err) == 0 && editor_perform(&editor, work, err) == 0)
        return 0;
    if (plan.steps.done || !work->awaits_approval)
        checkpoint_leave(work, steps_progress(&plan.steps));
    return -1;
}

int local_perform(struct work *work, struct error *err)
{
    /* The diff first: no line of valid JSON looks like its header, but any prose may precede it. */
    if (pasted_diff_recognise(work->task->instructions))
        return local_perform_diff(work, err);
    if (edit_plan_recognise(work->task->instructions))
        return perform_plan(work, err);
    error_usage(err, "the local worker takes a unified diff or a JSON plan, and these "
                     "instructions are neither");
    return error_fix(err, "for prose, choose an agent: --worker claude, or another that skep "
                          "workers lists; --worker shell with SKEP_SHELL_WORKER_CMD; or "
                          "--worker-cmd CMD");
}
