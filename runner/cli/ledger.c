/* `skep ledger` */
#include "runner/store/ledger.h"

#include "common/display.h"
#include "common/id.h"
#include "policy/allowance.h"
#include "runner/cli/listing.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/supervisor/plan/repository.h"

static void show_configuration(const cJSON *entry)
{
    const char *policy = json_text(entry, "policy", NULL);
    display_line(stdout, COLOUR_BOLD, "%.19sZ  %s configured %s with %s%s%s%s",
                 json_text(entry, "ts", ""), json_text(entry, "actor", ""),
                 json_text(entry, "repo", ""), json_text(entry, "command", ""),
                 json_flag(entry, "reset") ? " --reset" : "", policy ? " --policy " : "",
                 policy ? policy : "");
    json_each (change, json_get(entry, "changes")) {
        const char *key = json_text(change, "key", "");
        json_each (value, json_get(change, "removed"))
            display_line(stdout, COLOUR_NONE, "    - %s %s", key, value->valuestring);
        json_each (value, json_get(change, "added"))
            display_line(stdout, COLOUR_NONE, "    + %s %s", key, value->valuestring);
    }
}

static void show_token(const cJSON *entry)
{
    const cJSON *token = json_get(entry, "token");
    bool added = text_is(json_text(entry, "event", NULL), LEDGER_TOKEN_ADDED);
    display_line(stdout, COLOUR_BOLD, "%.19sZ  %s %s the token %s", json_text(entry, "ts", ""),
                 json_text(entry, "actor", ""), added ? "added" : "removed",
                 json_text(token, "name", ""));
    if (!added)
        return;
    json_each (right, json_get(token, "can"))
        display_line(stdout, COLOUR_NONE, "    + can %s", right->valuestring);
    json_each (repo, json_get(token, "repos"))
        display_line(stdout, COLOUR_NONE, "    + repo %s", repo->valuestring);
    if (json_get(token, "expires"))
        display_line(stdout, COLOUR_NONE, "    + expires %.19sZ", json_text(token, "expires", ""));
}

static void show_entry(const cJSON *entry)
{
    if (json_get(entry, "token")) {
        show_token(entry);
        return;
    }
    if (json_get(entry, "changes")) {
        show_configuration(entry);
        return;
    }
    const char *rule = json_text(entry, "decided_by", NULL),
               *resumed = json_text(entry, "resumed_as", NULL),
               *event = json_text(entry, "event", "");
    display_line(stdout, COLOUR_BOLD, "%.19sZ  %s %s run %s in %s%s%s", json_text(entry, "ts", ""),
                 rule ? rule : json_text(entry, "actor", ""),
                 text_is(event, "undone") ? "undid" : event,
                 id_short(json_text(entry, "task_id", "")), json_text(entry, "repo", ""),
                 json_flag(entry, "forced") ? ", by force" : "",
                 json_flag(entry, "remembered") ? ", to be remembered" : "");
    cleanup(allowance_free) struct allowance allowance = {0};
    auto_strings struct strings lines = {0};
    allowance_from_json(entry, &allowance);
    allowance_describe(&allowance, &lines);
    strings_each (line, &lines)
        display_line(stdout, COLOUR_NONE, "    %s", line);
    if (resumed)
        display_line(stdout, COLOUR_NONE, "    resumed as %s: %s", id_short(resumed),
                     json_text(entry, "outcome", ""));
    else if (text_is(event, "granted"))
        display_line(stdout, COLOUR_NONE, "    while it ran: %s", json_text(entry, "outcome", ""));
    else if (json_get(entry, "checkout"))
        display_line(stdout, COLOUR_NONE, "    %s the checkout %s",
                     json_count(json_get(entry, "paths")) ? "some paths in" : "in",
                     json_text(entry, "checkout", ""));
    else if (json_get(entry, "url"))
        display_line(stdout, COLOUR_NONE, "    as %s", json_text(entry, "url", ""));
    else if (json_get(entry, "remote"))
        display_line(stdout, COLOUR_NONE, "    %s to %s", json_text(entry, "branch", ""),
                     json_text(entry, "remote", ""));
    else if (json_get(entry, "branch"))
        display_line(stdout, COLOUR_NONE, "    landed on %s", json_text(entry, "branch", ""));
}

int command_ledger(char *const *argv, struct error *err)
{
    bool json = false, settings = false;
    const struct option_row options[] = {
        {"settings", NULL, "list only the changes to projects' settings and to tokens",
         .flag = &settings},
        JSON_OPTION(json),
        {0},
    };
    const struct command_line command = {
        "ledger", "[REPO]",  "Lists who approved, denied or configured what, oldest first.",
        options,  .most = 1, .completes = VALUE_REPOSITORY};
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    if (status <= 0)
        return status;
    cleanup(repository_close) struct repository repository = {0};
    if (context.operands.count &&
        source_open(&repository, &context.store, context.operands.items[0], err) < 0)
        return -1;
    struct listing listing = {json, show_entry, 0};
    /* A program that reads the decisions counts on each to have a run. */
    enum ledger_part part = settings ? LEDGER_SETTINGS : json ? LEDGER_DECISIONS : LEDGER_WHOLE;
    if (ledger_each(&context.store, part, repository.common, repository.subdirectory, listing_add,
                    &listing, err) < 0)
        return -1;
    if (json)
        listing_end_json(&listing);
    else if (!listing.count)
        puts(settings ? "No changes to settings yet." : "No decisions yet.");
    return 0;
}
