/* The worker contract: what a worker is given, and what is made of its events and result. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_contract);

Test(run_contract, writes_a_complete_task)
{
    const char *steps = "assert task['workspace'] == os.getcwd(); change()";
    struct ended run = run_python("--verify true --env-allow GATE", steps);
    expect_completed(run);
    const cJSON *task = parsed(evidence("task.json"));
    expect_text(field(task, "contract_version"), "0.3.5");
    expect_text(field(task, "task_id"), field(run.record, "task_id"));
    expect_text(field(task, "worker_kind"), "coding");
    expect_text(field(task, "instructions"), steps);
    expect_text(field(task, "verify_command"), "true");
    expect_text(field(task, "permissions.read"), "[\"workspace\"]");
    expect_text(field(task, "permissions.write"), "[\"workspace\"]");
    expect_text(field(task, "permissions.env_allowlist"), "[\"GATE\"]");
    expect_text(field(task, "budget"), "{\"wall_clock_seconds\":900,\"max_iterations\":16,"
                                       "\"max_actions\":100,\"max_provider_calls\":64}");
    expect_text(sh_ok("printf '%%s\\n' %s %s | sort -u |"
                      "grep -Ecx '[0-9a-f]{8}-[0-9a-f]{4}-7[0-9a-f]{3}-[89ab][0-9a-f]{3}-.{12}'",
                      field(task, "task_id"), field(task, "trace_id")),
                "2");
}

Test(run_contract, passes_on_the_budget_and_writes_no_null)
{
    run_python("--budget-wall-clock 60 --budget-max-iterations 2 --budget-max-actions 3 "
               "--budget-max-provider-calls 0",
               "pass");
    expect_text(field(parsed(evidence("task.json")), "budget"),
                "{\"wall_clock_seconds\":60,\"max_iterations\":2,\"max_actions\":3,"
                "\"max_provider_calls\":0}");
    expect_lacks(evidence("task.json"), "null");
}

Test(run_contract, splits_the_command_without_a_shell)
{
    run_json("repo 'print(*sys.argv[1:5], sys.argv[6], len(sys.argv), sep=\"|\")' "
             "--worker-cmd \"tools/worker.py 'two words' \\$HOME\"");
    expect_text(evidence("output.log"), "two words|$HOME|--headless|--task-file|--out|8");
}

Test(run_contract, gives_no_input_and_only_the_allowed_variables)
{
    sh_ok("echo typed | WANTED=yes UNWANTED=no SKEP_WORKER_CMD=tools/worker.py skep run repo "
          "--env-allow WANTED 'sh(\"env; test /dev/stdin -ef /dev/null\"); change()'");
    const char *output = sh_ok("cat state/runs/*/output.log");
    expect_has(output, "WANTED=yes");
    expect_has(output, "HOME=/skep/home");
    expect_lacks(output, "UNWANTED");
    expect_lacks(output, "SKEP_HOME");
}

Test(run_contract, says_when_an_allowed_variable_is_not_set)
{
    setenv("SPELT", "", 1);
    const char *notes =
        field(run_python("--env-allow SPELT --env-allow MISSPELT", "change()").record, "notes");
    expect_has(notes, "MISSPELT is not set, so the job lacks it");
    expect_lacks(notes, "\"SPELT");
}

Test(run_contract, the_record_has_the_documented_fields)
{
    struct ended run = run_python(
        "--verify true", "change(); write('.artifacts/note', 'n'); artifact('.artifacts/note')\n"
                         "result['usage'] = {'provider_calls': 2, 'cost_usd': 0.5}");
    expect_completed(run);
    expect_field(run, "caste", "coding");
    expect_field(run, "state", "completed");
    expect_field(run, "summary", "all done");
    expect_field(run, "base", sh_ok("git -C repo rev-parse HEAD"));
    expect_field(run, "tree", sh_ok("cd repo && git apply --cached $PATCH && git write-tree"));
    expect_field(run, "changed_files", "[\"a.txt\"]");
    expect_field(run, "evidence", sh_ok("echo $SKEP_HOME/runs/$ID"));
    expect_field(run, "artifacts.0.kind", "file");
    expect_field(run, "artifacts.0.sha256", sh_ok("printf n | sha256sum | cut -c-64"));
    expect_text(sh_ok("cat %s", field(run.record, "artifacts.0.path")), "n");
    expect_field(run, "verification.outcome", "passed");
    expect_field(run, "reverify.outcome", "passed");
    expect_field(run, "reverify.pinned", "true");
    expect_field(run, "reverify.confirmed", "true");
    expect_field(run, "denials", "[]");
    expect_field(run, "risk_flags", "[]");
    expect_field(run, "usage.provider_calls", "2");
    expect_field(run, "usage.cost_usd", "0.5");
    expect_field(run, "branch", "null");
    expect_text(sh("skep review $ID --json").out, run.ran.out);
}

