#include "tests/system/verdict/suite.h"

#include <stdlib.h>

void suite_add(void)
{
    put("repo/lib.sh", "add() { echo $(($1 + $2)); }\n"
                       "double() { echo $(($1 * 3)); }\n");
    put("repo/tests/test_add.sh", "test $(add 1 2) = 3\n");
    put("repo/tests/test_double.sh", "echo \"double gives $(double 2)\"; test $(double 2) = 4\n");
    put("repo/tests/run.sh",
        "failed=0 count=0\n"
        "for file in tests/test_*.sh; do\n"
        "  count=$((count + 1)) name=${file#tests/test_}\n"
        "  said=$(. ./lib.sh; . ./$file)\n"
        "  case $? in\n"
        "    0) echo \"ok $count - ${name%.sh}\" ;;\n"
        "    77) echo \"ok $count - ${name%.sh} # SKIP\" ;;\n"
        "    *) printf 'not ok %s - %s\\n# %s\\n' $count ${name%.sh} \"$said\"; failed=1 ;;\n"
        "  esac\n"
        "done > tap.log\n"
        "echo 1..$count >> tap.log; cat tap.log; exit $failed\n");
    commit_in_repo("true");
    sh_ok("skep project setup repo --verify-command 'sh tests/run.sh' --test-report tap.log");
}

void suite_enter(void)
{
    fixture_enter();
    suite_add();
}

struct ended attempt(const char *options, const char *commands)
{
    setenv("SKEP_SHELL_WORKER_CMD", "sh -ec", 1);
    put("steps", commands);
    return run_json("repo - --worker shell %s < steps", options);
}
