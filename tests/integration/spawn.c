/* `skep agent spawn` with the makers' own programs, found on PATH as a user's would be. */
#include <stdlib.h>

#include "tests/system/agents/model.h"
#include "tests/system/spawn/spawn.h"

static void enter(void)
{
    model_enter();
    path_prepend(scratch_text("%s/integration/node", getenv("BUILD")));
    path_prepend(scratch_text("%s/integration/agents/node_modules/.bin", getenv("BUILD")));
    model_script("{'run': 'skep heartbeat editing 50 && env > made.txt'}, {'say': 'Made it.'}");
}

TestSuite(real_spawn, .init = enter, .fini = fixture_leave);

static struct ended spawn_through_the_broker(const char *options)
{
    struct ended run = spawn_with(options);
    expect_completed(run);
    expect_field(run, "summary", "Made it.");
    expect_has(api_calls(), "You are the software_engineer for task T.");
    expect_has(field(parsed(sh_ok("head -n 1 calls")), "key"), DUMMY_KEY);
    expect_status(sh("grep -r " DUMMY_KEY " \"$SKEP_HOME\""), 1);
    struct ended record = spawn_record();
    expect_field(record, "progress.step", "editing");
    expect_field(record, "denials", "[]");
    expect_field(record, "risk_flags", "[]");
    return record;
}

Test(real_spawn, claude_as_a_subprocess)
{
    setenv("FULCRUM_AGENT_SUBPROCESS_CMD", "claude --dangerously-skip-permissions", 1);
    expect_field(spawn_through_the_broker("--adapter subprocess"), "patch", "null");
    expect_field(spawn_through_the_broker("--adapter subprocess --repo repo --model m-1"),
                 "changed_files", "[\"made.txt\"]");
    expect_text(field(parsed(sh_ok("tail -n 1 calls")), "body.model"), "m-1");
}

Test(real_spawn, claude_through_its_adapter)
{
    expect_field(spawn_through_the_broker("--adapter claude-code --repo repo"), "changed_files",
                 "[\"made.txt\"]");
}

Test(real_spawn, codex_as_a_registered_adapter)
{
    sh_ok("skep agent register codex --cmd "
          "'codex exec --dangerously-bypass-approvals-and-sandbox -'");
    expect_field(spawn_through_the_broker("--adapter codex --repo repo --model m-1"),
                 "changed_files", "[\"made.txt\"]");
    expect_text(field(parsed(sh_ok("tail -n 1 calls")), "body.model"), "m-1");
}
