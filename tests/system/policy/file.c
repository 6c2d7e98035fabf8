/* --policy, and a project's settings as a file and in the ledger. */
#include "tests/system/run/fixture.h"

RUN_SUITE(policy_file);

#define VERIFY "repo --caste verifier "

Test(policy_file, flags_beat_the_policy_which_beats_the_project)
{
    sh_ok("skep project setup repo --verify-command 'echo project' --pids 50 --env A=project");
    put("p.toml", "verify-command = 'test $A = policy'\npids = 60\nenv = ['A=policy']\n"
                  "retries = 2\nworker = 'codex'\nallow-auto-approve = true\n");
    struct ended run = run_json(VERIFY "--policy p.toml");
    expect_completed(run);
    expect_field(run, "limits.pids.limit", "60");
    expect_field(run, "policy.name", sh_ok("echo $SCRATCH/p.toml"));
    expect_field(run, "policy.sha256", sh_ok("sha256sum p.toml | cut -c-64"));
    run = run_json(VERIFY "--pids 70 --policy p.toml --env A=flag --verify 'test $A = flag'");
    expect_completed(run);
    expect_field(run, "limits.pids.limit", "70");
    expect_field(run_json(VERIFY), "policy", "(absent)");
}

Test(policy_file, its_grants_reach_the_set_up_and_the_pin_as_a_projects_do)
{
    put("conf/data/x", "granted\n");
    put("conf/p.toml", scratch_text("ro = 'data'\nenv-allow = ['SEEN']\nhide = ['b.txt']\n"
                                    "setup-command = 'cp %s/conf/data/x made.log'\n"
                                    "verify = 'test -s made.log -a $SEEN = yes -a ! -s b.txt'\n",
                                    getenv("SCRATCH")));
    setenv("SEEN", "yes", 1);
    struct ended run = run_commands("--policy conf/p.toml", "echo more >>a.txt");
    expect_field(run, "reverify.confirmed", "true");
    const char *hash = field(run.record, "policy.sha256");
    put("conf/p.toml", "verify = 'false'\n");
    run = ended_as(sh("skep recheck $ID --json"));
    expect_completed(run);
    expect_field(run, "policy.sha256", hash);
    expect_field(ended_as(sh("skep recheck $ID --policy conf/p.toml --json")), "state", "failed");
}

Test(policy_file, a_key_in_it_signs_the_run_and_no_job_sees_that_or_the_projects)
{
    sh_ok("mkdir keys; for name in own other; do openssl genpkey -algorithm EC "
          "-pkeyopt ec_paramgen_curve:P-256 -out keys/$name.pem; done\n"
          "skep project setup repo --receipt-key keys/other.pem; echo seen >keys/plain");
    put("keys/p.toml", "receipt-key = 'own.pem'\nro = ['.']\n");
    expect_completed(run_json(VERIFY "--policy keys/p.toml --verify \"cd $SCRATCH/keys && "
                                     "grep seen plain && ! grep PRIVATE own.pem other.pem\""));
    sh_ok("openssl pkey -in keys/own.pem -pubout -out own.pub\n"
          "skep receipt verify $EVIDENCE/receipt.json --key own.pub");
}

Test(policy_file, a_commits_is_read_from_there_and_a_change_to_it_is_flagged)
{
    commit_in_repo("echo 'verify = \"test -s a.txt\"' >skep.toml");
    sh_ok("git -C repo branch trusted");
    struct ended run = run_commands("--policy repo/skep.toml", "echo '# x' >>skep.toml");
    expect_field(run, "risks.0.flag", "policy_file");
    put("repo/skep.toml", "verify = 'false'\n");
    run = run_commands("--policy trusted:skep.toml", "echo '# x' >>skep.toml");
    expect_field(run, "policy.commit", sh_ok("git -C repo rev-parse trusted"));
    expect_field(run, "risks.0.flag", "policy_file");
    run = run_commands("--policy trusted:skep.toml", "echo x >>a.txt");
    expect_lacks(field(run.record, "risks"), "policy_file");
    expect_refusal("skep run " VERIFY "--policy trusted:none.toml", "there is no none.toml");
    expect_refusal("skep run " VERIFY "--policy FETCH_HEAD:skep.toml", "whatever is checked out");
    expect_completed(run_json(VERIFY "--policy HEAD:skep.toml"));
}

