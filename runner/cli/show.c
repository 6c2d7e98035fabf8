#include "runner/cli/show.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "castes/registry.h"
#include "common/beneath.h"
#include "common/file.h"
#include "common/id.h"
#include "common/places.h"
#include "common/words.h"
#include "policy/hosts.h"
#include "runner/cli/grant.h"
#include "runner/cli/lineage.h"
#include "runner/cli/rows.h"
#include "runner/record/shapes.h"
#include "runner/workspace/change/kept.h"
#include "runner/workspace/storage/stranded.h"

#define BRIEF_DENIALS 20
#define FOLD_MARGIN 17 /* the label, the mark of a further line, and a wide character */

/* One that is left out if there is no text. */
static void text_row(const char *label, const char *text)
{
    if (text)
        row(label, COLOUR_NONE, "%s", text);
}

enum colour checks_colour(const struct record *record)
{
    return record->reverify.outcome == OUTCOME_FAILED ? COLOUR_RED
           : record_is_confirmed_by_pin(record)       ? COLOUR_GREEN
                                                      : COLOUR_YELLOW;
}

enum colour state_colour(const struct record *record)
{
    enum state state = record->state;
    if (state == STATE_COMPLETED)
        return record_is_unvouched(record) ? COLOUR_YELLOW : COLOUR_GREEN;
    return !state_is_final(state) || state == STATE_PENDING_APPROVAL ? COLOUR_YELLOW : COLOUR_RED;
}

const char *state_word(const struct record *record)
{
    return record->reason == REASON_CANCELLED ? reason_name(record->reason)
                                              : state_names[record->state];
}

static void lineage_row(void *context, const char *label, const char *text)
{
    (void)context;
    text_row(label, text);
}

static void show_origin(const struct record *record)
{
    const struct spawn_labels *spawn = record->spawn;
    text_row("task", record->title);
    row("job", COLOUR_NONE, "%s%s%s, started %s", record->caste, record->worker ? "/" : "",
        record->worker ? record->worker : "", record->created);
    const char *base = record->base ? record->base : "";
    if (record->ref && text_starts(base, record->ref))
        row("base", COLOUR_NONE, "%.12s in %s", base, record->repo);
    else
        row("base", COLOUR_NONE, "%.12s (%s) in %s", base, record->ref, record->repo);
    if (record->diff_base)
        row("diff from", COLOUR_NONE, "%.12s, the merge base with %s", record->diff_base->commit,
            record->diff_base->ref);
    if (spawn)
        row("spawned", COLOUR_NONE, "as %s by %s, with the %s adapter, in %s/%s", spawn->run_id,
            spawn->caller_role, spawn->adapter, spawn->workspace_id, spawn->project_id);
    text_row("reviews", record->reviewed ? record->reviewed->run : NULL);
    text_row("continues", record->continues);
    text_row("resumes", record->resume_of);
    lineage_each(record, lineage_row, NULL);
}

static void show_checks(const struct record *record, bool full)
{
    const struct reverification *ours = &record->reverify;
    auto_free char *claimed = text_headline(record->verification.details, full ? 400 : 100);
    row("claim", COLOUR_NONE, "%s%s%s", outcome_names[record->verification.outcome],
        *claimed ? ": " : "", claimed);

    row("re-verify", checks_colour(record), "%s%s%s%s%s", outcome_names[ours->outcome],
        ours->confirmed ? ", confirmed" : "",
        !ours->commands.count ? ""
        : ours->pinned        ? " (the pin)"
                              : " (the worker's own choice of commands, not a pin)",
        *ours->details ? ": " : "", ours->details);
    strings_each (command, &ours->commands) {
        if (full || ours->pinned)
            row("", COLOUR_NONE, "$ %s", command);
    }
}

static void show_setup(const struct record *record)
{
    array_each (layer, &record->setup)
        row("set-up", COLOUR_NONE, "a %s layer for the %s, %s%s", layer_scope_name(layer->scope),
            layer_purpose_name(layer->purpose), layer->built ? "built" : "from the cache",
            layer->network ? " with its network" : "");
}

static void show_model(const struct record *record)
{
    const struct provider_use *provider = record->provider;
    const struct usage *usage = &record->usage;
    auto_free char *used = strings_join(&usage->models, ", ");
    if (provider && !record->recheck_of)
        row("model", COLOUR_NONE, "%s at %s: %.0f call%s, %.0f token%s in, %.0f out",
            *used             ? used
            : provider->model ? provider->model
                              : provider->kind,
            provider->endpoint, usage->provider_calls.value,
            plural(usage->provider_calls.value == 1), usage->input_tokens.value,
            plural(usage->input_tokens.value == 1), usage->output_tokens.value);
}

