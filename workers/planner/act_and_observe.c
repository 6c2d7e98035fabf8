/* The conversation is the whole state: the briefing, then each action and what came of it. If it
 * ends with an action, that one is decided but not done, and a resumed run starts there. */
#include "workers/planner/protocols.h"

#include <inttypes.h>
#include <string.h>

#include "workers/kit/checkpoint.h"
#include "workers/planner/actions.h"
#include "workers/planner/briefing.h"

#define OBSERVATIONS_LIMIT (48 * KIB)
#define FORGOTTEN "[Cut: this result is no longer shown.]"

static const char system_prompt[] =
    "You change a git repository to carry out a task, one action at a time, and are shown the "
    "result of each. Reply with one JSON object and no other text:\n"
    "{\"thought\": \"one line on why\", \"action\": ACTION}\n"
    "The action is one of:\n" ACTIONS_IN_WORDS
    "The first message shows the files as they were at the start. When you finish, the change is "
    "verified, and you are told if that fails. If the task cannot be done, or it needs a host that "
    "cannot be reached, finish twice in a row and say why in the summary.";

/* Owns its turns. */
struct conversation {
    struct strings turns;
    enum effect last_effect;
};

static void conversation_free(struct conversation *conversation)
{
    strings_free(&conversation->turns);
}

static bool ends_with_action(const struct strings *turns)
{
    return turns->count % 2 == 0;
}

static cJSON *last_action(const struct strings *turns, struct error *err)
{
    const char *text = turns->items[turns->count - 1];
    return json_parse(text, strlen(text), JSON_EXACT, err);
}

static int restore(const cJSON *progress, void *context, struct error *err)
{
    struct strings *turns = context;
    json_strings(progress, "turns", turns);
    if (!turns->count)
        return error_set(err, "it holds no conversation");
    if (!ends_with_action(turns))
        return 0;
    auto_json cJSON *reply = last_action(turns, err);
    return reply ? action_check(reply, err) : -1;
}

static cJSON *progress_json(const struct conversation *conversation)
{
    const struct strings *turns = &conversation->turns;
    /* A command that has just failed is left to do: it may work once a denied host is approved. */
    bool repeat = !ends_with_action(turns) && conversation->last_effect != EFFECT_OBSERVED;
    cJSON *progress = json_object();
    cJSON *list = json_set(progress, "turns", json_list());
    for (size_t i = 0; i < turns->count - repeat; i++)
        json_append(list, json_string(turns->items[i]));
    return progress;
}

static int brief(const struct work *work, struct strings *turns, struct error *err)
{
    auto_buffer struct buffer text = {0};
    if (turns->count) {
        buffer_format(&text, "%s\n# The rules since the operator's approval\n", turns->items[0]);
        briefing_add_permissions(work->task, &text);
        replace_text(&turns->items[0], buffer_take(&text));
        return 0;
    }
    if (briefing_write(work, "", &text, err) < 0)
        return -1;
    strings_adopt(turns, buffer_take(&text));
    return 0;
}

static int decide(struct planning *planning, struct conversation *conversation, struct error *err)
{
    auto_json cJSON *schema = action_schema();
    struct prompt prompt = {
        .system = system_prompt, .turns = &conversation->turns, .schema = schema};
    auto_json cJSON *reply = planning_ask(planning, &prompt, action_check, err);
    if (!reply)
        return -1;
    if (conversation->last_effect == EFFECT_UNVERIFIED && action_summary(reply))
        return planning_give_up(action_summary(reply), err);
    auto_buffer struct buffer text = {0};
    json_print(&text, reply, false);
    strings_adopt(&conversation->turns, buffer_take(&text));
    return 0;
}

static void forget_old_observations(struct strings *turns)
{
    size_t size = 0;
    for (size_t i = turns->count - 1; i > 0; i -= 2) {
        size += strlen(turns->items[i]);
        if (size > OBSERVATIONS_LIMIT)
            replace_text(&turns->items[i], copy_text(FORGOTTEN));
    }
}

static int act(struct planning *planning, struct conversation *conversation, struct error *err)
{
    auto_json cJSON *reply = last_action(&conversation->turns, err);
    auto_buffer struct buffer report = {0};
    int effect = reply ? action_perform(planning, reply, &report, err) : -1;
    if (effect < 0)
        return -1;
    conversation->last_effect = effect;
    buffer_format(&report, "Replies left, with the one that finishes: %" PRId64,
                  planning->iterations_left);
    strings_adopt(&conversation->turns, buffer_take(&report));
    forget_old_observations(&conversation->turns);
    return 0;
}

int act_and_observe(struct planning *planning, struct error *err)
{
    cleanup(conversation_free) struct conversation conversation = {0};
    struct strings *turns = &conversation.turns;
    if (checkpoint_read(planning->work->task, restore, turns, err) < 0 ||
        brief(planning->work, turns, err) < 0)
        return -1;
    while (conversation.last_effect != EFFECT_VERIFIED) {
        if ((ends_with_action(turns) ? act : decide)(planning, &conversation, err) < 0) {
            checkpoint_leave(planning->work, progress_json(&conversation));
            return -1;
        }
    }
    return 0;
}
