/* Spawning again with the same --run-id. Each start of the agent gives another summary. */
#include <stdlib.h>

#include "tests/system/spawn/spawn.h"

RUN_SUITE(spawn_retry);

#define UNIQUE "cat /proc/sys/kernel/random/uuid"
#define WAITS "skep heartbeat waiting; until test -e $GATE/open; do sleep 0.02; done; " UNIQUE

static size_t count_runs(void)
{
    return json_count(parsed(sh_ok("skep status --json")));
}

/* NAME.pid, NAME.err and NAME.out appear at once, and NAME.status at its end. */
static void spawn_behind(const char *name, const char *awaited)
{
    setenv("NAME", name, 1);
    sh_ok("{ " SPAWN " --run-id r " GATE " > $NAME.out 2> $NAME.err & echo $! > $NAME.pid\n"
          "  " RECORD_STATUS("wait $!", "$NAME.status") "; } > /dev/null 2>&1 &");
    wait_until(scratch_text("test -s $NAME.pid && grep -qs '%s' $NAME.err || test -e $NAME.status",
                            awaited));
}

static struct ended result_of(const char *name)
{
    wait_until(scratch_text("test -e %s.status", name));
    struct ran ran = sh("cat %s.out; cat %s.err >&2; exit $(cat %s.status)", name, name, name);
    return (struct ended){ran, parsed(ran.out)};
}

Test(spawn_retry, a_run_that_has_ended_gives_its_result_again)
{
    struct ended first = spawn_script("--run-id r", UNIQUE);
    expect_completed(first);
    struct ended again = spawn_with("--run-id r --adapter since-removed");
    expect_completed(again);
    expect_text(again.ran.out, first.ran.out);
    expect_has(again.ran.err, "has already ended");

    struct ended unnamed = spawn_with("");
    cr_assert_str_neq(field(unnamed.record, "summary"), field(first.record, "summary"));
    expect_text(spawn_with("--run-id $ID").ran.out, unnamed.ran.out);

    expect_blocked(spawn_script("--run-id b", "echo no spec >&2; exit 1"), "no spec");
    expect_blocked(spawn_script("--run-id b", "true"), "no spec");
    cr_assert_eq(count_runs(), 3);
}

Test(spawn_retry, a_run_that_is_going_is_waited_for)
{
    agent_is(WAITS);
    spawn_behind("first", "waiting");
    spawn_behind("second", "still going");
    put("gate/open", "");
    struct ended first = result_of("first"), second = result_of("second");
    expect_completed(second);
    expect_has(second.ran.err, "still going");
    expect_text(second.ran.out, first.ran.out);
    cr_assert_eq(count_runs(), 1);
}

Test(spawn_retry, of_several_at_once_only_one_runs_the_agent)
{
    agent_is(UNIQUE);
    sh_ok(ALL_AT_ONCE(6, SPAWN " --run-id r > out$n"));
    expect_text(sh_ok("cat out? | grep -c completed"), "6");
    expect_text(sh_ok("grep -h summary out? | sort -u | wc -l"), "1");
    expect_text(sh_ok("ls \"$SKEP_HOME\"/runs | wc -l"), "1");
}

Test(spawn_retry, a_run_whose_supervisor_was_killed_is_blocked_and_not_repeated)
{
    agent_is(WAITS);
    spawn_behind("first", "waiting");
    spawn_behind("second", "still going");
    sh_ok("kill -9 $(cat first.pid)");
    expect_blocked(result_of("second"), "skep was killed");
    expect_blocked(spawn_script("--run-id r", "true"), "skep was killed");
    cr_assert_eq(count_runs(), 1);
}

Test(spawn_retry, other_work_never_gets_the_result)
{
    expect_completed(spawn_script("--run-id r", UNIQUE));
    expect_refusal(
        "skep agent spawn --run-id r --caller-role chief_of_staff --target-role qa " LABELS,
        "the id r, and it has another --target-role");
    struct ran denied =
        sh("skep agent policy deny chief_of_staff > /dev/null; " SPAWN " --run-id r");
    expect_status(denied, 5);
    expect_text(denied.out, "");
}

Test(spawn_retry, an_id_stays_taken_once_its_run_is_removed)
{
    expect_completed(spawn_script("--run-id r", UNIQUE));
    sh_ok("skep gc --older-than 0");
    expect_no_runs();
    expect_refusal(SPAWN " --run-id r", "has been removed");
    expect_no_runs();
}

Test(spawn_retry, a_spawn_that_was_refused_leaves_its_id_free)
{
    agent_is(UNIQUE);
    expect_refusal(SPAWN " --run-id r --repo absent", "no repository");
    expect_completed(spawn_with("--run-id r"));
}
