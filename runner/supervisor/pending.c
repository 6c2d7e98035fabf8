/* A run that waits for a grant: what it would be granted, and when it waits at all. */
#include <string.h>

#include "common/mask.h"
#include "runner/supervisor/run.h"

/* What one key can grant must fit on a screen. Further hosts stay denied, for the next round. */
#define MOST_HOSTS_OFFERED 20
#define MOST_COMMANDS_OFFERED 500

void pending_note_request(struct run *run, struct worker_question *question)
{
    strings_each (command, &question->commands) {
        if (run->wanted.shell_commands.count < MOST_COMMANDS_OFFERED)
            strings_add_once(&run->wanted.shell_commands, command);
    }
    worker_question_free(&run->question);
    run->question = *question;
    *question = (struct worker_question){0};
}

void pending_note_denial(struct run *run, const char *grant)
{
    if (run->wanted.network.count >= MOST_HOSTS_OFFERED || strstr(grant, MASK_MARK))
        return;
    strings_add_once(&run->wanted.network, grant);
    /* The job chose the port, so the operator must see that the name leads to this very host. */
    auto_free char *prefix = format("%.*s=", (int)strcspn(grant, ":"), grant);
    strings_each (entry, &run->plan->allowance.resolve) {
        if (text_starts(entry, prefix))
            strings_add_once(&run->wanted.resolve, entry);
    }
}

/* A worker that broke the contract, or a run that was stopped, is not cured by a grant. */
static bool might_be_cured(const struct run *run)
{
    static const char *const reasons[] = {"worker_reported", "no_change", "reverify_failed",
                                          "pin_unavailable", NULL};
    return run->state == STATE_FAILED && run->wanted.network.count && !run->plan->grants.strict &&
           !run->failed_again && text_among(json_text(run->record, "reason", NULL), reasons);
}

void pending_decide(struct run *run)
{
    bool asked = run->state == STATE_PENDING_APPROVAL;
    if (!asked && !might_be_cured(run))
        return;
    if (!asked)
        strings_free(&run->wanted.shell_commands);
    if (run->request->no_ask) {
        auto_strings struct strings lines = {0};
        allowance_describe(&run->wanted, &lines);
        auto_free char *list = strings_join(&lines, "; ");
        run->state = STATE_FAILED;
        json_set_text(run->record, "reason", "approval_needed");
        run_note(run, "--no-ask fails a run that needs approval%s%.2000s",
                 *list ? "; it needs: " : "", list);
        return;
    }
    run->state = STATE_PENDING_APPROVAL;
    json_set_text(run->record, "reason",
                  run->held_setup ? "setup_needs_network"
                  : asked         ? "worker_asked"
                                  : "network_denied");
    cJSON *pending = json_set(run->record, "pending", json_object());
    json_set(pending, "setup", json_copy(run->held_setup));
    const struct worker_question *question = asked && run->question.action ? &run->question : NULL;
    json_set_text(pending, "action", question ? question->action : asked ? "" : "network");
    json_set_text(pending, "reason", question ? question->reason : "");
    json_set(pending, "decision", json_copy(question ? question->decision : NULL));
    json_set_strings(pending, "network", &run->wanted.network);
    json_set_strings(pending, "resolve", &run->wanted.resolve);
    auto_strings struct strings kept = {0};
    if (!run->held_setup)
        allowance_describe(&run->plan->asked, &kept);
    json_set_strings(pending, "also_remembered", &kept);
    json_set(pending, "shell_commands", commands_to_json(&run->wanted.shell_commands));
}
