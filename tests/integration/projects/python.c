/* A Python package, installed editable in a virtual environment, and tested with pytest. */
#include "tests/integration/projects/project.h"

#define PYTEST ".venv/bin/python -m pytest -q"
#define SOURCE_FILE "src/primes/__init__.py"

static void enter(void)
{
    project_copy("tests/integration/projects/python", ".");
    sh_ok("skep project setup repo --verify-command '" PYTEST "'");
}

TestSuite(real_python, .init = enter, .fini = fixture_leave);

static void fail_then_fix(void)
{
    struct ended run = run_json("repo --caste verifier");
    expect_status(run.ran, 3);
    expect_has(run.ran.err, "4 failed, 1 passed");

    run = project_work("repo", "sed -i 's/isqrt(number)/& + 1/' " SOURCE_FILE "; " PYTEST);
    project_land(run, "[\"" SOURCE_FILE "\"]", "");
    expect_has(run.ran.err, "5 passed");
}

Test(real_python, uses_the_environment_that_the_set_up_made)
{
    sh_ok("skep project setup repo --setup-command ./install.sh");
    fail_then_fix();
    expect_text(sh_ok("git -C repo status --porcelain --ignored"), "");
}

/* That environment names the checkout's source, which still has the fault. */
Test(real_python, uses_the_checkouts_environment_on_the_jobs_source)
{
    const char *listing = "find repo/.venv -printf '%p %T@\\n' | sort | cksum";
    sh_ok("cd repo && probe offline -- ./install.sh && skep project setup . --carry .venv");
    const char *before = sh_ok("%s", listing);
    fail_then_fix();
    expect_text(sh_ok("%s", listing), before);
}
