#include "tests/system/setup/project.h"

void project_enter(void)
{
    scene_enter();
    put("repo/package.json", json("{'dependencies': {'left-pad': '1.0.0'}}\n"));
    put("repo/install.sh", "set -e\n"
                           "mkdir -p deps/lib\n"
                           "curl -fsS http://site.test/ > deps/lib/page\n"
                           "cp package.json deps/installed\n"
                           "echo \"${TOKEN:+with a token}\" > deps/token\n"
                           "echo cached > ~/.cache\n"
                           ". ./hook.sh\n");
    commit_in_repo("echo deps/ >> .gitignore; : > hook.sh");
    sh_ok("skep project setup repo --setup-command 'sh install.sh' --setup-network site.test "
          "--verify-command 'cmp package.json deps/installed && grep -q cached ~/.cache'");
}

const char *fetches(void)
{
    return sh_ok("wc -l < served");
}

struct ended run_script(const char *options, const char *commands)
{
    put("script", scratch_text("#!/bin/sh\nset -ex\n%s\n", commands));
    return run_json("repo - --caste script %s < script", options);
}

void open_pull_request(const char *commands)
{
    commit_in_repo(scratch_text("git checkout -q -B pull main; %s", commands));
}
