#include "common/contract/task.h"

#include "common/path.h"
#include "common/words.h"

static const struct json_field permission_fields[] = {
    {.key = "read", .kind = JSON_STRING_LIST},
    {.key = "write", .kind = JSON_STRING_LIST},
    {.key = "env_allowlist", .kind = JSON_STRING_LIST},
    {0},
};

static const struct json_field budget_fields[] = {
    {.key = "wall_clock_seconds", .kind = JSON_INTEGER},
    {.key = "max_iterations", .kind = JSON_INTEGER},
    {.key = "max_actions", .kind = JSON_INTEGER},
    {.key = "max_provider_calls", .kind = JSON_INTEGER},
    {0},
};

static const struct json_field task_fields[] = {
    {.key = "task_id"},
    {.key = "trace_id"},
    {.key = "worker_kind", .choices = contract_worker_kinds},
    {.key = "workspace"},
    {.key = "working_directory", .optional = true},
    {.key = "instructions"},
    {.key = "permissions", .kind = JSON_OBJECT, .fields = permission_fields},
    {.key = "budget", .kind = JSON_OBJECT, .fields = budget_fields},
    {.key = "verify_command", .optional = true},
    {.key = "planning_protocol",
     .optional = true,
     .choices = (const char *const[]){"plan", "react", NULL}},
    {0},
};

cJSON *task_message(const struct task *task)
{
    cJSON *message = json_object();
    json_set_text(message, "contract_version", CONTRACT_VERSION);
    json_set_text(message, "task_id", task->task_id);
    json_set_text(message, "trace_id", task->trace_id);
    return message;
}

static int check_id(const cJSON *message, const char *key, const char *expected, struct error *err)
{
    if (text_is(json_text(message, key, NULL), expected))
        return 0;
    auto_free char *given = text_headline(json_text(message, key, ""), 60);
    return error_set(err, "%s is \"%s\", but the task's is %s", key, given, expected);
}

int task_check_message(const struct task *task, const cJSON *message, struct error *err)
{
    if (contract_check_version(message, err) < 0 ||
        check_id(message, "task_id", task->task_id, err) < 0)
        return -1;
    return check_id(message, "trace_id", task->trace_id, err);
}

cJSON *commands_to_json(const struct strings *commands)
{
    cJSON *list = json_list();
    strings_each (command, commands) {
        auto_strings struct strings words = {0};
        auto_error struct error unreadable = {0};
        if (words_split(command, &words, &unreadable) < 0)
            continue;
        cJSON *argv = json_append(list, json_list());
        strings_each (word, &words)
            json_append(argv, json_string(word));
    }
    return list;
}

void commands_from_json(const cJSON *list, struct strings *commands)
{
    json_each (argv, list) {
        auto_strings struct strings words = {0};
        json_each (word, argv) {
            if (cJSON_IsString(word))
                strings_add(&words, word->valuestring);
        }
        if (words.count && words.count == json_count(argv))
            strings_adopt(commands, words_join(words.items));
    }
}

static void write_resumption(const struct task *task, cJSON *json)
{
    json_set_text(json, "resume_of", task->resume_of);
    json_set(json, "approval_verdict", json_copy(task->approval_verdict));
    cJSON *state = json_set(json, "worker_state", json_object());
    cJSON *grants = json_set(state, "approval_grants", json_object());
    json_set_integer(grants, "version", 1);
    json_set(grants, "shell_commands", commands_to_json(&task->approved_commands));
    json_set(grants, "capability_ids", json_list());
    json_set(grants, "plugin_risks", json_list());
    json_set_strings(grants, "network_hosts", &task->approved_hosts);
    if (task->resume_checkpoint)
        json_set(state, "resume_checkpoint", json_copy(task->resume_checkpoint));
}

static void read_resumption(const cJSON *json, struct task *task)
{
    const cJSON *state = json_get(json, "worker_state"),
                *verdict = json_get(json, "approval_verdict");
    const cJSON *grants = json_get(state, "approval_grants");
    const cJSON *checkpoint = json_get(state, "resume_checkpoint");
    task->resume_of = json_copy_text(json, "resume_of");
    task->approval_verdict = verdict ? json_copy(verdict) : NULL;
    task->resume_checkpoint = checkpoint ? json_copy(checkpoint) : NULL;
    commands_from_json(json_get(grants, "shell_commands"), &task->approved_commands);
    json_strings(grants, "network_hosts", &task->approved_hosts);
}

