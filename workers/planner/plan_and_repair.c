/* Each plan is asked for afresh, with the files as they are by then and the last failure, so the
 * prompt does not grow from one repair to the next. */
#include "workers/planner/protocols.h"

#include "workers/kit/checkpoint.h"
#include "workers/kit/excerpt.h"
#include "workers/local/plan.h"
#include "workers/planner/briefing.h"
#include "workers/planner/grammar.h"

#define QUOTED_PLAN_LIMIT (8 * KIB)

static const char system_prompt[] =
    "You change a git repository to carry out a task. Reply with one JSON object and no other "
    "text:\n"
    "{\"summary\": \"one line on the change\", \"steps\": [STEP, ...], \"verify\": [\"a shell "
    "command that passes once the task is done\"]}\n"
    "The steps are carried out in order until one fails. Each is one of:\n" STEPS_IN_WORDS
    "Leave out \"verify\" if you know no such command. If the task cannot be done, or it needs a "
    "host that cannot be reached, give no steps and say why in the summary.";

/* The latest plan. It owns its members. */
struct draft {
    cJSON *json; /* NULL until there is one */
    struct edit_plan plan;
    struct buffer report; /* of how it failed */
};

static void draft_free(struct draft *draft)
{
    json_free(&draft->json);
    edit_plan_free(&draft->plan);
    buffer_free(&draft->report);
}

static int draft_replace(struct draft *draft, const cJSON *json, struct error *err)
{
    draft_free(draft);
    draft->json = json_copy(json);
    return edit_plan_from_json(draft->json, &draft->plan, err);
}

static int restore(const cJSON *progress, void *context, struct error *err)
{
    struct draft *draft = context;
    if (draft_replace(draft, json_get(progress, "plan"), err) < 0 ||
        steps_restore(&draft->plan.steps, progress, err) < 0)
        return -1;
    return steps_check_each(&draft->plan.steps, err);
}

static cJSON *progress_json(const struct draft *draft)
{
    cJSON *progress = steps_progress(&draft->plan.steps);
    json_set(progress, "plan", json_copy(draft->json));
    return progress;
}

static bool gives_up(const cJSON *reply)
{
    const cJSON *steps = json_get(reply, "steps");
    return cJSON_IsArray(steps) && !json_count(steps);
}

static int check_reply(cJSON *reply, struct error *err)
{
    if (gives_up(reply))
        return 0;
    cleanup(edit_plan_free) struct edit_plan plan = {0};
    return edit_plan_from_json(reply, &plan, err) < 0 ? -1 : steps_check_each(&plan.steps, err);
}

static void add_failure(const struct draft *draft, struct buffer *out)
{
    auto_buffer struct buffer plan = {0};
    json_print(&plan, draft->json, false);
    auto_free char *quoted = excerpt_head(buffer_text(&plan), QUOTED_PLAN_LIMIT);
    buffer_format(out,
                  "\n# Your last plan failed\n%s\n%s"
                  "It completed %zu of its steps, and the files above already show their effect. "
                  "Plan only what is still needed.\n",
                  quoted, buffer_text(&draft->report), draft->plan.steps.done);
}

static cJSON *ask(struct planning *planning, const struct draft *draft, struct error *err)
{
    auto_buffer struct buffer question = {0};
    if (briefing_write(planning->work, buffer_text(&draft->report), &question, err) < 0)
        return NULL;
    if (draft->json)
        add_failure(draft, &question);
    auto_strings struct strings turns = {0};
    strings_adopt(&turns, buffer_take(&question));
    auto_json cJSON *schema = schema_of(edit_plan_fields);
    json_set(schema_field(schema, "steps"), "items", grammar_of_steps());
    struct prompt prompt = {.system = system_prompt, .turns = &turns, .schema = schema};
    return planning_ask(planning, &prompt, check_reply, err);
}

/* If no new plan comes, the draft is left as it was, for the checkpoint. */
static int redraft(struct planning *planning, struct draft *draft, struct error *err)
{
    auto_json cJSON *reply = ask(planning, draft, err);
    if (!reply)
        return -1;
    if (gives_up(reply))
        return planning_give_up(json_text(reply, "summary", NULL), err);
    /* A repair must not pass by leaving out the check that failed. */
    if (!json_count(json_get(reply, "verify")))
        json_set_strings(reply, "verify", &draft->plan.verify);
    return draft_replace(draft, reply, err);
}

static int pursue(struct planning *planning, struct draft *draft, struct error *err)
{
    struct edit_plan *plan = &draft->plan;
    if (!draft->json && redraft(planning, draft, err) < 0)
        return -1;
    do {
        if (planning_permit(planning, &plan->steps, &plan->verify, err) < 0)
            return -1;
        if (planning_perform(planning, &plan->steps, &draft->report) &&
            planning_verify(planning, &plan->verify, plan->summary, &draft->report))
            return 0;
    } while (redraft(planning, draft, err) == 0);
    return -1;
}

int plan_and_repair(struct planning *planning, struct error *err)
{
    cleanup(draft_free) struct draft draft = {0};
    if (checkpoint_read(planning->work->task, restore, &draft, err) < 0)
        return -1;
    if (pursue(planning, &draft, err) == 0)
        return 0;
    if (draft.json)
        checkpoint_leave(planning->work, progress_json(&draft));
    return -1;
}
