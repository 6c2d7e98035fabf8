#include "runner/agent/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "common/contract/reply.h"
#include "common/file.h"
#include "common/id.h"
#include "common/options.h"
#include "common/path.h"
#include "common/places.h"
#include "common/utf8.h"
#include "policy/roles.h"
#include "runner/agent/adapters.h"
#include "runner/agent/blank.h"
#include "runner/agent/earlier.h"
#include "runner/readers/agent_reply.h"
#include "runner/store/runs.h"
#include "runner/store/spawning.h"
#include "runner/supervisor/run.h"

#define STUB_VARIABLE "FULCRUM_AGENT_STUB_DIR"
#define LONGEST_LABEL 256
#define MOST_DENIALS_TOLD 5

/* A spawn in progress. It owns all but the first three members. */
struct spawning {
    const struct agent_spawn *spawn;
    const char *run_id;
    const char *replaces; /* the id of an interrupted run, or NULL */
    char *task_id;
    struct adapter adapter;
    char *front; /* the host path of `skep` */
    char *blank;
    char *greeting;
    cJSON *record;
};

static void spawning_free(struct spawning *spawning)
{
    free_at(&spawning->task_id);
    adapter_free(&spawning->adapter);
    free_at(&spawning->front);
    free_at(&spawning->blank);
    free_at(&spawning->greeting);
    json_free(&spawning->record);
}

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
    if (spawn->handoff && !spawn->handoff[strspn(spawn->handoff, " \t\r\n")]) {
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

static char *worktree(const struct run *run)
{
    return path_join(JOB_WORKSPACE, run->plan->repository.subdirectory);
}

static void describe_worker(const struct run *run, struct job *job, void *context)
{
    const struct spawning *spawning = context;
    const struct agent_spawn *spawn = spawning->spawn;
    const struct worker *agent = spawning->adapter.agent;
    auto_free char *directory = worktree(run);
    const char *const variables[][2] = {
        {"FULCRUM_RUN_ID", spawning->run_id},
        {"FULCRUM_ROLE", spawn->target_role},
        {"FULCRUM_WORKSPACE_ID", spawn->workspace_id},
        {"FULCRUM_PROJECT_ID", spawn->project_id},
        {"FULCRUM_TASK_ID", spawn->task_id},
        {"FULCRUM_MODEL", spawn->request.model ? spawn->request.model : run->plan->provider.model},
        {"FULCRUM_WORKTREE_PATH", directory},
        {SPAWNED_AGENT_VARIABLE, agent ? agent->name : NULL},
    };
    for (size_t i = 0; i < LENGTH(variables); i++)
        strings_adopt(&job->environment,
                      format("%s=%s", variables[i][0], variables[i][1] ? variables[i][1] : ""));
    job_attach(job, spawning->front, JOB_ROOT "/bin/skep")->borrowed = true;
}

static int read_canned(const char *run_id, struct buffer *text, struct error *err)
{
    const char *directory = setting_or(STUB_VARIABLE, NULL);
    if (!directory) {
        error_set(err, "the stub adapter has no result to return");
        return error_fix(err, "set " STUB_VARIABLE " to a directory that holds RUN_ID.json");
    }
    auto_free char *path = format("%s/%s.json", directory, run_id);
    if (file_read(AT_FDCWD, path, REPLY_LIMIT, text) == 0)
        return 0;
    error_errno(err, "cannot read the canned result %s", path);
    return error_fix(err, "--run-id chooses the file");
}

static void supply_canned(struct run *run, void *context)
{
    const struct spawning *spawning = context;
    auto_error struct error err = {0};
    auto_buffer struct buffer text = {0};
    run_note(run, "the result is canned: no agent ran");
    if (read_canned(spawning->run_id, &text, &err) < 0 ||
        input_put(run, INPUT_CANNED, &text, &err) < 0)
        run_fail(run, "no_canned_result", &err);
}

/* The agent could have written the worker's result itself. */
static void collect_reply(struct run *run, void *context)
{
    (void)context;
    const cJSON *given = run->result ? run->result->agent_reply : NULL;
    if (!given && run->state != STATE_COMPLETED)
        return;
    auto_error struct error err = {0};
    auto_free char *directory = worktree(run);
    cleanup(agent_reply_free) struct agent_reply reply = {0};
    if (agent_reply_read(&run->reading, given, directory, &reply, &err) < 0) {
        error_context(&err, "the agent's result is invalid");
        run_fail(run, "invalid_result", &err);
        return;
    }
    json_set(json_get(run->record, "spawn"), "reply", agent_reply_to_json(&reply));
    if (reply.blocked && run->state == STATE_COMPLETED)
        run_end(run, STATE_FAILED, "worker_reported", "the agent is blocked");
}

static bool is_canned(const struct adapter *adapter)
{
    return !adapter->worker->command_variable;
}

static cJSON *describe_spawn(const struct spawning *spawning)
{
    const struct agent_spawn *spawn = spawning->spawn;
    auto_free char *title = format("%s: task %s", spawn->target_role, spawn->task_id);
    cJSON *record = json_object();
    json_set_text(record, "title", title);
    json_set_flag(record, "canned", is_canned(&spawning->adapter));
    cJSON *labels = json_set(record, "spawn", json_object());
    json_set_text(labels, "run_id", spawning->run_id);
    json_set_text(labels, "caller_role", spawn->caller_role);
    json_set_text(labels, "target_role", spawn->target_role);
    json_set_text(labels, "task_id", spawn->task_id);
    json_set_text(labels, "workspace_id", spawn->workspace_id);
    json_set_text(labels, "project_id", spawn->project_id);
    json_set_text(labels, "adapter", spawning->adapter.name);
    json_set_text(labels, "model", spawn->request.model);
    return record;
}

static int choose_model(const struct adapter *adapter, struct request *request, struct error *err)
{
    if (adapter->agent && request->broker && !text_is(request->broker, adapter->broker))
        return error_usage(err, "%s speaks only to an %s provider; leave out --broker",
                           adapter->agent->name, adapter->broker);
    request->broker = request->broker ? request->broker : adapter->broker;
    /* With no provider, it is only a name for the agent to read. */
    if (!request->broker && !adapter->worker->api)
        request->model = NULL;
    return 0;
}

static int choose_repository(struct spawning *spawning, const struct store *store,
                             struct request *request, struct error *err)
{
    if (request->repo)
        return 0;
    if (request->ref || request->verify || request->grants.carry.count)
        return error_usage(err, "--ref, --verify and --carry go with --repo");
    request->ref = "HEAD";
    request->repo = spawning->blank = blank_repository(store, err);
    return request->repo ? 0 : -1;
}

static int fill_request(struct spawning *spawning, const struct store *store,
                        struct request *request, struct error *err)
{
    const struct agent_spawn *spawn = spawning->spawn;
    const struct adapter *adapter = &spawning->adapter;
    if (choose_model(adapter, request, err) < 0 ||
        choose_repository(spawning, store, request, err) < 0 ||
        !(spawning->front = places_program("../../bin/skep", err)))
        return -1;
    spawning->greeting =
        format("You are the %s for task %s.\n", spawn->target_role, spawn->task_id);
    spawning->record = describe_spawn(spawning);
    request->instructions = spawn->handoff ? spawn->handoff : spawning->greeting;
    request->worker = adapter->worker->name;
    request->adapter_command = adapter->command;
    request->no_ask = true;
    request->extension = (struct extension){
        .task_id = spawning->task_id,
        .name = spawning->run_id,
        .renames = spawning->replaces,
        .record = spawning->record,
        .own_worker = true,
        .change_optional = true,
        .no_patch = !spawn->request.repo,
        .before_worker = is_canned(adapter) ? supply_canned : NULL,
        .after_worker = collect_reply,
        .describe_worker = describe_worker,
        .context = spawning,
    };
    return 0;
}

static cJSON *start(const struct store *store, const struct agent_spawn *spawn,
                    const cJSON *interrupted, struct error *err)
{
    cleanup(spawning_free) struct spawning spawning = {
        .spawn = spawn, .replaces = json_text(interrupted, "task_id", NULL), .task_id = id_new()};
    spawning.run_id = spawn->run_id ? spawn->run_id : spawning.task_id;
    struct request request = spawn->request;
    if (adapter_find(&spawning.adapter, store, spawn->adapter, err) < 0 ||
        fill_request(&spawning, store, &request, err) < 0)
        return NULL;
    return pipeline_run(store, &request, err);
}

/* The id goes into the store with the run's row, so of two spawns at once only one starts. */
static cJSON *start_once(const struct store *store, const struct agent_spawn *spawn,
                         struct error *err)
{
    auto_json cJSON *earlier = NULL;
    if (earlier_await(store, spawn, &earlier, err) != 0 &&
        !(spawn->restarts && record_was_interrupted(earlier)))
        return take(earlier);
    cJSON *record = start(store, spawn, earlier, err);
    if (record || !err->usage || err->number != EEXIST)
        return record;
    error_clear(err);
    if (earlier_await(store, spawn, &record, err) != 0)
        return record;
    error_usage(err, "the run with the id %s has been removed, and its result with it",
                spawn->run_id);
    err->number = EEXIST;
    error_fix(err, "to run the agent again, give another --run-id");
    return NULL;
}

cJSON *spawn_run(const struct store *store, const struct agent_spawn *spawn, struct error *err)
{
    if (check_labels(spawn, err) < 0 || check_policy(store, spawn, err) < 0)
        return NULL;
    auto_json cJSON *record = start_once(store, spawn, err);
    return record ? spawn_result(record) : NULL;
}

/* Nobody is there to approve anything, so the error says which flags would have. */
static char *explain(const cJSON *record)
{
    struct buffer text = {0};
    buffer_add_text(&text, json_text(record, "summary", ""));
    bool needs_grant = text_is(json_text(record, "reason", NULL), "approval_needed");
    size_t left = needs_grant ? MOST_DENIALS_TOLD : 0;
    for (const cJSON *denial = json_first(json_get(record, "denials")); denial && left;
         denial = denial->next, left--)
        buffer_format(&text, "; denied: %s (%s)", json_text(denial, "target", ""),
                      json_text(denial, "hint", ""));
    return buffer_take(&text);
}

cJSON *spawn_result(const cJSON *record)
{
    const cJSON *spawn = json_get(record, "spawn"), *reply = json_get(spawn, "reply");
    cJSON *result = json_object();
    json_set_text(result, "run_id", json_text(spawn, "run_id", NULL));
    json_each (member, reply)
        json_set(result, member->string, json_copy(member));
    if (record_state(record) == STATE_COMPLETED)
        return result;
    auto_free char *error = explain(record);
    json_set_text(result, "status", "blocked");
    /* The record has only the start of a long one. */
    if (!text_is(json_text(record, "reason", NULL), "worker_reported") ||
        !reply_is_blocked(reply) || !json_get(reply, "error"))
        json_set_text(result, "error", error);
    return result;
}