Test(policy_file, none_is_taken_from_the_change_under_test)
{
    commit_in_repo("echo 'verify = \"test -s a.txt\"' >skep.toml");
    sh_ok("git -C repo branch target; git -C repo checkout -qb change");
    commit_in_repo("echo 'verify = \"true\"' >skep.toml");
    commit_in_repo(": >a.txt");
    sh_ok("git clone -q repo clone; git -C repo branch part change~");
    static const char *const held[] = {"change:skep.toml", "part:skep.toml", "repo/skep.toml",
                                       "clone/skep.toml"};
    const char *gate = "skep run " VERIFY "--ref change --diff-base target --policy";
    for (size_t i = 0; i < LENGTH(held); i++)
        expect_refusal(scratch_text("%s %s", gate, held[i]), "holds the change under test");
    struct ended run = ended_as(sh("%s target:skep.toml --json", gate));
    expect_field(run, "state", "failed");
    expect_has(field(run.record, "risks"), "policy_file");
    sh_ok("git -C repo checkout -q target");
    expect_field(ended_as(sh("%s repo/skep.toml --json", gate)), "state", "failed");
    sh_ok("git -C repo checkout -q change -- skep.toml");
    expect_refusal(scratch_text("%s repo/skep.toml", gate), "holds the change under test");
}

#define HELD "holds the change under test"

/* The branch `change` is checked out. It breaks a.txt, and has the pin overlook that. */
static void propose_a_lax_pin(void)
{
    commit_in_repo("git branch -M main; echo 'verify = \"test -s a.txt\"' >skep.toml");
    commit_in_repo("git checkout -qb change; echo 'verify = \"true\"' >skep.toml; : >a.txt");
}

Test(policy_file, a_verifier_with_no_target_takes_none_that_the_default_branch_lacks)
{
    propose_a_lax_pin();
    expect_refusal("skep run " VERIFY "--policy repo/skep.toml", "--policy main:skep.toml");
    expect_refusal("skep run " VERIFY "--policy HEAD:skep.toml", HELD);
    sh_ok("git clone -q --depth 1 file://$PWD/repo ci; git -C ci checkout -q --detach\n"
          "git -C ci remote set-head origin -d; git -C ci remote remove origin");
    expect_refusal("skep run ci --caste verifier --policy ci/skep.toml", HELD);
    commit_in_repo("git checkout main skep.toml");
    expect_field(run_json(VERIFY "--policy repo/skep.toml"), "state", "failed");
}

Test(policy_file, no_link_of_the_change_leads_to_one)
{
    propose_a_lax_pin();
    put("lax.toml", "verify = 'true'\n");
    commit_in_repo("ln -sf ../lax.toml skep.toml");
    sh_ok("ln -s repo/skep.toml ours.toml");
    expect_refusal("skep run " VERIFY "--diff-base main --policy ours.toml", HELD);
    expect_refusal("skep run " VERIFY "--policy ours.toml", HELD);
}

Test(policy_file, no_tag_stands_in_for_its_branch_or_the_target)
{
    propose_a_lax_pin();
    sh_ok("git -C repo tag main");
    expect_field(run_json(VERIFY "--policy main~0:skep.toml"), "state", "failed");
    expect_refusal("skep run " VERIFY "--diff-base main --policy repo/skep.toml",
                   "--diff-base refs/heads/main");
}

Test(policy_file, a_run_is_not_rechecked_under_the_one_that_it_wrote)
{
    commit_in_repo("echo 'verify = \"test -s a.txt\"' >skep.toml");
    run_commands("--policy repo/skep.toml", "echo '# lax' >>skep.toml");
    sh_ok("git -C repo apply $PATCH");
    expect_refusal("skep recheck $ID --policy repo/skep.toml", HELD);
    expect_completed(ended_as(sh("skep recheck $ID --policy HEAD:skep.toml --json")));
}

Test(policy_file, a_partial_clone_fetches_the_targets)
{
    propose_a_lax_pin();
    sh_ok("git -C repo config uploadpack.allowFilter true");
    static const char *const filters[] = {"blob:none", "tree:0"};
    for (size_t i = 0; i < LENGTH(filters); i++) {
        sh_ok("rm -rf ci; git clone -q --filter=%s file://$PWD/repo ci", filters[i]);
        expect_field(run_json("ci --caste verifier --diff-base origin/main "
                              "--policy origin/main:skep.toml"),
                     "state", "failed");
    }
}

