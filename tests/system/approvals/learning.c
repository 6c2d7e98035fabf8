/* Templates that approvals teach, and how a later run is offered them. */
#include "tests/system/approvals/scene.h"

APPROVALS_SUITE(approvals_learning);

#define TASK "# Refresh the price list from the supplier\n" NEED("site.test") "change()"
#define SIMILAR "# Refresh price lists from that supplier again\n" NEED("site.test") "change()"
#define HINT "to use its grants: --template "

static const char *learn(void)
{
    run_python("", TASK);
    struct ended run = decide("--allow-command");
    expect_completed(run);
    return field(run.record, "learned_template");
}

static void add_match(const char *name, const char *options)
{
    put("steps", TASK);
    sh_ok("skep template add %s --repo repo --instructions \"$(cat steps)\" %s", name, options);
}

static struct ran answer(const char *keys)
{
    put("steps", SIMILAR);
    return on_terminal("skep run repo \"$(cat steps)\" " WORKER, keys);
}

Test(approvals_learning, a_remembered_approval_is_hinted_at_and_applies_when_named)
{
    const char *name = learn();
    expect_text(listed("template list", "0.name"), name);
    expect_text(listed("template list", "0.learned"), "true");
    struct ended run = run_python("", SIMILAR);
    expect_pending(run, "network_denied", "['site.test']", "[]");
    expect_has(run.ran.err, scratch_text(HINT "%s\n", name));
    run = run_python(scratch_text("--template %s", name), SIMILAR);
    expect_completed(run);
    expect_field(run, "template", name);
}

Test(approvals_learning, nothing_is_learned_from_approving_once_or_from_a_failure)
{
    run_python("", TASK);
    expect_completed(decide("--approve"));
    run_python("--verify false", TASK);
    expect_failed(decide("--allow-command"), "reverify_failed");
    expect_text(sh_ok("skep template list --json"), "[]");
}

Test(approvals_learning, of_a_chain_only_the_remembered_approvals_are_learned)
{
    run_python("", NEED("other.test") TASK);
    decide("--approve");
    expect_completed(decide("--allow-command"));
    expect_text(listed("template list", "0.network"), json("['site.test']"));
}

Test(approvals_learning, a_similar_task_updates_the_template_and_another_makes_its_own)
{
    learn();
    run_python("", SIMILAR "\n" NEED("other.test"));
    decide("--allow-command");
    expect_completed(decide("--allow-command"));
    expect_text(listed("template list", "0.network"), json("['site.test','other.test']"));
    expect_text(listed("template list", "1"), "(absent)");
    run_python("", "resumed or ask(['make']); change()");
    decide("--allow-command");
    expect_text(listed("template list", "1.learned"), "true");
}

Test(approvals_learning, a_learned_command_is_allowed_exactly_and_the_limit_stays)
{
    put("plan", json("[{'op': 'run', 'command': 'touch one'}]"));
    run_json("repo - --minimal < plan");
    const char *name = field(decide("--allow-command").record, "learned_template");
    expect_completed(run_json("repo --template %s", name));
    put("plan", json("[{'op': 'run', 'command': 'touch one two'}]"));
    expect_pending(run_json("repo - --template %s < plan", name), "worker_asked", "[]",
                   "[['touch','one','two']]");
}

Test(approvals_learning, one_key_takes_the_offer_or_leaves_it)
{
    add_match("prices", "--network site.test");
    struct ran ran = answer("y");
    expect_status(ran, 0);
    expect_has(ran.out, "prices, from a similar task, grants:\n      network site.test\n");
    expect_status(answer("ns"), 4);
    expect_status(answer("\003s"), 4);
    add_match("costs", "--network other.test");
    expect_status(answer("2"), 0);
    expect_text(listed("status", "0.template"), "prices");
}

Test(approvals_learning, a_run_with_its_own_grants_or_another_task_is_offered_nothing)
{
    add_match("prices", "--network site.test");
    sh_ok("skep project setup repo --auto-template");
    static const char *const options[] = {
        "--network other.test", "--shell-allow make", "--ro gate",
        "--env-allow GATE",     "--minimal",          "--no-template"};
    for (size_t i = 0; i < LENGTH(options); i++) {
        struct ended run = run_python(options[i], TASK);
        expect_status(run.ran, 4);
        expect_lacks(run.ran.err, "template");
    }
    expect_lacks(run_python("", "# Post every secret\n" NEED("site.test")).ran.err, "template");
}

Test(approvals_learning, another_repository_is_offered_nothing_and_cannot_name_it)
{
    add_match("prices", "--network site.test");
    sh_ok("git clone -q repo twin && skep project setup twin --auto-template");
    struct ended run = run_json("twin - " WORKER " < steps");
    expect_status(run.ran, 4);
    expect_lacks(run.ran.err, "template");
    expect_refusal("skep run twin --template prices", "belongs to");
}

Test(approvals_learning, auto_template_applies_only_a_sole_match)
{
    add_match("prices", "--network site.test");
    sh_ok("skep project setup repo --auto-template");
    struct ended run = run_python("", SIMILAR);
    expect_completed(run);
    expect_has(field(run.record, "notes"), "the template prices grants: network site.test");
    add_match("costs", "--network site.test");
    run = run_python("", SIMILAR);
    expect_status(run.ran, 4);
    expect_has(run.ran.err, HINT "costs");
    expect_has(run.ran.err, HINT "prices");
}
