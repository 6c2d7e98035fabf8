#include "runner/cli/show.h"

#include <inttypes.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "castes/registry.h"
#include "common/beneath.h"
#include "common/id.h"
#include "common/places.h"
#include "common/words.h"
#include "policy/hosts.h"
#include "runner/store/allowance.h"
#include "runner/store/runs.h"
#include "runner/supervisor/approval.h"

#define BRIEF_LIST 5
#define BRIEF_DENIALS 20
#define LABEL "  %-11s"
#define FOLD_MARGIN 17 /* the label, the mark of a further line, and a wide character */

/* A labelled row. Further lines of its text go under the first. */
PRINTF(3, 4) static void row(const char *label, enum colour colour, const char *pattern, ...)
{
    auto_free char *text = FORMAT_ARGUMENTS(pattern);
    auto_strings struct strings lines = {0};
    strings_split(&lines, text, '\n');
    strings_each (line, &lines) {
        /* The mark keeps a job's second line from passing for a row of ours. */
        printf(LABEL "%s", label, line == lines.items[0] ? "" : "| ");
        display_line(stdout, colour, "%s", line);
        label = "";
    }
}

enum colour state_colour(const cJSON *record)
{
    enum state state = record_state(record);
    if (state == STATE_COMPLETED)
        return COLOUR_GREEN;
    return !state_is_final(state) || state == STATE_PENDING_APPROVAL ? COLOUR_YELLOW : COLOUR_RED;
}

static char *list_text(const cJSON *list, size_t total, size_t most)
{
    struct buffer text = {0};
    size_t shown = 0;
    json_each (item, list) {
        if (shown == most)
            break;
        buffer_add_text(&text, shown++ ? ", " : "");
        display_escape(&text, item->valuestring, strlen(item->valuestring));
    }
    if (total > shown)
        buffer_format(&text, " and %zu more", total - shown);
    return buffer_take(&text);
}

static void show_origin(const cJSON *record)
{
    const char *worker = json_text(record, "worker", NULL);
    row("task", COLOUR_NONE, "%s", json_text(record, "title", ""));
    row("job", COLOUR_NONE, "%s%s%s, started %s", json_text(record, "caste", ""), worker ? "/" : "",
        worker ? worker : "", json_text(record, "created", ""));
    row("base", COLOUR_NONE, "%.12s (%s) in %s", json_text(record, "base", ""),
        json_text(record, "ref", ""), json_text(record, "repo", ""));
    const cJSON *diff_base = json_get(record, "diff_base");
    if (diff_base)
        row("diff from", COLOUR_NONE, "%.12s, the merge base with %s",
            json_text(diff_base, "commit", ""), json_text(diff_base, "ref", ""));
    const cJSON *spawn = json_get(record, "spawn");
    if (spawn)
        row("spawned", COLOUR_NONE, "as %s by %s, with the %s adapter, in %s/%s",
            json_text(spawn, "run_id", ""), json_text(spawn, "caller_role", ""),
            json_text(spawn, "adapter", ""), json_text(spawn, "workspace_id", ""),
            json_text(spawn, "project_id", ""));
    row("reviews", COLOUR_NONE, "%s", json_text(json_get(record, "reviewed"), "run", ""));
    row("continues", COLOUR_NONE, "%s", json_text(record, "continues", ""));
    row("resumes", COLOUR_NONE, "%s", json_text(record, "resume_of", ""));
}

