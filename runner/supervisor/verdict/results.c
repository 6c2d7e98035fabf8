#include "runner/supervisor/verdict/results.h"

static const char *const status_names[] = {
    [TEST_PASSED] = "passed", [TEST_SKIPPED] = "skipped", [TEST_FAILED] = "failed", NULL};

cJSON *result_to_json(const struct check_result *result, bool with_output)
{
    cJSON *json = json_object();
    json_set_text(json, "outcome", outcome_names[result->outcome]);
    json_set_integer(json, "wall_ms", result->wall_ms);
    json_set_integer(json, "cpu_ms", result->cpu_ms);
    json_set_flag(json, "abandoned", result->tests.abandoned);
    cJSON *list = json_set(json, "tests", json_list());
    array_each (test, &result->tests) {
        cJSON *item = json_append(list, json_object());
        json_set_text(item, "name", test->name);
        json_set_text(item, "status", status_names[test->status]);
        json_set_text(item, "file", test->file);
        if (test->raised_in)
            json_set_text(item, "raised_in", test->raised_in);
        json_set_text(item, "output", with_output ? test->output : NULL);
    }
    return json;
}

bool result_from_json(const cJSON *json, struct check_result *result)
{
    auto_tests struct tests tests = {0};
    int outcome = text_index(json_text(json, "outcome", NULL), outcome_names);
    json_each (item, json_get(json, "tests")) {
        int status = text_index(json_text(item, "status", NULL), status_names);
        if (status < 0)
            return false;
        struct test *test = tests_add(&tests, json_text(item, "name", ""), status,
                                      json_text(item, "file", NULL), NULL);
        test->raised_in = json_copy_text(item, "raised_in");
    }
    if (outcome < 0)
        return false;
    tests_settle(&tests);
    tests.abandoned = json_flag(json, "abandoned");
    *result =
        (struct check_result){outcome, .tests = tests, .wall_ms = json_integer(json, "wall_ms", 0),
                              .cpu_ms = json_integer(json, "cpu_ms", 0)};
    tests = (struct tests){0};
    return true;
}
