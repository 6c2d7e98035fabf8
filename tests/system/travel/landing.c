/* When an imported run may land. */
#include "tests/system/travel/journey.h"

TRAVEL_SUITE(travel_landing);

#define CLONE_STATE "find clone/.git -type f | sort | xargs sha256sum"

Test(travel_landing, a_vouched_run_lands_the_same_tree)
{
    const struct ended there =
        depart("", FIX "; mv dir moved; chmod +x a.txt; ln -s a.txt link;"
                       "seq 400000 > big; echo x > \"$(printf 'caf\\351')\"");
    const char *patch = sh_ok("sha256sum < $PATCH"), *before = sh_ok(CLONE_STATE);
    const struct ended here = arrive(KEYED);
    expect_field(here, "imported.run", field(there.record, "task_id"));
    expect_field(here, "imported.vouched", "true");
    expect_field(here, "reverify.confirmed", "true");
    expect_field(here, "changed_files", field(there.record, "changed_files"));
    expect_text(sh_ok("sha256sum < $PATCH"), patch);
    expect_has(sh_ok(FAR "review $ID"), "another machine's claim");
    expect_text(sh_ok(CLONE_STATE), before);
    expect_failure(FAR "receipt sign $ID --key key.pem", "not this machine's to sign");
    expect_failure(FAR "export $ID --out again.skep", "was imported");

    sh_ok(FAR "backup copy; skep --home copy review $ID --check");
    sh_ok(FAR "review $ID --approve --branch got; git -C clone fsck --strict");
    expect_text(sh_ok("git -C clone rev-parse got^{tree}"), field(there.record, "tree"));
    expect_has(sh_ok("git -C clone log -1 got"), "Skep-Imported: ");
    expect_has(field(parsed(sh_ok(FAR "ledger --json")), "0.vouched_by"), "/pub.pem");
}

Test(travel_landing, with_no_key_nothing_lands_it_until_a_key_does)
{
    depart("", FIX);
    const struct ended here = arrive("run.skep clone");
    expect_field(here, "reverify.confirmed", "false");
    expect_field(here, "imported.claims_confirmed", "true");
    expect_has(sh_ok(FAR "status"), "no key vouches for it");
    expect_has(sh_ok(FAR "review $ID --markdown"), "no key vouches for it");
    expect_has(sh_ok(FAR "review $ID"), "+double()");
    expect_failure(FAR "review $ID --approve", "no key vouches");
    expect_failure(FAR "review $ID --approve --force --push origin", "no key vouches");
    expect_failure(FAR "apply $ID --force", "no key vouches");
    expect_refusal(FAR "recheck $ID", "has no pin");
    expect_refusal(FAR "run --continue $ID --worker shell true", "has no pin");
    expect_text(sh_ok("git -C clone status --short; git -C clone branch --list 'skep/*'"), "");

    expect_field(arrive(KEYED), "task_id", field(here.record, "task_id"));
    expect_field(arrive("run.skep clone"), "imported.vouched", "true");
    expect_text(sh_ok("ls far/runs | wc -l; ls far/work"), "1");
    sh_ok(FAR "apply $ID; cd clone; sh tests/run.sh");
}

Test(travel_landing, a_recheck_uses_nothing_of_the_files_and_can_land)
{
    depart("", FIX);
    forge("run['reverify'].update(pinned=False, commands=['echo THEIRS'])\n"
          "run['denials'] = [dict(kind='network', target='a.test:443', count=1, hint='')]\n"
          "run.update(caste='script', subdirectory='dir', title='Fixes #7', earlier_tasks=['Fixes "
          "#8'])\n"
          "files['evidence/request.json'] = b'{\"verify\": \"echo THEIRS\"}'");
    sh_ok(FAR_PIN);
    arrive("forged.skep clone");
    expect_has(sh_ok(FAR "shell $ID -- cat lib.sh"), "1 * 2");
    const struct ended again = ended_as(sh(FAR "recheck $ID --json"));
    expect_completed(again);
    expect_field(again, "reverify.commands", "[\"sh tests/run.sh\"]");
    expect_field(again, "reverify.confirmed", "true");
    expect_field(again, "denials", "[]");
    const char *message =
        sh_ok(FAR "review $ID --approve --branch got >&2; git -C clone log -1 got");
    expect_lacks(message, "Fixes #7");
    expect_lacks(message, "Fixes #8");
}

Test(travel_landing, a_recheck_travels_and_an_imported_run_can_be_continued)
{
    attempt("", "mv dir moved");
    commit_in_repo("echo more >> dir/c.txt");
    ended_as(sh("skep recheck $ID --json"));
    sh_ok("skep export $ID --out run.skep; git -C clone pull -q; " FAR_PIN);
    arrive("run.skep clone");
    const struct ended next =
        ended_as(sh(FAR "run --continue $ID --worker shell --json \"%s\"", "sed -i s/3/2/ lib.sh"));
    expect_field(next, "reverify.confirmed", "true");
    sh_ok(FAR "review $ID --approve --branch got");
    expect_has(sh_ok("git -C clone show got:moved/c.txt"), "more");
}

