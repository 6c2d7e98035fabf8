#include "tests/system/phase/scene.h"

#include <stdlib.h>

EMBED(s3_script, "tests/system/phase/s3.py");

void scene_publish(void)
{
    commit_in_repo("true");
    setenv("START", sh_ok("git -C repo push -q ../remote.git main && git -C repo rev-parse @"), 1);
}

void scene_set(void)
{
    model_keep_running();
    put(SKILL "SKILL.md", "# Check\n\nLook it over.\n");
    put(SKILL "contract.yaml", "tools: [Read, Write, Bash]\n"
                               "decision_making:\n  sources: [rules.md, a.txt, $input]\n" OUTPUTS);
    put("repo/.farmerspec/rules.md", "Be brief.\n");
    put("input", "The input.\n");
    sh_ok("git init -q --bare remote.git");
    setenv("REMOTE", scratch_text("file://%s/remote.git", getenv("SCRATCH")), 1);
    scene_publish();
    model_script(WRITES_A_FILE);
}

void phase_enter(void)
{
    model_enter_with_standins();
    scene_set();
}

void s3_configure(void)
{
    setenv("AWS_ACCESS_KEY_ID", "dummy-id", 1);
    setenv("AWS_SECRET_ACCESS_KEY", "dummy-secret-0123456789", 1);
    setenv("AWS_ENDPOINT_URL", scratch_text("http://127.0.0.1:%d", S3_PORT), 1);
}

void s3_start(void)
{
    s3_configure();
    put("tools/s3.py", s3_script);
    server_start("s3", "tools/s3.py");
    server_await("s3", S3_PORT);
}

const char *phase_command(const char *options)
{
    return scratch_text("skep phase run check --repo \"${REPO:-$REMOTE}\" --start-sha $START "
                        "--branch \"${BRANCH:-work}\" --input input --run-id \"${NAME:-one}\" %s",
                        options);
}

struct ended phase(const char *options)
{
    return ended_as(sh("%s", phase_command(options)));
}

const char *pushed(void)
{
    return sh_ok("git -C remote.git rev-parse -q --verify refs/heads/work || true");
}