static void show_connections(const struct record *record, bool full)
{
    size_t count = 0;
    array_each (connection, &record->connections) {
        const char *error = connection->error;
        int64_t times = connection->count;
        auto_free char *place = host_with_port(connection->host, (int)connection->port);
        auto_free char *sent = size_text((size_t)connection->bytes_sent);
        auto_free char *received = size_text((size_t)connection->bytes_received);
        if (++count <= BRIEF_LIST || full)
            row("connected", error ? COLOUR_YELLOW : COLOUR_NONE,
                "%s, %" PRId64 " time%s; sent %s, received %s%s%s", place, times,
                plural((size_t)times), sent, received, error ? "; " : "", error ? error : "");
    }
    if (!full && count > BRIEF_LIST)
        row("", COLOUR_NONE, "and %zu more", count - BRIEF_LIST);
}

static void show_denials(const struct record *record, bool full)
{
    size_t count = 0;
    array_each (denial, &record->denials) {
        int64_t times = denial->count;
        if (++count <= BRIEF_DENIALS || full)
            row("denied", COLOUR_YELLOW, "%s %s, %" PRId64 " time%s (%s)", denial->kind,
                denial->target, times, plural((size_t)times), denial->hint);
    }
    if (!full && count > BRIEF_DENIALS)
        row("", COLOUR_YELLOW, "and %zu more, which review lists", count - BRIEF_DENIALS);
}

static void show_grants(const struct record *record)
{
    array_each (grant, &record->grants) {
        auto_free char *hosts = strings_join(&grant->network, ", ");
        row("granted", COLOUR_NONE, "%s, by %s at %s", hosts, grant->actor, grant->ts);
    }
}

/* The terminal's own wrapping would let a padded command pass for several rows of ours. */
static void folded_row(const char *label, const char *text)
{
    struct winsize window = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &window);
    size_t width = window.ws_col > 2 * FOLD_MARGIN ? (size_t)window.ws_col - FOLD_MARGIN : SIZE_MAX;
    auto_buffer struct buffer safe = {0};
    auto_buffer struct buffer folded = {0};
    display_escape(&safe, text, strlen(text));
    size_t column = 0;
    for (const char *at = buffer_text(&safe); *at; at++) {
        /* No character is wider than its bytes are many, and the margin has room for one more. */
        if (column >= width && ((unsigned char)*at & 0xc0) != 0x80) {
            buffer_add_byte(&folded, '\n');
            column = 0;
        }
        if (*at == '\t')
            buffer_add_text(&folded, "\\t");
        else
            buffer_add_byte(&folded, *at);
        column += *at == '\t' ? 2 : 1;
    }
    row(label, COLOUR_BOLD, "%s", buffer_text(&folded));
}

static void list_question(const struct pending *pending, struct strings *lines)
{
    allowance_describe(&pending->wanted, lines);
    if (pending->setup) {
        strings_adopt(lines, format("the set-up of this patch: %s", pending->setup->command));
        strings_each (host, &pending->setup->network)
            strings_adopt(lines, format("with the network for %s", host));
    }
    if (lines->count == 0)
        strings_adopt(lines, format("no host or command, only a yes to %s: %s", pending->action,
                                    pending->reason));
}

/* Never shortened: this is exactly what an approval grants. */
static void show_pending(const struct pending *pending, bool waits)
{
    auto_strings struct strings lines = {0};
    list_question(pending, &lines);
    strings_each (line, &lines)
        folded_row(waits ? "asks for" : "asked for", line);
    if (!waits)
        return;
    strings_each (line, &pending->also_remembered) {
        auto_free char *text = format("remembering would also save: %s", line);
        folded_row("has", text);
    }
    /* A long command can push the rows before it off the screen. */
    size_t hosts = pending->wanted.network.count, commands = pending->wanted.shell_commands.count;
    if (hosts + commands > 1)
        row("in all", COLOUR_BOLD, "%zu host%s and %zu command%s", hosts, plural(hosts), commands,
            plural(commands));
}