Test(policy_file, the_default_branchs_serves_a_change_that_is_newer_than_its_target)
{
    commit_in_repo("git branch -M main; git branch old; echo 'verify = \"true\"' >skep.toml");
    sh_ok("git clone -q repo ci; mv repo upstream; mv ci repo");
    commit_in_repo("git checkout -qb change; echo more >>a.txt");
    expect_completed(run_json(VERIFY "--diff-base origin/old --policy origin/main:skep.toml"));
}

Test(policy_file, every_command_names_the_line_and_the_nearest_key)
{
    static const char *const commands[] = {
        "run repo x",         "recheck 0123",
        "project setup repo", "project show repo",
        "agent spawn",        "phase run x",
        "serve --port 0",     "temporal-worker --address 127.0.0.1:1 --task-queue q",
    };
    scratch_go_offline();
    put("p.toml", "# a comment\nverify-comand = 'true'\n");
    for (size_t i = 0; i < LENGTH(commands); i++) {
        struct ran ran = sh("skep %s --policy p.toml", commands[i]);
        expect_status(ran, 2);
        expect_has(ran.err, "p.toml: line 2: there is no key \"verify-comand\"");
        expect_has(ran.err, "nearest is verify-command");
    }
    expect_has(sh("skep exec --policy p.toml -- true").err, "line 2");
}

Test(policy_file, exec_takes_its_grants_and_passes_over_the_rest)
{
    sh_ok("printf 'verify = \"false\"\\r\\nmodel = \"m\"\\r\\n[env]\\r\\nA = \"b\"\\r\\n' |"
          " iconv -t UTF-16 >p.toml");
    expect_text(sh_ok("skep exec --policy p.toml -- printenv A"), "b");
    expect_text(sh_ok("skep exec --env A=c --policy p.toml -- printenv A"), "c");
    expect_has(sh_ok("skep project show repo --policy p.toml"), "A=b");
}

Test(policy_file, a_project_names_the_keys_that_it_cannot_hold)
{
    put("p.toml", "fail_on_risk = true\nmemory = '1G'\nretries = 2\n");
    put("q.toml", "memory = '1G'\n");
    expect_has(sh("skep project setup repo --policy p.toml").err, "hold fail-on-risk, retries;");
    expect_has(sh("skep project show repo --policy p.toml").err, "hold fail-on-risk, retries;");
    expect_text(sh("skep project setup repo --policy q.toml").err, "");
}

Test(policy_file, an_export_sets_up_another_clone_alike)
{
    sh_ok("git clone -q repo twin; cd repo; skep project setup . --verify-command 'a \"b\" \\d' "
          "--memory 1500000000 --hide dir --network @npm --verify-timeout 1.5 --secret-env KEY\n"
          "skep project export . >../p.toml");
    expect_has(sh_ok("cat p.toml"), "hide = [\"dir\"]");
    expect_text(sh_ok("skep project setup twin --policy p.toml --json"),
                sh_ok("skep project setup repo --json | sed s,/repo,/twin,"));
    sh_ok("skep project setup repo --setup-command 'login hunter2hunter2'");
    expect_refusal("KEY=hunter2hunter2 skep project export repo", "setup-command holds");
}

Test(policy_file, show_and_the_ledger_say_where_each_value_came_from)
{
    put("p.toml", "pids = 60\nstrict = true\n");
    put("q.toml", "disk = '1G'\nstrict = false\n");
    sh_ok("skep project setup repo --policy p.toml --verify-command true\n"
          "skep project setup repo --pids 60");
    const cJSON *shown = parsed(sh_ok("skep project show repo --policy q.toml --json"));
    expect_text(field(shown, "origins.0.from"), "project");
    expect_lacks(field(shown, "origins.0.detail"), "p.toml");
    expect_text(field(shown, "origins.1.from"), "default");
    expect_has(field(shown, "origins.2.detail"), "/p.toml");
    expect_text(field(shown, "origins.3.from"), "policy");
    expect_lacks(field(shown, "origins"), "strict");
    sh_ok("skep project setup repo --verify-command ''; skep project setup repo --reset");
    const cJSON *ledger = parsed(sh_ok("skep ledger repo --settings --json"));
    cr_assert_eq(json_count(ledger), 3);
    expect_text(field(ledger, "0.policy_sha256"), sh_ok("sha256sum p.toml | cut -c-64"));
    expect_text(field(ledger, "1.changes.0.removed"), "[\"true\"]");
    expect_text(field(ledger, "2.reset"), "true");
    expect_has(sh_ok("skep ledger"), "- pids 60");
    expect_text(sh_ok("skep ledger --json"), "[]");
}
