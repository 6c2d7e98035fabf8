#include "runner/agent/spawn.h"

#include <errno.h>
#include <string.h>

#include "common/id.h"
#include "common/places.h"
#include "common/utf8.h"
#include "policy/apis.h"
#include "policy/roles.h"
#include "policy/settings/adopted.h"
#include "runner/agent/adapters.h"
#include "runner/agent/blank.h"
#include "runner/record/shapes.h"
#include "runner/store/runs.h"
#include "runner/store/spawning.h"
#include "runner/supervisor/retry.h"

#define LONGEST_LABEL 256
#define MOST_DENIALS_TOLD 5

static int check_labels(const struct agent_spawn *spawn, struct error *err)
{
    const struct {
        const char *option, *value;
    } labels[] = {{"caller-role", spawn->caller_role},
                  {"target-role", spawn->target_role},
                  {"task-id", spawn->task_id},
                  {"workspace-id", spawn->workspace_id},
                  {"project-id", spawn->project_id}};
    for (size_t i = 0; i < LENGTH(labels); i++) {
        const char *value = labels[i].value;
        size_t length = value ? strlen(value) : 0;
        if (!length) {
            error_usage(err, "agent spawn needs --%s", labels[i].option);
            return error_fix(err, "see: skep agent spawn --help");
        }
        if (length > LONGEST_LABEL || strpbrk(value, "\r\n") ||
            utf8_valid_length(value, length) < length)
            return error_usage(err, "--%s takes one line of UTF-8, of up to %d bytes",
                               labels[i].option, LONGEST_LABEL);
    }
    if (roles_check_name(spawn->caller_role, "a role", err) < 0 ||
        roles_check_name(spawn->target_role, "a role", err) < 0)
        return -1;
    if (spawn->handoff && text_is_blank(spawn->handoff)) {
        error_usage(err, "the hand-off is empty");
        return error_fix(err, "say what the agent should do, or leave out --handoff");
    }
    return spawn->run_id ? runs_check_name(spawn->run_id, err) : 0;
}

static int check_policy(const struct store *store, const struct agent_spawn *spawn,
                        struct error *err)
{
    auto_json cJSON *rules = spawning_policy(store, err);
    if (!rules)
        return -1;
    if (roles_allow(rules, spawn->caller_role, spawn->target_role))
        return 0;
    auto_free char *skep = places_invocation();
    error_usage(err, "denied by policy: %s may not spawn %s", spawn->caller_role,
                spawn->target_role);
    err->number = EPERM;
    return error_fix(err, "to let it: %s agent policy allow %s %s", skep, spawn->caller_role,
                     spawn->target_role);
}

/* The hand-off is not compared: a retry may have written it afresh, with a new date in it. */
static const char *difference(const struct spawn_labels *earlier, const struct agent_spawn *spawn)
{
    const char *const given[][3] = {{earlier->caller_role, spawn->caller_role, "--caller-role"},
                                    {earlier->target_role, spawn->target_role, "--target-role"},
                                    {earlier->task_id, spawn->task_id, "--task-id"},
                                    {earlier->workspace_id, spawn->workspace_id, "--workspace-id"},
                                    {earlier->project_id, spawn->project_id, "--project-id"}};
    for (size_t i = 0; i < LENGTH(given); i++) {
        if (!text_is(given[i][0], given[i][1]))
            return given[i][2];
    }
    return NULL;
}

/* `earlier` may be NULL. */
static int check_same(const struct record *earlier, const struct agent_spawn *spawn,
                      struct error *err)
{
    const char *option = !earlier ? NULL : earlier->spawn ? difference(earlier->spawn, spawn) : "";
    if (!option)
        return 0;
    error_usage(err, "there already is a run with the id %s, %s%s", spawn->run_id,
                earlier->spawn ? "and it has another " : "and it is no spawn", option);
    err->number = EEXIST;
    return error_fix(err, "give each piece of work its own --run-id");
}

static int choose_model(const struct adapter *adapter, struct settings *settings, struct error *err)
{
    bool any = adapter->agent && text_is(adapter->agent->api, ANY_API);
    if (adapter->agent && !any && settings->broker && !text_is(settings->broker, adapter->broker))
        return error_usage(err, "%s speaks only to the %s API; leave out --broker",
                           adapter->agent->name, adapter->broker);
    if (!settings->broker)
        settings->broker = copy_or_null(adapter->broker);
    if (any && !settings->broker && api_of_model(settings->model))
        settings->broker = copy_text(api_of_model(settings->model)->kind);
    if (any && !settings->broker) {
        error_usage(err, "%s needs a provider and a model", adapter->agent->name);
        return error_fix(err, "name both, as in: --model anthropic/claude-sonnet-4-5");
    }
    /* With no provider, it is only a name for the agent to read. */
    if (!settings->broker && !adapter->worker->api)
        free_at(&settings->model);
    return 0;
}

/* A policy's pin and set-up are for the commands that have a repository. */
static int drop_repository_keys(struct settings *settings, struct error *err)
{
    auto_policy struct policy policy = {0};
    if (policy_recall(settings, &policy, err) < 0)
        return -1;
    settings_each (row, IN_PROJECT) {
        if (!(row->in & IN_CEILING))
            setting_forget(row, &policy.values.settings);
    }
    if (policy.name)
        policy_keep(&policy, settings);
    return 0;
}