static void show_checks(const cJSON *record, bool full)
{
    const cJSON *claim = json_get(record, "verification"), *ours = json_get(record, "reverify");
    auto_free char *claimed = text_headline(json_text(claim, "details", ""), full ? 400 : 100);
    row("claim", COLOUR_NONE, "%s%s%s", json_text(claim, "outcome", ""), *claimed ? ": " : "",
        claimed);

    const char *outcome = json_text(ours, "outcome", ""), *details = json_text(ours, "details", "");
    bool pinned = json_flag(ours, "pinned"), ran = json_count(json_get(ours, "commands")) > 0;
    enum colour colour = text_is(outcome, "failed")               ? COLOUR_RED
                         : pinned && json_flag(ours, "confirmed") ? COLOUR_GREEN
                                                                  : COLOUR_YELLOW;
    row("re-verify", colour, "%s%s%s%s%s", outcome,
        json_flag(ours, "confirmed") ? ", confirmed" : "",
        !ran     ? ""
        : pinned ? " (the pin)"
                 : " (the worker's own choice of commands, not a pin)",
        *details ? ": " : "", details);
    json_each (command, full || pinned ? json_get(ours, "commands") : NULL)
        row("", COLOUR_NONE, "$ %s", command->valuestring);
}

static void show_setup(const cJSON *record)
{
    json_each (layer, json_get(record, "setup"))
        row("set-up", COLOUR_NONE, "a %s layer for the %s, %s%s", json_text(layer, "scope", ""),
            json_text(layer, "for", ""), json_flag(layer, "built") ? "built" : "from the cache",
            json_flag(layer, "network") ? " with its network" : "");
}

static void show_model(const cJSON *record)
{
    const cJSON *provider = json_get(record, "provider"), *usage = json_get(record, "usage");
    int64_t calls = json_integer(usage, "provider_calls", 0);
    if (provider)
        row("model", COLOUR_NONE,
            "%s at %s: %" PRId64 " call%s, %" PRId64 " tokens in, %" PRId64 " out",
            json_text(provider, "model", json_text(provider, "kind", "")),
            json_text(provider, "endpoint", ""), calls, plural((size_t)calls),
            json_integer(usage, "input_tokens", 0), json_integer(usage, "output_tokens", 0));
}

static void show_connections(const cJSON *record, bool full)
{
    size_t count = 0;
    json_each (connection, json_get(record, "connections")) {
        const char *error = json_text(connection, "error", NULL);
        int64_t times = json_integer(connection, "count", 0);
        auto_free char *place = host_with_port(json_text(connection, "host", ""),
                                               (int)json_integer(connection, "port", 0));
        auto_free char *sent = size_text((size_t)json_integer(connection, "bytes_sent", 0));
        auto_free char *received = size_text((size_t)json_integer(connection, "bytes_received", 0));
        if (++count <= BRIEF_LIST || full)
            row("connected", error ? COLOUR_YELLOW : COLOUR_NONE,
                "%s, %" PRId64 " time%s; sent %s, received %s%s%s", place, times,
                plural((size_t)times), sent, received, error ? "; " : "", error ? error : "");
    }
    if (!full && count > BRIEF_LIST)
        row("", COLOUR_NONE, "and %zu more", count - BRIEF_LIST);
}