static void show_warnings(const struct record *record, bool full)
{
    array_each (risk, &record->risks) {
        auto_free char *paths =
            list_text(&risk->paths, (size_t)risk->count, full ? SIZE_MAX : BRIEF_LIST);
        row("risk", COLOUR_YELLOW, "%s%s%s (%s)", risk->flag, *paths ? ": " : "", paths,
            risk->meaning);
    }
    show_model(record);
    show_connections(record, full);
    show_denials(record, full);
    show_grants(record);
    strings_each (note, &record->notes)
        row("note", COLOUR_NONE, "%s", note);
}

static void show_artifacts(const struct record *record, bool full)
{
    size_t count = 0;
    array_each (artifact, &record->artifacts) {
        if (!text_is(artifact->kind, "event_log") && (++count <= BRIEF_LIST || full))
            row("artifact", COLOUR_NONE, "%s", artifact->path);
    }
    if (!full && count > BRIEF_LIST)
        row("", COLOUR_NONE, "and %zu more", count - BRIEF_LIST);
}

void show_verdict(const struct record *record, bool full)
{
    const struct caste *caste = caste_named(record->caste);
    const struct strings *changed = &record->changed_files;
    const struct approval *approval = record->approval;
    display_line(stdout, state_colour(record), "%s: run %s", state_word(record), record->task_id);
    auto_free char *imported = lineage_import(record);
    if (imported)
        row("imported", record_is_unvouched(record) ? COLOUR_YELLOW : COLOUR_NONE, "%s", imported);
    if (record->reverify.tests)
        show_tests(record, full);
    row("summary", COLOUR_NONE, "%s", record->summary);
    if (full) {
        show_origin(record);
        show_setup(record);
    }
    if (changed->count) {
        auto_free char *files = list_text(changed, changed->count, BRIEF_LIST);
        row("changed", COLOUR_NONE, "%s (+%" PRId64 " -%" PRId64 ")", files, record->lines_added,
            record->lines_removed);
    }
    /* Until the run ends, its checks hold what it would end with if it were cut short. */
    if (record->finished &&
        (changed->count || (full && caste && !caste_has_step(caste, STEP_KEEP_FILES))))
        show_checks(record, full);
    show_warnings(record, full);
    show_artifacts(record, full);
    strings_each (name, &record->accepted)
        row("accepted", COLOUR_NONE, "%s, by --accept", name);
    if (record->pending && text_is(record->pending->action, TESTS_REWRITTEN))
        row(record_waits_to_land(record) ? "asks for" : "asked for", COLOUR_BOLD,
            "a person to accept the change to its tests (" TESTS_REWRITTEN ")");
    else if (record->pending)
        show_pending(record->pending, record->state == STATE_PENDING_APPROVAL);
    if (approval)
        row(verdict_name(approval->verdict), COLOUR_NONE, "by %s at %s%s",
            approval->decided_by ? approval->decided_by : approval->actor, approval->ts,
            approval->forced ? ", with --force" : "");
    if (record->kept)
        row("kept", COLOUR_NONE, "%s/%s", record->kept,
            stranded_awaits(record->kept) ? STRANDED : KEPT_EDITS);
    text_row("branch", record->branch);
    array_each (application, &record->applications)
        row("applied", COLOUR_NONE, "%sto %s by %s at %s%s",
            application->paths.count ? "in part " : "", application->checkout, application->actor,
            application->ts, application->forced ? ", with --force" : "");
    array_each (push, &record->pushes) {
        row("pushed", COLOUR_NONE, "to %s by %s at %s", push->remote, push->actor, push->ts);
        strings_each (place, &push->accepted_in)
            row("accepted", COLOUR_NONE, "%s", place);
    }
    text_row("proposed", record->pull_request ? record->pull_request->url : NULL);
    if (record->group)
        show_group(record);
    if (full)
        row("evidence", COLOUR_NONE, "%s", record->evidence);
    if (record->receipt)
        row("receipt", COLOUR_NONE, "%s", record->receipt);
}

static void show_how_to_fetch(const struct record *record, const char *skep, const char *id)
{
    auto_free char *repo = words_quote(record->repo);
    auto_free char *branch = words_quote(record->branch);
    auto_free char *mirror = words_quote(record->repository);
    if (record->pull_request)
        row("next", COLOUR_BOLD, "see %s", record->pull_request->url);
    else if (record->uncommitted && record->applications.count)
        row("next", COLOUR_BOLD, "git -C %s log -2 --stat %s", repo, branch);
    else if (record->uncommitted)
        row("next", COLOUR_BOLD,
            "%s apply %s    # git merge would stop at your uncommitted changes", skep, id);
    else if (!record->url)
        row("next", COLOUR_BOLD, "git -C %s merge %s", repo, branch);
    else if (record->pushes.count)
        row("next", COLOUR_BOLD, "git fetch %s %s:%s    # in a clone", repo, branch, branch);
    else
        row("next", COLOUR_BOLD,
            "git fetch %s %s:%s    # in a clone; or %s review %s --approve --push origin", mirror,
            branch, branch, skep, id);
}

