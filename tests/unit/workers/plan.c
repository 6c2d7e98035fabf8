#include "workers/local/plan.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(edit_plan);

#define STEP "{\"op\": \"delete\", \"path\": \"x\"}"

static const char *fault_in(const char *text)
{
    cleanup(edit_plan_free) struct edit_plan plan = {0};
    auto_error struct error err = {0};
    cr_assert(edit_plan_recognise(text), "%s", text);
    if (edit_plan_parse(text, &plan, &err) == 0 &&
        steps_check(&plan.steps, &(struct budget){.max_iterations = 16, .max_actions = 100},
                    &err) == 0)
        return "none";
    cr_assert(err.usage);
    return scratch_text("%s", err.cause);
}

Test(edit_plan, takes_a_bare_list_a_bom_and_a_fence)
{
    expect_text(fault_in(" [\n" STEP "]"), "none");
    expect_text(fault_in("\uFEFF```json\r\n{\"steps\": [" STEP "]}\r\n```\r\n"), "none");
    expect_text(fault_in("{\"summary\": null, \"steps\": [" STEP "], \"verify\": []}"), "none");
}

Test(edit_plan, names_the_step_and_its_fault)
{
    const char *cases[][2] = {
        {"{\"op\": \"move\"}", "op is \"move\", not one of write, replace, delete, run"},
        {"{\"op\": \"delete\", \"file\": \"x\"}", "unknown key \"file\""},
        {"{\"op\": \"write\", \"path\": \"x\"}", "content is missing"},
        {"{\"op\": \"run\", \"command\": [\"ls\"]}", "command must be a string"},
        {"{\"op\": \"run\", \"command\": \" \"}", "the command is empty"},
        {"{\"op\": \"replace\", \"path\": \"x\", \"old\": \"\", \"new\": \"\"}", "is empty"},
        {"\"rm x\"", "must be an object"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const char *fault = fault_in(scratch_text("[" STEP ", %s]", cases[i][0]));
        expect_has(fault, "step 2");
        expect_has(fault, cases[i][1]);
    }
}

Test(edit_plan, refuses_a_fault_outside_the_steps)
{
    expect_has(fault_in("{\"steps\": [" STEP "], \"verfy\": \"make\"}"), "unknown key \"verfy\"");
    expect_has(fault_in("{\"steps\": [" STEP "], \"verify\": \"\"}"), "verify command is empty");
    expect_has(fault_in(scratch_text("{\"steps\": [" STEP "], \"verify\": \"%0*d\"}", 200000, 0)),
               "128 KiB");
    expect_has(fault_in("[]"), "no steps");
    expect_has(fault_in("// a comment\n[" STEP "]"), "invalid JSON at line 1");
    expect_has(fault_in("{\n\"steps\": [" STEP ",]}"), "line 2");
}