cJSON *task_to_json(const struct task *task)
{
    cJSON *json = task_message(task);
    json_set_text(json, "worker_kind", task->worker_kind);
    json_set_text(json, "workspace", task->workspace);
    json_set_text(json, "instructions", task->instructions);
    json_set_text(json, "verify_command", task->verify_command ? task->verify_command : "");

    if (task->working_directory)
        json_set_text(json, "working_directory", task->working_directory);
    if (task->planning_protocol)
        json_set_text(json, "planning_protocol", task->planning_protocol);
    if (task->memory_items)
        json_set(json, "memory", json_copy(task->memory_items));

    cJSON *permissions = json_set(json, "permissions", json_object());
    json_append(json_set(permissions, "read", json_list()), json_string("workspace"));
    json_append(json_set(permissions, "write", json_list()), json_string("workspace"));
    json_set_strings(permissions, "env_allowlist", &task->env_allowlist);
    json_set_strings(permissions, "network", &task->network);
    if (task->shell_limited)
        json_set(permissions, "shell_allowlist", commands_to_json(&task->shell_allowlist));
    /* A template's approved commands reach the worker as an approval's do. */
    if (task->resume_of || task->approved_commands.count)
        write_resumption(task, json);

    cJSON *budget = json_set(json, "budget", json_object());
    json_set_integer(budget, "wall_clock_seconds", task->budget.wall_clock_seconds);
    json_set_integer(budget, "max_iterations", task->budget.max_iterations);
    json_set_integer(budget, "max_actions", task->budget.max_actions);
    json_set_integer(budget, "max_provider_calls", task->budget.max_provider_calls);
    return json;
}

static int read_budget(const cJSON *json, struct budget *budget, struct error *err)
{
    *budget = (struct budget){
        .wall_clock_seconds = json_integer(json, "wall_clock_seconds", 0),
        .max_iterations = json_integer(json, "max_iterations", 0),
        .max_actions = json_integer(json, "max_actions", 0),
        .max_provider_calls = json_integer(json, "max_provider_calls", 0),
    };
    if (budget->wall_clock_seconds <= 0 || budget->max_iterations <= 0 ||
        budget->max_actions <= 0 || budget->max_provider_calls < 0)
        return error_set(err, "each budget must be above 0, or 0 for max_provider_calls");
    return 0;
}

static int read_directory(const cJSON *json, struct task *task, struct error *err)
{
    auto_free char *tidy = path_tidy(json_text(json, "working_directory", ""));
    if (*tidy == '/' || path_within(tidy, ".."))
        return error_set(err, "working_directory must be a relative path inside the workspace");
    if (*tidy)
        task->working_directory = take(tidy);
    return 0;
}

int task_from_json(const cJSON *json, struct task *task, struct error *err)
{
    *task = (struct task){
        .task_id = json_copy_text(json, "task_id"),
        .trace_id = json_copy_text(json, "trace_id"),
        .workspace = json_copy_text(json, "workspace"),
    };
    if (contract_check_version(json, err) < 0 || json_check(json, task_fields, err) < 0)
        return -1;
    task->worker_kind = json_copy_text(json, "worker_kind");
    task->instructions = json_copy_text(json, "instructions");
    if (*json_text(json, "verify_command", ""))
        task->verify_command = json_copy_text(json, "verify_command");

    task->planning_protocol = json_copy_text(json, "planning_protocol");
    json_each (item, json_get(json, "memory")) {
        if (json_text(item, "content", NULL))
            strings_add(&task->memory, json_text(item, "content", NULL));
    }

    const cJSON *permissions = json_get(json, "permissions");
    json_strings(permissions, "env_allowlist", &task->env_allowlist);
    json_strings(permissions, "network", &task->network);
    if (json_flag(permissions, "network"))
        strings_add(&task->network, "*");
    task->shell_limited = json_get(permissions, "shell_allowlist") != NULL;
    commands_from_json(json_get(permissions, "shell_allowlist"), &task->shell_allowlist);
    read_resumption(json, task);
    if (read_directory(json, task, err) < 0)
        return -1;
    return read_budget(json_get(json, "budget"), &task->budget, err);
}

char *task_events_path(const struct task *task)
{
    return format(EVENTS_DIRECTORY "/%s.ndjson", task->task_id);
}

void task_free(struct task *task)
{
    free_at(&task->task_id);
    free_at(&task->trace_id);
    free_at(&task->worker_kind);
    free_at(&task->workspace);
    free_at(&task->working_directory);
    free_at(&task->instructions);
    free_at(&task->verify_command);
    free_at(&task->planning_protocol);
    strings_free(&task->memory);
    json_free(&task->memory_items);
    strings_free(&task->env_allowlist);
    strings_free(&task->network);
    strings_free(&task->shell_allowlist);
    free_at(&task->resume_of);
    json_free(&task->approval_verdict);
    strings_free(&task->approved_commands);
    strings_free(&task->approved_hosts);
    json_free(&task->resume_checkpoint);
}
