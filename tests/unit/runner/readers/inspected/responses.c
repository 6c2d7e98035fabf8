#include "runner/readers/inspected/responses.h"

#include "tests/support/shell.h"

SCRATCH_SUITE(phase_reply);

#define GOOD "{\"status\": \"ok\", \"result\": \"```\"}"

static const char *fault_in(const char *reply)
{
    cleanup(skill_reply_free) struct skill_reply verdict = {0};
    responses_judge(reply, parsed("{\"type\": \"string\"}"), &verdict);
    return scratch_text("%s", verdict.fault ? verdict.fault : "");
}

Test(phase_reply, may_be_fenced)
{
    static const char *const replies[] = {
        GOOD,
        " \n" GOOD "\r\n",
        "```json\n" GOOD "\n```",
        "```\r\n" GOOD "\r\n```\r\n",
        "````JSON\n" GOOD "\n````",
        "```json " GOOD "```",
        "Here it is:\n\n```json\n" GOOD "\n```\nAnything else?",
    };
    for (size_t i = 0; i < LENGTH(replies); i++)
        expect_text(fault_in(replies[i]), "");
}

Test(phase_reply, each_fault_has_its_path)
{
    expect_text(fault_in(NULL), "the agent gave no reply");
    expect_has(fault_in(GOOD " and more"), "not JSON");
    expect_has(fault_in("```\n" GOOD "\n```\n```\n" GOOD "\n```"), "more than one code block");
    expect_has(fault_in("[]"), "$ must be an object");
    expect_has(fault_in("{\"status\": 1, \"result\": \"\"}"), "$.status must be a word");
    expect_has(fault_in("{\"status\": \"ok\"}"), "$.result is required");
    expect_has(fault_in("{\"status\": \"ok\", \"result\": null}"), "$.result: null is not of type");
}
