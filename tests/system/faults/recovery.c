/* What the next command does about a killed one, and a disk that really is full. */
#include <stdlib.h>

#include "tests/system/run/fixture.h"

RUN_SUITE(fault_recovery);

#define BRANCH "repo/.git/refs/heads/skep/$ID"

/* Kills an approval at a step after which `condition` holds, close to where the branch appears. The
 * number of that step varies with the commit's id, so the search turns back when it has missed. */
static void kill_approval_once(const char *condition)
{
    run_python("", "change()");
    sh_ok("mkdir kept; cp -a state repo kept\n"
          "strike() { probe fault kill $1 mark -- skep review $ID --approve --actor grace; }\n"
          "step=$(strike 0 2>&1 | sed -n 's/^probe: steps: //p')\n"
          "for try in $(seq $((step * 2))); do\n"
          "  if %s; then exit 0; fi\n"
          "  if test -e " BRANCH "; then step=$((step - 1)); else step=$((step + 1)); fi\n"
          "  rm -rf state repo; cp -a kept/. .; strike $step || test $? = 137\n"
          "done; exit 1",
          condition);
}

Test(fault_recovery, a_branch_that_was_made_is_recorded_even_if_it_has_moved_on)
{
    kill_approval_once("test -e " BRANCH " -a -e " BRANCH ".lock");
    const char *commit = sh_ok("rm " BRANCH ".lock; cat " BRANCH);
    sh_ok("git -C repo checkout -q skep/$ID && git -C repo commit -q --allow-empty -m later");
    expect_has(sh("skep review $ID --deny").err, "has already landed");
    const cJSON *record = parsed(sh_ok("skep review $ID --json"));
    expect_text(field(record, "approval.commit"), commit);
    expect_text(field(record, "approval.actor"), "grace");
}

Test(fault_recovery, a_lock_that_is_not_ours_is_left)
{
    kill_approval_once("test ! -e " BRANCH " -a -e " BRANCH ".lock");
    sh_ok("git -C repo rev-parse HEAD > " BRANCH ".lock");
    expect_has(sh("skep review $ID --approve").err, "cannot create the branch");
    sh_ok("skep status && rm " BRANCH ".lock && skep review $ID --approve");
}

Test(fault_recovery, evidence_outlives_a_database_that_was_moved_aside)
{
    run_start("", "wait()");
    sh_ok("kill -KILL $(cat pid)");
    wait_until("test -e status");
    sh_ok("rm state/skep.db*; skep status; test -e state/runs/$ID/task.json");
    expect_has(sh_ok("skep gc"), "0 abandoned");
}

#define ON_SMALL_DISK "export SKEP_HOME=$SCRATCH/disk/state; probe small-disk -- sh -ec "

Test(fault_recovery, gc_makes_room_on_a_disk_with_none)
{
    sh_ok("head -c 300000 /dev/urandom > repo/large");
    commit_in_repo("mkdir ../disk");
    run_python("", "change()");
    setenv("DISK_SIZE", "2m", 1);
    struct ran ran = sh(ON_SMALL_DISK "'cp -a state disk; rm -f disk/state/skep.db-shm\n"
                                      "cat /dev/zero > disk/filler || true; ! skep status || exit\n"
                                      "skep gc; skep review $ID --check'");
    expect_status(ran, 0);
    expect_has(ran.err, "skep gc empties the caches");
    expect_has(ran.out, "removed 1 snapshot");
}

/* Here the job and the sandbox meet the full disk too. */
Test(fault_recovery, a_run_fails_cleanly_with_any_amount_of_room)
{
    put("try", "skep status > /dev/null; cat /dev/zero > disk/filler 2> /dev/null || true\n"
               "truncate -s -$(($1 * 4096)) disk/filler\n"
               "run() { skep run repo --json --quiet --worker shell 'echo changed > a.txt' "
               "        --verify 'grep changed a.txt && grep delta dir/d.txt'; }\n"
               "run > first 2>&1 && echo completed || echo failed; rm disk/filler\n"
               "skep status --json > runs; run > second\n"
               "test -z \"$(ls disk/state/work)\"\n"
               "test $(ls disk/state/runs | wc -l) = $(skep status --json | grep -c task_id)\n");
    setenv("DISK_SIZE", "2m", 1);
    setenv("SKEP_SHELL_WORKER_CMD", "sh -c", 1);
    sh_ok("mkdir disk");
    int pages = 0;
    for (bool completed = false; !completed; pages += 5) {
        cr_assert_lt(pages, 300);
        completed = text_is(sh_ok(ON_SMALL_DISK "'. ./try' sh %d", pages), "completed");
        const cJSON *second = parsed(sh_ok("cat second"));
        expect_text(field(second, "changed_files"), "[\"a.txt\"]");
        json_each (run, parsed(sh_ok("cat runs"))) {
            expect_lacks("created dispatched running", field(run, "state"));
            cr_assert_eq(text_is(field(run, "state"), "completed"), completed);
            if (completed)
                expect_text(field(run, "tree"), field(second, "tree"));
        }
    }
    cr_assert_gt(pages, 10, "the disk was never too small");
}