static void show_denials(const cJSON *record, bool full)
{
    size_t count = 0;
    json_each (denial, json_get(record, "denials")) {
        int64_t times = json_integer(denial, "count", 1);
        if (++count <= BRIEF_DENIALS || full)
            row("denied", COLOUR_YELLOW, "%s %s, %" PRId64 " time%s (%s)",
                json_text(denial, "kind", ""), json_text(denial, "target", ""), times,
                plural((size_t)times), json_text(denial, "hint", ""));
    }
    if (!full && count > BRIEF_DENIALS)
        row("", COLOUR_YELLOW, "and %zu more, which review lists", count - BRIEF_DENIALS);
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

/* Never shortened: this is exactly what an approval grants. */
static void show_pending(const cJSON *record)
{
    const cJSON *pending = json_get(record, "pending");
    cleanup(allowance_free) struct allowance wanted = {0};
    auto_strings struct strings lines = {0};
    allowance_from_json(pending, &wanted);
    allowance_describe(&wanted, &lines);
    const cJSON *setup = json_get(pending, "setup");
    if (setup)
        strings_adopt(&lines,
                      format("the set-up of this patch: %s", json_text(setup, "command", "")));
    json_each (host, json_get(setup, "network"))
        strings_adopt(&lines, format("with the network for %s", host->valuestring));
    if (pending && lines.count == 0)
        strings_adopt(&lines,
                      format("no host or command, only a yes to %s: %s",
                             json_text(pending, "action", ""), json_text(pending, "reason", "")));
    bool waits = record_state(record) == STATE_PENDING_APPROVAL;
    strings_each (line, &lines)
        folded_row(waits ? "asks for" : "asked for", line);
    json_each (line, waits ? json_get(pending, "also_remembered") : NULL) {
        auto_free char *text = format("remembering would also save: %s", line->valuestring);
        folded_row("has", text);
    }
    /* A long command can push the rows before it off the screen. */
    size_t hosts = wanted.network.count, commands = wanted.shell_commands.count;
    if (waits && hosts + commands > 1)
        row("in all", COLOUR_BOLD, "%zu host%s and %zu command%s", hosts, plural(hosts), commands,
            plural(commands));
}

static void show_warnings(const cJSON *record, bool full)
{
    json_each (risk, json_get(record, "risks")) {
        auto_free char *paths =
            list_text(json_get(risk, "paths"), (size_t)json_integer(risk, "count", 0),
                      full ? SIZE_MAX : BRIEF_LIST);
        row("risk", COLOUR_YELLOW, "%s%s%s (%s)", json_text(risk, "flag", ""), *paths ? ": " : "",
            paths, json_text(risk, "meaning", ""));
    }
    show_model(record);
    show_connections(record, full);
    show_denials(record, full);
    json_each (note, json_get(record, "notes"))
        row("note", COLOUR_NONE, "%s", note->valuestring);
}

static void show_artifacts(const cJSON *record, bool full)
{
    size_t count = 0;
    json_each (artifact, json_get(record, "artifacts")) {
        if (!text_is(json_text(artifact, "kind", NULL), "event_log") &&
            (++count <= BRIEF_LIST || full))
            row("artifact", COLOUR_NONE, "%s", json_text(artifact, "path", ""));
    }
    if (!full && count > BRIEF_LIST)
        row("", COLOUR_NONE, "and %zu more", count - BRIEF_LIST);
}

void show_verdict(const cJSON *record, bool full)
{
    const struct caste *caste = caste_named(json_text(record, "caste", ""));
    const cJSON *changed = json_get(record, "changed_files");
    const cJSON *approval = json_get(record, "approval");
    display_line(stdout, state_colour(record), "%s: run %s", json_text(record, "state", ""),
                 json_text(record, "task_id", ""));
    row("summary", COLOUR_NONE, "%s", json_text(record, "summary", ""));
    if (full) {
        show_origin(record);
        show_setup(record);
    }
    if (json_count(changed)) {
        auto_free char *files = list_text(changed, json_count(changed), BRIEF_LIST);
        row("changed", COLOUR_NONE, "%s (+%" PRId64 " -%" PRId64 ")", files,
            json_integer(record, "lines_added", 0), json_integer(record, "lines_removed", 0));
    }
    if (json_count(changed) || (full && caste && !caste->returns_files))
        show_checks(record, full);
    show_warnings(record, full);
    show_artifacts(record, full);
    show_pending(record);
    if (approval)
        row(json_text(approval, "verdict", ""), COLOUR_NONE, "by %s at %s%s",
            json_text(approval, "decided_by", json_text(approval, "actor", "")),
            json_text(approval, "ts", ""), json_flag(approval, "forced") ? ", with --force" : "");
    row("branch", COLOUR_NONE, "%s", json_text(record, "branch", ""));
    json_each (push, json_get(record, "pushes"))
        row("pushed", COLOUR_NONE, "to %s by %s at %s", json_text(push, "remote", ""),
            json_text(push, "actor", ""), json_text(push, "ts", ""));
    if (full)
        row("evidence", COLOUR_NONE, "%s", json_text(record, "evidence", ""));
}

static void close_stream(FILE **stream)
{
    if (*stream)
        fclose(*stream);
}

int show_patch(const cJSON *record, struct error *err)
{
    const char *path = json_text(record, "patch", NULL);
    if (!path)
        return 0;
    auto_strings struct strings flags = {0};
    json_strings(record, "risk_flags", &flags);
    if (strings_has(&flags, "secret_leak") && !isatty(STDOUT_FILENO)) {
        row("diff", COLOUR_NONE, "it may hold a secret, so it is shown only on a terminal: %s",
            path);
        return 0;
    }
    cleanup(close_stream) FILE *patch = fopen(path, "re");
    if (!patch)
        return error_errno(err, "cannot read the patch %s", path);
    auto_free char *line = NULL;
    size_t capacity = 0;
    enum {
        HEADER,
        HUNKS,
        BINARY
    } part = HEADER;
    putchar('\n');
    for (ssize_t length; (length = getline(&line, &capacity, patch)) > 0;) {
        part = text_starts(line, "diff --git ") ? HEADER : text_starts(line, "@@ ") ? HUNKS : part;
        if (part == HEADER && text_starts(line, "GIT binary patch")) {
            part = BINARY;
            display_line(stdout, COLOUR_YELLOW, "(binary content, not shown)");
        }
        enum colour colour = part == HEADER ? COLOUR_BOLD
                             : *line == '@' ? COLOUR_CYAN
                             : *line == '+' ? COLOUR_GREEN
                             : *line == '-' ? COLOUR_RED
                                            : COLOUR_NONE;
        if (part == HUNKS || (part == HEADER && !text_starts(line, "index ")))
            display_span(stdout, colour, line, (size_t)length - (line[length - 1] == '\n'));
    }
    putchar('\n');
    return ferror(patch) ? error_errno(err, "cannot read the patch %s", path) : 0;
}

void show_next(const cJSON *record, bool reviewed)
{
    auto_free char *skep = places_invocation();
    auto_free char *repo = words_quote(json_text(record, "repo", ""));
    const char *id = id_short(json_text(record, "task_id", ""));
    enum state state = record_state(record);
    auto_free char *branch = words_quote(json_text(record, "branch", ""));
    bool landable = state == STATE_COMPLETED && json_get(record, "tree");
    auto_free char *mirror = words_quote(json_text(record, "repository", ""));
    if (json_get(record, "branch") && json_get(record, "url") &&
        json_first(json_get(record, "pushes")))
        row("next", COLOUR_BOLD, "git fetch %s %s:%s    # in a clone", repo, branch, branch);
    else if (json_get(record, "branch") && json_get(record, "url"))
        row("next", COLOUR_BOLD,
            "git fetch %s %s:%s    # in a clone; or %s review %s --approve --push origin", mirror,
            branch, branch, skep, id);
    else if (json_get(record, "branch"))
        row("next", COLOUR_BOLD, "git -C %s merge %s", repo, branch);
    else if (state == STATE_SUPERSEDED)
        row("next", COLOUR_BOLD, "%s review %s    # the run that resumed this one", skep,
            id_short(json_text(record, "superseded_by", "")));
    else if (state == STATE_PENDING_APPROVAL && json_get(json_get(record, "pending"), "setup"))
        row("next", COLOUR_BOLD, "%s review %s%s", skep, id,
            reviewed ? " --approve    # or --deny" : "    # read the diff, then add --approve");
    else if (state == STATE_PENDING_APPROVAL)
        row("next", COLOUR_BOLD,
            "%s review %s --approve    # or --allow-command to remember it, or --deny", skep, id);
    else if (approval_verdict(record))
        return;
    else if (!state_is_final(state))
        row("next", COLOUR_BOLD, "%s logs %s --follow", skep, id);
    else if (json_get(record, "patch") && !reviewed)
        row("next", COLOUR_BOLD, "%s review %s%s", skep, id,
            landable ? "    # then add --approve to land it" : "");
    else if (landable)
        row("next", COLOUR_BOLD, "%s review %s --approve    # or --deny", skep, id);
    else if (text_is(json_text(record, "reason", NULL), "sandbox_failed"))
        row("next", COLOUR_BOLD, "%s doctor", skep);
    else
        row("next", COLOUR_BOLD, "%s logs %s", skep, id);
}
