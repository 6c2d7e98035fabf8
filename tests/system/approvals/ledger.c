/* The ledger, and the store that gained it. */
#include <stdlib.h>

#include "tests/system/approvals/scene.h"

APPROVALS_SUITE(approvals_ledger);

Test(approvals_ledger, says_who_decided_what_and_how_it_ended_even_after_gc)
{
    const char *id = field(run_python("", NEED("site.test") "change()").record, "task_id");
    decide("--allow-command --actor grace");
    const char *resumed = field(decide("--approve --actor alan").record, "task_id");
    run_python("", "ask(['make'])");
    decide("--deny");
    expect_text(sh_ok("skep gc --older-than 0 >&2; ls state/runs"), "");

    const cJSON *ledger = parsed(sh_ok("skep ledger --json"));
    const char *const expected[][2] = {
        {"0.event", "granted"},
        {"0.actor", "grace"},
        {"0.task_id", id},
        {"0.repo", sh_ok("echo $SCRATCH/repo")},
        {"0.network.0", "site.test"},
        {"0.remembered", "true"},
        {"0.resumed_as", resumed},
        {"0.outcome", "completed"},
        {"1.event", "approved"},
        {"1.actor", "alan"},
        {"1.outcome", "landed"},
        {"1.commit", sh_ok("git -C repo rev-parse skep/%s", resumed)},
        {"2.event", "denied"},
        {"2.shell_commands.0.0", "make"},
        {"2.actor", sh_ok("id -un 2>/dev/null | grep -v '^[0-9]' || echo uid $(id -u)")},
        {"3", "(absent)"},
    };
    for (size_t i = 0; i < LENGTH(expected); i++)
        expect_text(field(ledger, expected[i][0]), expected[i][1]);
    const char *shown = sh_ok("skep ledger");
    expect_has(shown, "grace granted run ");
    expect_has(shown, ", to be remembered\n    network site.test\n    resumed as ");
    expect_has(shown, "    landed on skep/");
}

Test(approvals_ledger, has_the_outcome_of_a_resumed_run_that_fails)
{
    run_python("", "resumed or ask(['make']); finish('failed')");
    expect_status(decide("--approve").ran, 3);
    expect_text(listed("ledger", "0.outcome"), "failed");
}

Test(approvals_ledger, lists_one_repository_and_a_repeated_decision_once)
{
    run_python("", "change()");
    sh_ok("skep review $ID --approve && skep review $ID --approve && git clone -q repo twin");
    expect_text(listed("ledger repo", "0.event"), "approved");
    expect_text(listed("ledger repo", "1"), "(absent)");
    expect_text(sh_ok("skep ledger twin --json"), "[]");
}

Test(approvals_ledger, the_database_refuses_to_change_an_entry)
{
    run_python("", "change()");
    decide("--deny");
    expect_has(query("DELETE FROM ledger").err, "append-only");
    expect_has(query("UPDATE ledger SET entry = '{}'").err, "append-only");
    expect_has(query("REPLACE INTO ledger VALUES (1, '', '{}')").err, "append-only");
    expect_text(listed("ledger", "0.event"), "denied");
}
