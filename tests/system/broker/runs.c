/* The broker and saved providers in `skep run`. */
#include <stdlib.h>

#include "common/words.h"
#include "tests/system/broker/upstream.h"
#include "tests/system/run/fixture.h"

#define SHELL "SKEP_SHELL_WORKER_CMD='sh -c' skep run --json --worker shell repo "

RUN_SUITE(broker_runs);

static struct ended brokered(const char *options, const char *script)
{
    auto_free char *quoted = words_quote(script);
    struct ran ran = with_upstream(WITH_OPENAI SHELL "--broker openai %s %s", options, quoted);
    return (struct ended){ran, parsed(ran.out)};
}

Test(broker_runs, a_shell_worker_calls_through_it_and_the_key_is_stored_nowhere)
{
    struct ended run =
        brokered("--model small " SCRIPTED,
                 "echo $SKEP_MODEL >a.txt; env; " CALL(
                     "/v1/responses") "'{\"model\": \"small\", \"parts\": [{\"usage\": "
                                      "{\"input_tokens\": 3}}, \"\\n@KEY\"]}'");
    expect_completed(run);
    expect_field(run, "usage.provider_calls", "1");
    expect_field(run, "usage.input_tokens", "3");
    expect_field(run, "provider.model", "small");
    expect_has(sh_ok("cat %s", field(run.record, "patch")), "+small");
    expect_text(requested("0.headers.authorization"), "Bearer " KEY);
    expect_status(sh("grep -r " KEY " state"), 1);
}

Test(broker_runs, the_call_past_the_budget_fails_a_run_that_carries_on)
{
    struct ended run =
        brokered("--budget-max-provider-calls 1",
                 "for i in 1 2; do " CALL("/v1/responses") "{}; done; echo new >a.txt");
    expect_end(run, 3, "provider_budget", "budget of 1 provider call is spent");
    expect_field(run, "changed_files", "[\"a.txt\"]");
    expect_text(requested("1"), "(absent)");
}

Test(broker_runs, verification_has_none)
{
    struct ended run =
        brokered("--verify 'curl -sS 127.0.0.1:61017/v1/responses -d {}'", "echo new >a.txt");
    expect_end(run, 3, "reverify_failed", "exit status 7");
}

Test(broker_runs, a_copy_of_the_key_in_the_patch_is_flagged)
{
    commit_in_repo("echo " KEY " >leaked");
    expect_field(brokered("", "cp leaked a.txt"), "risk_flags", "[\"secret_leak\"]");
}

Test(broker_runs, what_is_missing_is_reported_before_a_run_starts)
{
    expect_refusal(SHELL "--broker openai true", "OPENAI_API_KEY is not set");
    expect_refusal(SHELL "--broker bedrock true", "anthropic, openai, gemini or ollama");
    expect_refusal(SHELL "--model big true", "--broker");
    expect_refusal(SHELL "--planning-protocol react true", "--worker ollama");
    expect_refusal("skep run --worker ollama repo task", "skep provider set");
    expect_refusal("skep run --worker ollama repo task",
                   "--broker anthropic|openai|gemini --model NAME");
    expect_refusal("skep run --caste script --broker ollama repo pass", "calls no model");
    expect_refusal("OPENAI_API_KEY=k OPENAI_BASE_URL=api.test " SHELL "--broker openai true",
                   "OPENAI_BASE_URL");
    sh_ok("skep provider set --kind openai --endpoint http://api.test --api-key-env MY_KEY");
    expect_refusal(SHELL "--broker openai true", "MY_KEY is empty or unset");
    expect_refusal("MY_KEY=k skep run --worker ollama repo task", "--model NAME");
    expect_text(sh_ok("skep status --json"), "[]");
}

Test(broker_runs, only_the_place_of_a_key_is_saved)
{
    sh_ok("MY_KEY=" KEY " skep provider set --kind anthropic --model m --api-key-env MY_KEY");
    sh_ok("skep provider set --kind ollama --endpoint localhost --model first");
    sh_ok("skep provider set --kind ollama --endpoint localhost --model second");
    const cJSON *saved = parsed(sh_ok("skep provider show --json"));
    expect_text(field(saved, "0.model"), "second");
    expect_text(field(saved, "0.endpoint"), "http://localhost:11434");
    expect_text(field(saved, "1.api_key_env"), "MY_KEY");
    expect_text(field(saved, "2"), "(absent)");
    expect_lacks(sh_ok("MY_KEY=" KEY " skep provider show"), KEY);
    expect_text(sh_ok("skep provider show | grep default"),
                "ollama (the default for --worker ollama, a reviewer and a document)");

    struct ran pasted = sh("skep provider set --kind openai --api-key-env " KEY);
    expect_status(pasted, 2);
    expect_lacks(pasted.err, KEY);
    expect_status(sh("grep -r " KEY " state"), 1);
}

