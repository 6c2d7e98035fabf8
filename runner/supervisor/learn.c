/* Learning from a run: a remembered approval that worked becomes a template, and a template that
 * was used notes which of its grants the run needed. */
#include "policy/commands.h"
#include "policy/hosts.h"
#include "policy/templates.h"
#include "runner/supervisor/run.h"

#define RECENT_RUNS 20

static bool was_reached(const struct run *run, char *grant)
{
    const struct strings only = {(char *[]){grant, NULL}, 1};
    json_each (connection, json_get(run->record, "connections")) {
        if (hosts_match(&only, json_text(connection, "host", ""),
                        (int)json_integer(connection, "port", 0)))
            return true;
    }
    return false;
}

static bool was_resolved(const struct run *run, char *entry)
{
    const struct strings only = {(char *[]){entry, NULL}, 1};
    json_each (connection, json_get(run->record, "connections")) {
        if (resolve_find(&only, json_text(connection, "host", ""), &(struct address){0}, &(int){0}))
            return true;
    }
    return false;
}

static bool was_run(const struct run *run, char *grant, bool prefix)
{
    const struct strings only = {(char *[]){grant, NULL}, 1}, none = {0};
    strings_each (command, run->result ? &run->result->commands : &none) {
        auto_strings struct strings argv = {0};
        command_argv(command, &argv);
        if (command_allowed(&argv, prefix ? &only : &none, prefix ? &none : &only))
            return true;
    }
    return false;
}

static void note_use(const struct run *run, struct template *template)
{
    const struct allowance *all = &template->allowance;
    cleanup(allowance_free) struct allowance used = {0};
    strings_each (grant, &all->network) {
        if (was_reached(run, grant))
            strings_add(&used.network, grant);
    }
    strings_each (entry, &all->resolve) {
        if (was_resolved(run, entry))
            strings_add(&used.resolve, entry);
    }
    strings_each (prefix, &all->shell_allow) {
        if (was_run(run, prefix, true))
            strings_add(&used.shell_allow, prefix);
    }
    strings_each (command, &all->shell_commands) {
        if (was_run(run, command, false))
            strings_add(&used.shell_commands, command);
    }
    auto_strings struct strings lines = {0};
    allowance_describe(&used, &lines);
    if (!template->uses)
        template->uses = json_list();
    cJSON *use = json_append(template->uses, json_object());
    json_set_text(use, "task_id", run->task.task_id);
    json_set_strings(use, "used", &lines);
    if (json_count(template->uses) > RECENT_RUNS)
        cJSON_DeleteItemFromArray(template->uses, 0);
}

static int name_anew(const struct run *run, struct template *template, struct error *err)
{
    auto_free char *stem = template_name_for(run->task.instructions);
    for (int number = 1;; number++) {
        cleanup(template_free) struct template taken = {0};
        replace_text(&template->name,
                     number == 1 ? copy_text(stem) : format("%.56s-%d", stem, number));
        int found = templates_lookup(run->store, template->name, &taken, err);
        if (found <= 0)
            return found;
    }
}

/* The template in use if it is this repository's, else a learned one that matches, else a new one.
 */
static int choose_pupil(const struct run *run, struct template *template, struct error *err)
{
    const struct plan *plan = run->plan;
    cleanup(templates_free) struct templates matches = {0};
    if (text_is(template->repository, plan->repository.identity))
        return 0;
    template_free(template);
    if (templates_suggest(run->store, plan->repository.identity, plan->caste->name,
                          run->task.instructions, &matches, err) < 0)
        return -1;
    array_each (match, &matches) {
        if (match->learned) {
            *template = *match;
            *match = (struct template){0};
            return 0;
        }
    }
    *template = (struct template){
        .repo = copy_text(plan->repository.name),
        .repository = copy_text(plan->repository.identity),
        .instructions = copy_text(run->task.instructions),
        .caste = copy_text(plan->caste->name),
        .worker = plan->route.own_program && plan->route.name ? copy_text(plan->route.name) : NULL,
        .learned = true,
    };
    return name_anew(run, template, err);
}

static const struct allowance *lesson(const struct run *run)
{
    const struct resumption *resumption = run->request->resumption;
    const struct allowance *remembered = resumption ? &resumption->remembered : NULL;
    bool any = remembered && (remembered->network.count || remembered->shell_commands.count);
    return any && run->state == STATE_COMPLETED ? remembered : NULL;
}

int learn_from_run(struct run *run, struct error *err)
{
    const struct allowance *remembered = lesson(run);
    cleanup(template_free) struct template template = {0};
    if (!run->plan->template && !remembered)
        return 0;
    if (store_begin(run->store, err) < 0 ||
        (run->plan->template &&
         templates_lookup(run->store, run->plan->template, &template, err) < 0) ||
        (remembered && choose_pupil(run, &template, err) < 0))
        return -1;
    if (remembered) {
        /* With the run's own flags, since the next run is offered it only if it has none. */
        allowance_merge(&template.allowance, &run->plan->asked);
        allowance_merge(&template.allowance, remembered);
        json_set_text(run->record, "learned_template", template.name);
        run_note(run, "the approval is remembered in the template %s", template.name);
    }
    if (template.name) {
        note_use(run, &template);
        if (templates_save(run->store, &template, err) < 0)
            return -1;
    }
    return store_commit(run->store, err);
}
