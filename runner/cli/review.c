/* `skep review` */
#include <pwd.h>
#include <unistd.h>

#include "common/id.h"
#include "runner/cli/commands.h"
#include "runner/cli/prelude.h"
#include "runner/cli/show.h"
#include "runner/supervisor/approval.h"

static char *user_name(void)
{
    const struct passwd *entry = getpwuid(geteuid());
    return entry ? copy_text(entry->pw_name) : format("uid %u", geteuid());
}

static void show_decision(const cJSON *record, const struct decision *decision)
{
    const cJSON *approval = json_get(record, "approval"), *reverify = json_get(record, "reverify");
    const char *already = decision->repeated ? "already " : "";
    const char *id = id_short(json_text(record, "task_id", ""));
    if (!json_get(record, "branch")) {
        display_line(stdout, COLOUR_NONE, "%sdenied: run %s; nothing lands", already, id);
        return;
    }
    display_line(stdout, COLOUR_GREEN, "%sapproved%s: run %s is commit %.12s on the branch %s",
                 already, json_flag(approval, "forced") ? " by force" : "", id,
                 json_text(approval, "commit", ""), json_text(record, "branch", ""));
    if (!json_flag(reverify, "pinned") || !json_flag(reverify, "confirmed"))
        display_line(stdout, COLOUR_YELLOW, "  no pin has confirmed this change");
}

int command_review(char *const *argv, struct error *err)
{
    struct decision decision = {0};
    bool approve = false, deny = false, json = false;
    const struct option_row options[] = {
        {"approve", NULL, "commit the verified tree on the branch skep/ID", .flag = &approve},
        {"force", NULL, "approve a run that failed or was denied; recorded",
         .flag = &decision.force},
        {"deny", NULL, "record that the run must not land", .flag = &deny},
        {"allow-command", NULL, .unbuilt = "a run cannot be resumed; start a new one"},
        {"actor", "NAME", "who decides; your user name by default", .text = &decision.actor},
        JSON_OPTION(json),
        {0},
    };
    const struct command_line command = {
        "review",
        "ID",
        "Shows a run's claim, re-verification, risk flags, denials and diff; or decides on it.",
        options,
        .fewest = 1,
        .most = 1};
    auto_prelude struct prelude prelude = {0};
    int status = prelude_open(&prelude, &command, argv, err);
    if (status <= 0)
        return status;
    if (approve && deny)
        return error_usage(err, "give --approve or --deny, not both");
    if (decision.force && !approve)
        return error_usage(err, "--force goes with --approve");
    auto_free char *user = decision.actor && *decision.actor ? NULL : user_name();
    decision.actor = user ? user : decision.actor;

    const char *id = prelude.operands.items[0];
    auto_json cJSON *record = approve ? approval_grant(&prelude.store, id, &decision, err)
                              : deny  ? approval_deny(&prelude.store, id, &decision, err)
                                      : runs_find(&prelude.store, id, err);
    if (!record)
        return -1;
    if (json) {
        json_show(stdout, record);
        return 0;
    }
    if (approve || deny) {
        show_decision(record, &decision);
    } else {
        show_verdict(record, true);
        if (show_patch(record, err) < 0)
            return -1;
    }
    show_next(record, true);
    return 0;
}