Test(travel_landing, a_failure_stays_one_whoever_says_otherwise)
{
    depart("", "echo x > a.txt; echo '# no' >> lib.sh; sed -i 's/+/-/' lib.sh");
    expect_field(arrive(KEYED), "state", "failed");
    expect_failure(FAR "review $ID --approve", "ended as failed");
    sh_ok(FAR "review $ID --approve --force");

    forge("run.update(state='completed', reason=None)");
    expect_failure(FAR "import forged.skep clone --key pub.pem", "does not vouch");
    expect_field(arrive("forged.skep clone"), "state", "completed");
    sh_ok(FAR_PIN);
    expect_field(ended_as(sh(FAR "recheck $ID --json")), "reason", "reverify_failed");
}

Test(travel_landing, decisions_made_there_are_not_made_here)
{
    expect_completed(depart("--accept tests_rewritten", REWRITE));
    expect_field(arrive(KEYED), "reason", "tests_rewritten");
    expect_has(sh_ok(FAR "review $ID --approve"), "accepted");

    attempt("", FIX);
    sh_ok("skep review $ID --deny; skep export $ID --key key.pem --out run.skep");
    expect_field(arrive(KEYED), "reason", "approval_denied");
}

Test(travel_landing, a_continued_run_brings_its_whole_change_and_its_lfs_content)
{
    commit_in_repo("echo '*.bin filter=lfs diff=lfs merge=lfs -text' > .gitattributes");
    attempt("", "echo content > new.bin");
    run_json("--continue $ID \"%s\"", "sed -i s/3/2/ lib.sh");
    sh_ok("skep export $ID --key key.pem --out run.skep");
    expect_refusal(FAR "import " KEYED, "fetch origin ");
    sh_ok("git -C clone fetch -q");
    const struct ended here = arrive(KEYED);
    expect_field(here, "changed_files", "[\"lib.sh\",\"new.bin\"]");
    expect_has(field(here.record, "notes"), "its base is not in");
    sh_ok(FAR "review $ID --approve");
    expect_text(sh_ok("cat clone/.git/lfs/objects/*/*/*"), "content");
}

Test(travel_landing, a_mirror_and_a_partial_clone_take_it_with_its_policy_flag)
{
    commit_in_repo("echo 'retries = 0' > rules.toml; git config uploadpack.allowFilter true");
    const struct ended there = depart("--policy repo/rules.toml", FIX "; echo >> rules.toml");
    sh_ok("git clone -qn --filter=blob:none file://$PWD/repo blobless;" FAR
          "project setup file://$PWD/repo");
    static const char *const places[] = {"blobless", "file://$PWD/repo"};
    for (size_t i = 0; i < LENGTH(places); i++) {
        const struct ended here = arrive(scratch_text("run.skep %s --key pub.pem", places[i]));
        expect_has(field(here.record, "risk_flags"), "policy_file");
        expect_lacks(field(here.record, "notes"), "its base is not in");
        sh_ok(FAR "review $ID --approve --branch got%zu --push origin", i);
        expect_text(sh_ok("git -C repo rev-parse got%zu^{tree}", i), field(there.record, "tree"));
    }
}

Test(travel_landing, the_importer_raises_the_flags_that_an_export_omits_and_keeps_its_submitter)
{
    commit_in_repo("mkdir etc; echo 'verify = \"make test\"' > etc/rules.toml; touch install.sh;"
                   "echo 'timeout = 5' > other.toml");
    sh_ok("git -C clone pull -q;" FAR
          "project setup clone --setup-command 'sh install.sh' --env-allow API_TOKEN");
    depart("", "echo broken > etc/rules.toml; touch skep.toml; echo >> other.toml;"
               "echo : > install.sh; echo known-only-here > leak");
    forge("run.update(risks=[], submitter='ada')");
    setenv("API_TOKEN", "known-only-here", 1);
    const struct ended here = arrive("forged.skep clone");
    expect_field(here, "risk_flags", "[\"secret_leak\",\"policy_file\",\"setup_script\"]");
    expect_field(here, "risks.1.paths", "[\"etc/rules.toml\",\"skep.toml\"]");
    expect_field(here, "submitter", "ada");
    forge("run.update(submitter='a b')");
    expect_failure(FAR "import forged.skep clone", "its submitter");
}

Test(travel_landing, a_resumed_run_travels_with_all_its_edits)
{
    run_python(
        "",
        "resumed or sh('echo x > new')\nresumed or ask(['make'])\nsh(\"sed -i s/3/2/ lib.sh\")");
    ended_as(sh("skep review $ID --approve --json"));
    sh_ok("skep export $ID --key key.pem --out run.skep");
    expect_field(arrive(KEYED), "changed_files", "[\"lib.sh\",\"new\"]");
    sh_ok(FAR "review $ID --approve");
}

Test(travel_landing, a_check_of_a_commit_travels_and_has_nothing_to_land)
{
    commit_in_repo("git checkout -qb pr; " FIX);
    expect_completed(run_json("repo --caste verifier --diff-base main"));
    sh_ok("skep export $ID --key key.pem --out run.skep; git -C clone fetch -q");
    const struct ended here = arrive(KEYED);
    expect_field(here, "changed_files", "[\"lib.sh\"]");
    expect_lacks(field(here.record, "notes"), "its base is not in");
    expect_failure(FAR "review $ID --approve --force", "nothing to land");
}
