#include <string.h>

#include "runner/record/narrate.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(narrate);

static const char *described(const char *type, const char *payload)
{
    auto_free char *text =
        event_describe(parsed(scratch_text("{\"type\": \"%s\", \"payload\": %s}", type, payload)));
    return scratch_text("%s", text ? text : "(nothing)");
}

Test(narrate, says_what_happened)
{
    expect_text(described("file.changed", "{\"change\": \"created\", \"path\": \"a\"}"),
                "created: a");
    expect_text(described("plan.created", "{\"steps\": [\"x\"]}"), "plan: 1 step");
    expect_text(described("command.result", "{\"exit_code\": 2}"), "exit status 2");
    expect_text(described("new.kind", "{}"), "new.kind");
}

Test(narrate, passes_over_what_says_nothing_new)
{
    expect_text(described("heartbeat", "{}"), "(nothing)");
    expect_text(described("command.result", "{\"exit_code\": 0}"), "(nothing)");
}

Test(narrate, keeps_to_one_short_line_whatever_the_payload_holds)
{
    expect_text(described("command.start", "{\"command\": [1]}"), "$ ");
    expect_lacks(described("command.start", "{\"command\": \"a\\nb\"}"), "\n");
    cr_assert_lt(strlen(described("command.start", scratch_text("{\"command\": \"%0999d\"}", 0))),
                 250);
}