Test(broker_runs, the_environments_key_comes_before_a_saved_provider)
{
    sh_ok("skep provider set --kind openai --endpoint http://127.0.0.1:9");
    expect_field(brokered("", "touch new"), "provider.endpoint", "http://127.0.0.1:8080/v1");
    expect_field(run_json("repo --broker openai '[{\"op\": \"delete\", \"path\": \"a.txt\"}]'"),
                 "provider.endpoint", "http://127.0.0.1:9/v1");
}

Test(broker_runs, provider_test_says_when_nothing_answers)
{
    struct ran ran = with_upstream(
        "skep provider set --kind ollama --endpoint 127.0.0.1:9 --model m && skep provider test");
    expect_status(ran, 3);
    expect_has(ran.err, "cannot reach http://127.0.0.1:9");
}

Test(broker_runs, the_planner_works_through_it_and_resumes_without_asking_again)
{
    put("replies", "{\"parts\": [{\"done\": true, \"eval_count\": 9, \"message\": {\"content\": "
                   "\"{\\\"steps\\\": [{\\\"op\\\": \\\"run\\\", \\\"command\\\": \\\"touch "
                   "made\\\"}]}\"}}]}\n");
    struct ran ran = with_upstream(
        "skep provider set --kind ollama --endpoint $PLAIN --model m >/dev/null && "
        "skep run --json --worker ollama --minimal --verify 'test -e made' repo 'Make it'");
    expect_status(ran, 4);
    const cJSON *pending = parsed(ran.out);
    expect_text(field(pending, "usage.output_tokens"), "9");
    expect_text(requested("0.path"), "/api/chat");

    ran = with_upstream("skep review %s --approve --json", field(pending, "task_id"));
    expect_status(ran, 0);
    expect_text(field(parsed(ran.out), "changed_files"), "[\"made\"]");
    expect_text(field(parsed(ran.out), "reverify.confirmed"), "true");
    expect_text(requested(""), "[]");
}

Test(broker_runs, no_variable_carries_the_key_into_the_worker_or_verification)
{
    setenv("HEADER", "Bearer " KEY, 1);
    sh_ok("skep project setup repo --env-allow OPENAI_API_KEY --env-allow HEADER "
          "--verify-command 'test -z \"$OPENAI_API_KEY$HEADER\"'");
    struct ended run = brokered("", "test -z \"$HEADER\" && touch new");
    expect_completed(run);
    expect_has(field(run.record, "notes"), "HEADER is withheld");
}

Test(broker_runs, the_default_provider_sends_a_usual_key_to_the_url_beside_it)
{
    put("replies", "{\"parts\": [{\"choices\": [{\"message\": {\"content\": \"ready\"}}]}]}\n");
    struct ran ran =
        with_upstream("skep provider set --kind openai --endpoint http://127.0.0.1:9 --model m "
                      "--api-key-env OPENAI_API_KEY >/dev/null && "
                      "OPENAI_API_KEY=" KEY " OPENAI_BASE_URL=$PLAIN skep provider test");
    expect_status(ran, 0);
    expect_has(ran.out, "http://127.0.0.1:8080");
}

Test(broker_runs, a_key_stays_with_the_endpoint_that_it_was_saved_for)
{
    sh_ok("skep provider set --kind openai --endpoint http://127.0.0.1:9 --api-key-env "
          "OPENAI_API_KEY");
    setenv("OPENAI_API_KEY", KEY, 1);
    setenv("SKEP_SHELL_WORKER_CMD", "sh -c 'touch new' --", 1);
    expect_field(run_json("repo --worker shell --broker openai task"), "provider.endpoint",
                 "http://127.0.0.1:9/v1");
    setenv("OPENAI_BASE_URL", "http://127.0.0.1:10", 1);
    expect_field(run_json("--continue $ID more"), "provider.endpoint", "http://127.0.0.1:9/v1");
}
