#include "tests/system/spawn/spawn.h"

#include <stdlib.h>

void agent_is(const char *commands)
{
    put("tools/agent", scratch_text("#!/bin/sh\n%s\n", commands));
    setenv("FULCRUM_AGENT_SUBPROCESS_CMD", "tools/agent", 1);
    setenv("FULCRUM_AGENT_ADAPTER", "subprocess", 1);
}

struct ended spawn_with(const char *options)
{
    struct ran ran = sh(SPAWN " %s", options);
    cr_assert_eq(*ran.out, '{', "no result, and status %d: %s\n%s", ran.status, options, ran.err);
    const cJSON *result = parsed(ran.out);
    setenv("ID", field(result, "run_id"), 1);
    return (struct ended){ran, result};
}

struct ended spawn_script(const char *options, const char *commands)
{
    agent_is(commands);
    return spawn_with(options);
}

struct ended spawn_record(void)
{
    return ended_as(sh("skep review $ID --json"));
}
