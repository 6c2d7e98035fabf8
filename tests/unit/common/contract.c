#include "common/contract/message.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(common_contract);

static const struct task sample = {
    .task_id = "task",
    .trace_id = "trace",
    .worker_kind = "script",
    .workspace = "/workspace",
    .instructions = "two\nlines",
    .verify_command = "make test",
    .env_allowlist = {.items = (char *[]){"CI", NULL}, .count = 1},
    .network = {.items = (char *[]){"example.org", NULL}, .count = 1},
    .budget = {1, 2, 3, 0},
};

static const char *version_fault(const char *version)
{
    auto_error struct error err = {0};
    const cJSON *message = parsed(scratch_text("{\"contract_version\": \"%s\"}", version));
    return contract_check_version(message, &err) < 0 ? scratch_text("%s", err.cause) : "none";
}

/* What is wrong with a good result once `key` is set to `value`. */
static const char *result_fault(const char *key, const char *value)
{
    auto_json cJSON *result = task_message(&sample);
    json_each (
        member,
        parsed("{\"status\": \"completed\", \"summary\": \"\", \"changed_files\": [],"
               "\"commands\": [], \"verification\": {\"outcome\": \"passed\", \"details\": \"\"},"
               "\"artifacts\": [{\"kind\": \"event_log\", \"path\": \"\", \"sha256\": \"\"}]}"))
        json_set(result, member->string, json_copy(member));
    json_set(result, key, json_copy(parsed(value)));
    auto_error struct error err = {0};
    return result_check(&sample, result, &err) < 0 ? scratch_text("%s", err.cause) : "none";
}

Test(common_contract, accepts_exactly_its_range_of_versions)
{
    const char *good[] = {"0.1", "0.1.0", "0.2.7", CONTRACT_VERSION, "0.3.99"};
    const char *bad[] = {"0.0.9", "0.4.0", "0.10.0", "0.30", "1.3.5", "0.3x", "0.", ""};
    for (size_t i = 0; i < LENGTH(good); i++)
        expect_text(version_fault(good[i]), "none");
    for (size_t i = 0; i < LENGTH(bad); i++)
        expect_has(version_fault(bad[i]), scratch_text("version %s is not supported", bad[i]));
}

Test(common_contract, a_task_survives_a_round_trip)
{
    auto_json cJSON *written = task_to_json(&sample);
    cleanup(task_free) struct task task = {0};
    auto_error struct error err = {0};
    cr_assert_eq(task_from_json(parsed(field(written, "")), &task, &err), 0);
    auto_json cJSON *again = task_to_json(&task);
    expect_text(field(again, ""), field(written, ""));
    expect_text(task.verify_command, "make test");
    cr_assert_eq(task.budget.max_actions, 3);
}

Test(common_contract, a_task_reads_the_older_spellings)
{
    auto_json cJSON *json = task_to_json(&sample);
    json_set_flag(json_get(json, "permissions"), "network", true);
    json_set_text(json, "verify_command", "");
    cleanup(task_free) struct task task = {0};
    auto_error struct error err = {0};
    cr_assert_eq(task_from_json(json, &task, &err), 0);
    cr_assert(strings_has(&task.network, "*"));
    cr_assert_null(task.verify_command);
}

Test(common_contract, a_bad_task_still_gives_its_ids)
{
    auto_json cJSON *json = task_to_json(&sample);
    json_set_integer(json_get(json, "budget"), "max_actions", 0);
    cleanup(task_free) struct task task = {0};
    auto_error struct error err = {0};
    cr_assert_eq(task_from_json(json, &task, &err), -1);
    expect_text(task.task_id, "task");
}

Test(common_contract, a_result_may_have_unknown_fields_and_null_options)
{
    expect_text(result_fault("novelty", "1"), "none");
    expect_text(result_fault("usage", "null"), "none");
}

Test(common_contract, a_bad_result_is_refused_by_field)
{
    expect_has(result_fault("task_id", "\"other\""), "task_id is \"other\"");
    expect_has(result_fault("status", "\"superseded\""), "status is \"superseded\"");
    expect_has(result_fault("changed_files", "[1]"), "changed_files must be a list of strings");
    expect_has(result_fault("commands", "[{\"command\": \"x\"}]"), "commands[0].exit_code");
    expect_has(result_fault("artifacts", "[]"), "no event_log");
    expect_has(result_fault("verification", "{\"outcome\": \"failed\", \"details\": \"\"}"),
               "not passed");
}

Test(common_contract, an_event_of_unknown_type_passes_but_a_bad_ending_does_not)
{
    auto_json cJSON *novel = event_new(&sample, 1, "novel", json_object());
    auto_json cJSON *terminal = event_new(&sample, 2, "task.terminal", json_object());
    auto_error struct error err = {0};
    cr_assert_eq(event_check(&sample, novel, &err), 0);
    cr_assert_eq(event_check(&sample, terminal, &err), -1);
    expect_has(err.cause, "status is missing");
}