/* Gives the path, which the caller frees. */
static char *choose_repository(const struct store *store, const char *given,
                               struct settings *settings, struct error *err)
{
    if (given)
        return copy_text(given);
    if (settings->ref || settings->verify || settings->grants.carry.count) {
        error_usage(err, "--ref, --verify and --carry go with --repo");
        return NULL;
    }
    settings->ref = copy_text("HEAD");
    return drop_repository_keys(settings, err) < 0 ? NULL : blank_repository(store, err);
}

/* It borrows from both, and is only read. */
static struct spawn_brief brief_of(const struct agent_spawn *spawn, const struct adapter *adapter)
{
    return (struct spawn_brief){.labels = {(char *)spawn->run_id, (char *)spawn->caller_role,
                                           (char *)spawn->target_role, (char *)spawn->task_id,
                                           (char *)spawn->workspace_id, (char *)spawn->project_id,
                                           adapter->name, .model = spawn->settings->model},
                                .agent = adapter->agent ? adapter->agent->name : NULL,
                                .canned = !adapter->worker->command_variable};
}

static struct record *start(const struct retry *retry, const struct agent_spawn *spawn,
                            const char *task_id, struct error *err)
{
    cleanup(adapter_free) struct adapter adapter = {0};
    auto_request struct request request = request_new(spawn->settings);
    struct settings *settings = &request.settings;
    if (adapter_find(&adapter, retry->store, spawn->adapter, err) < 0 ||
        choose_model(&adapter, settings, err) < 0)
        return NULL;
    auto_free char *repo = choose_repository(retry->store, spawn->repo, settings, err);
    if (!repo)
        return NULL;
    auto_free char *greeting =
        format("You are the %s for task %s.\n", spawn->target_role, spawn->task_id);
    const struct spawn_brief brief = brief_of(spawn, &adapter);
    settings->worker = copy_text(adapter.worker->name);
    settings->no_ask = true;
    request.source.repo = repo;
    request.instructions = spawn->handoff ? spawn->handoff : greeting;
    request.adapter_command = take(adapter.command);
    request.progress = spawn->progress;
    request.progress_leaves = spawn->progress_leaves;
    request.task_id = task_id;
    request.caste = spawn->repo ? &spawn_caste : &bare_spawn_caste;
    request.spawn = &brief;
    return retry_run(retry, &request, err);
}

static struct record *start_once(const struct store *store, struct agent_spawn spawn,
                                 struct error *err)
{
    auto_free char *task_id = id_new();
    auto_record struct record *seen = NULL;
    auto_retry struct retry retry = RETRY_NONE;
    spawn.run_id = spawn.run_id ? spawn.run_id : task_id;
    /* Other work under this id is refused at once, and not only when it has ended. */
    if (runs_named(store, spawn.run_id, &seen, err) < 0 || check_same(seen, &spawn, err) < 0 ||
        retry_open(&retry, store, spawn.run_id, spawn.progress, err) < 0 ||
        check_same(retry.last, &spawn, err) < 0)
        return NULL;
    if (!retry.last || (spawn.restarts && retry_is_due(&retry)))
        return start(&retry, &spawn, task_id, err);
    if (spawn.progress && seen && state_is_final(seen->state))
        fprintf(spawn.progress, "skep: run %s has already ended, and this is its result\n",
                spawn.run_id);
    return take(retry.last);
}

/* Nobody is there to approve anything, so the error says which flags would have. */
static char *explain(const struct record *record)
{
    struct buffer text = {0};
    buffer_add_text(&text, record->summary);
    size_t told = record->reason == REASON_APPROVAL_NEEDED ? MOST_DENIALS_TOLD : 0;
    for (size_t i = 0; i < record->denials.count && i < told; i++)
        buffer_format(&text, "; denied: %s (%s)", record->denials.items[i].target,
                      record->denials.items[i].hint);
    return buffer_take(&text);
}

static cJSON *result_of(const struct record *record)
{
    const struct spawn_reply *reply = record->spawn->reply;
    auto_json cJSON *members = reply ? shape_write(&spawn_reply_shape, reply, NULL) : NULL;
    cJSON *result = json_object();
    json_set_text(result, "run_id", record->spawn->run_id);
    json_each (member, members)
        json_set(result, member->string, json_copy(member));
    if (record->state == STATE_COMPLETED)
        return result;
    auto_free char *error = explain(record);
    json_set_text(result, "status", "blocked");
    /* The record has only the start of a long one. */
    if (record->reason != REASON_WORKER_REPORTED || !reply || !text_is(reply->status, "blocked") ||
        !reply->error)
        json_set_text(result, "error", error);
    return result;
}

cJSON *spawn_run(const struct store *store, const struct agent_spawn *spawn, struct error *err)
{
    if (check_labels(spawn, err) < 0 || check_policy(store, spawn, err) < 0)
        return NULL;
    auto_record struct record *record = start_once(store, *spawn, err);
    return record ? result_of(record) : NULL;
}
