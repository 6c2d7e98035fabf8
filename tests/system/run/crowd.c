/* Many runs at once, on one repository and a state directory that does not exist yet. */
#include <stdlib.h>

#include "tests/system/run/fixture.h"

RUN_SUITE(run_crowd);

#define RUNS 100

/* No job ends before all have started: each waits for a lock that the test holds until then. */
Test(run_crowd, a_hundred_runs_on_a_cold_cache_each_give_their_own_output)
{
    setenv("SKEP_SHELL_WORKER_CMD", "sh -c", 1);
    sh_ok("mkdir out; exec 9< gate/lock; flock 9\n"
          "for n in $(seq %d); do\n"
          "  skep run repo --json --worker shell " GATE
          " --verify \"grep -x $n own-* && ls dir/d.txt\" "
          "    \"echo I am $n.; flock -s $GATE/lock true; echo $n > own-$n\" "
          "    > out/$n.json 2> out/$n.log 9<&- & jobs=\"$jobs $!\"\n"
          "done\n"
          "until test $(grep -l '| I am' out/*.log | wc -l) = %d || grep -q . out/*.json ||\n"
          "  grep '^skep: cannot' out/*.log >&2; do sleep 0.2; done\n"
          "skep status --json --limit %d > during; flock -u 9\n"
          "for job in $jobs; do wait $job || failed=1; done\n"
          "test -z \"$failed\" || { grep -h '\"summary' out/*.json | sort | uniq -c >&2; exit 1; }",
          RUNS, RUNS, RUNS);
    expect_text(sh_ok("grep -c '\"state\": \"running' during"), scratch_text("%d", RUNS));
    for (int n = 1; n <= RUNS; n++) {
        struct ended run = ended_as(sh("cat out/%d.json", n));
        expect_field(run, "changed_files", scratch_text("[\"own-%d\"]", n));
        expect_field(run, "reverify.confirmed", "true");
        expect_text(
            sh_ok("cd $EVIDENCE; skep review $ID --check > /dev/null && "
                  "grep -hE '^(I am|[+]?[0-9]+$)' output.log change.patch verify.log | xargs"),
            scratch_text("I am %d. +%d %d", n, n, n));
    }
    expect_text(sh_ok("ls state/cache/snapshots | wc -l; ls state/work"), "1");
}