Test(run_contract, shows_events_and_output_while_the_worker_runs)
{
    run_start("", "print('so far'); wait(); change()");
    wait_until("grep -q 'so far' progress");
    expect_text(field(parsed(sh_ok("skep review $ID --json")), "state"), "running");
    put("gate/open", "");
    expect_completed(run_await());
}

static const char *event_types(void)
{
    return sh_ok("skep logs $ID --json | sed 's/.*\"type\":\"\\([^\"]*\\)\".*/\\1/' | xargs");
}

Test(run_contract, drops_repeated_events_and_orders_the_rest)
{
    expect_completed(run_python("", "one, two = line('one'), line('two')\n"
                                    "append(two + one + two); change()"));
    expect_text(event_types(), "task.start one two task.terminal");
}

Test(run_contract, skips_a_cut_off_last_line)
{
    expect_completed(run_python("", "change(); terminal(); append(line('late')[:40])\n"
                                    "write_result(); sys.exit()"));
    expect_text(event_types(), "task.start task.terminal");
}

Test(run_contract, follows_a_log_that_is_replaced)
{
    run_start("", "wait(); sh(f'cp {log} .events/new && mv .events/new {log}'); change()");
    put("gate/open", "");
    expect_completed(run_await());
    expect_text(event_types(), "task.start command.start task.terminal");
}

Test(run_contract, accepts_unknown_fields_and_types_and_nulls)
{
    expect_completed(run_python("", "emit('from.the.future', {'x': None}, novel=[1])\n"
                                    "emit('verify.result', {'commands': None})\n"
                                    "result.update(usage=None, risk_flags=None, novel={})\n"
                                    "change()"));
    expect_has(evidence("events.ndjson"), "\"novel\":[1]");
    expect_has(event_types(), "from.the.future");
}

Test(run_contract, accepts_every_version_in_the_range)
{
    expect_completed(run_python("", "header['contract_version'] = '0.1.0'; change()"));
    expect_completed(run_python("", "header['contract_version'] = '0.3.99'; change()"));
}

Test(run_contract, rejects_other_versions_and_names_both)
{
    struct ended run = run_python("", "header['contract_version'] = '0.4.0'");
    expect_end(run, 5, "version_skew", "0.4.0");
    expect_has(field(run.record, "summary"), "0.3.5");
    expect_end(run_python("", "result['contract_version'] = '1.0'"), 5, "version_skew", "1.0");
}

Test(run_contract, validates_the_result)
{
    static const char *const faults[][2] = {
        {"result['verification']['outcome'] = 'failed'", "not passed"},
        {"result['verification']['outcome'] = 'fine'", "outcome"},
        {"del result['changed_files']", "changed_files"},
        {"result['summary'] = None", "summary"},
        {"result['status'] = 'superseded'", "status"},
        {"result['commands'] = [{'command': 'x', 'purpose': 'y'}]", "exit_code"},
        {"result['artifacts'] = []", "event_log"},
        {"artifact('a.txt', 'trophy')", "kind"},
        {"terminal(); sys.exit()", "result.json"},
    };
    for (size_t i = 0; i < LENGTH(faults); i++)
        expect_end(run_python("", faults[i][0]), 3, "invalid_result", faults[i][1]);
}

Test(run_contract, keeps_the_workers_patch_as_evidence_only)
{
    struct ended run = run_python("", "change(); write('.artifacts/p', 'a lie')\n"
                                      "artifact('.artifacts/p', 'patch')");
    expect_completed(run);
    expect_text(evidence("artifacts/p"), "a lie");
    expect_has(sh_ok("cat $PATCH"), "+changed");
}
