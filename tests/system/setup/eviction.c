/* The size cap of the caches. */
#include <stdlib.h>

#include "tests/system/run/fixture.h"

static void enter(void)
{
    fixture_enter();
    sh_ok("skep project setup repo --verify-command 'test -s big.log' "
          "--setup-command 'head -c 2000000 /dev/urandom > big.log'");
    sh_ok("cd repo; for n in 1 2 3; do echo $n > go.mod; git add -A; git commit -qm $n; done");
    setenv("SKEP_CACHE_LIMIT", "5M", 1);
}

TestSuite(eviction, .init = enter, .fini = fixture_leave);

/* Makes a commit the trusted one, and says whether a run on it had to build its layer. */
static const char *builds(const char *commit)
{
    sh_ok("cd repo; git update-ref refs/remotes/origin/main %s", commit);
    struct ended run = run_json("repo --caste verifier --ref %s", commit);
    expect_completed(run);
    return field(run.record, "setup.0.built");
}

Test(eviction, takes_the_longest_unused_layer)
{
    expect_text(builds("main~2"), "true");
    expect_text(builds("main~1"), "true");
    expect_text(builds("main~2"), "false");
    expect_text(builds("main"), "true");
    expect_text(sh_ok("find state/cache -name big.log | wc -l"), "2");
    expect_text(builds("main~2"), "false");
    expect_text(builds("main~1"), "true");
    expect_has(sh_ok("skep gc"), "removed 2 set-up layers");
}

Test(eviction, never_takes_a_layer_in_use)
{
    setenv("SKEP_CACHE_LIMIT", "1M", 1);
    run_start("", "wait(); sh('cp big.log /tmp; cp b.txt a.txt')");
    const char *waiting = sh_ok("echo $ID");
    expect_text(builds("main~1"), "true");
    sh_ok("skep gc; touch gate/open");
    setenv("ID", waiting, 1);
    struct ended run = run_await();
    expect_completed(run);
    expect_field(run, "reverify.confirmed", "true");
    expect_text(builds("main~2"), "true");
    expect_text(sh_ok("find state/cache -name big.log | wc -l"), "1");
}

Test(eviction, refuses_a_limit_that_is_no_size)
{
    expect_refusal("SKEP_CACHE_LIMIT=lots skep run repo --caste verifier", "SKEP_CACHE_LIMIT=512M");
}