static void offer_shell(const struct record *record, const char *skep, const char *id)
{
    const struct caste *caste = caste_named(record->caste);
    enum state state = record->state;
    bool failed =
        state == STATE_FAILED || state == STATE_WORKER_TIMEOUT || state == STATE_WORKER_CRASHED;
    bool has_sights = record->reason != REASON_SANDBOX_FAILED && record->reason != REASON_NO_CHANGE;
    if (failed && !record->approval && has_sights && caste && caste_runs_project(caste))
        row("look", COLOUR_BOLD, "%s shell %s    # a throw-away sandbox on its tree", skep, id);
}

static void show_how_to_apply(const struct record *record, const char *skep, const char *id)
{
    if (record->applications.count)
        row("or", COLOUR_BOLD, "%s apply %s --undo", skep, id);
    else
        row("or", COLOUR_BOLD, "%s apply %s    # to merge it into %s", skep, id,
            record->url ? "the clone that you are in" : "your working tree");
}

void show_next(const struct record *record, bool reviewed)
{
    auto_free char *skep = places_invocation();
    const char *id = id_short(record->task_id);
    enum state state = record->state;
    const struct caste *caste = caste_named(record->caste);
    bool landable = state == STATE_COMPLETED && record->tree;
    bool must_recheck = record_is_unvouched(record) && record->tree && !record->approval;
    auto_free char *offer = grant_offer(record);
    offer_shell(record, skep, id);
    if (offer)
        row("next", COLOUR_BOLD, "%s", offer);
    else if (must_recheck)
        row("next", COLOUR_BOLD, "%s %s %s    # %s", skep, reviewed ? "recheck" : "review", id,
            reviewed ? "to verify it here; that run can land" : "then recheck it, to land it");
    else if (reviewed && record_is_unvouched(record) && record->diff_base && caste &&
             caste->runs_pin)
        row("next", COLOUR_BOLD, "%s recheck %s    # to verify the merge here", skep, id);
    else if (record->branch)
        show_how_to_fetch(record, skep, id);
    else if (state == STATE_SUPERSEDED)
        row("next", COLOUR_BOLD, "%s review %s    # the run that resumed this one", skep,
            id_short(record->superseded_by));
    else if (record_waits_to_land(record) && !record->tree)
        row("next", COLOUR_BOLD,
            "%s review %s    # to let it pass, run it with --accept " TESTS_REWRITTEN, skep, id);
    else if (record_waits_to_land(record) ||
             (state == STATE_PENDING_APPROVAL && record->pending->setup))
        row("next", COLOUR_BOLD, "%s review %s%s", skep, id,
            reviewed ? " --approve    # or --deny" : "    # read the diff, then add --approve");
    else if (state == STATE_PENDING_APPROVAL)
        row("next", COLOUR_BOLD,
            "%s review %s --approve    # or --allow-command to remember it, or --deny", skep, id);
    else if (record->approval)
        return;
    else if (record->kept && caste && caste_lands_patch(caste))
        row("next", COLOUR_BOLD, "%s run --continue %s %sINSTRUCTIONS", skep, id,
            record->url || file_exists(AT_FDCWD, record->repository) ? "" : "NEW_PATH ");
    else if (!state_is_final(state))
        row("next", COLOUR_BOLD, "%s logs %s --follow", skep, id);
    else if (record->patch && !reviewed)
        row("next", COLOUR_BOLD, "%s review %s%s", skep, id,
            landable ? "    # then add --approve to land it" : "");
    else if (landable)
        row("next", COLOUR_BOLD, "%s review %s --approve    # %s", skep, id,
            record->applications.count ? "to have it on a branch too" : "or --deny");
    else if (record->reason == REASON_SANDBOX_FAILED)
        row("next", COLOUR_BOLD, "%s doctor", skep);
    else
        row("next", COLOUR_BOLD, "%s logs %s", skep, id);
    if (!must_recheck && !record->approval && record->tree &&
        (landable || record_waits_to_land(record)))
        show_how_to_apply(record, skep, id);
}
