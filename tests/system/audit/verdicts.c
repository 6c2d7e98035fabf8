/* How an audit ends: its exit status, reports, flags, verification and landing. */
#include "tests/system/audit/audited.h"

AUDIT_SUITE(audit_verdicts);

#define UNTESTED "the suite did not run against the new versions"

Test(audit_verdicts, a_clean_project_completes_with_no_patch)
{
    expect_end(audit(""), 0, "null", "nothing to audit");
    given("requirements.txt", "old==1.2.3\nsafe==0.1\n");
    struct ended run = audit("--verify false");
    expect_end(run, 0, "null", "no advisory affects the 2 versions in 1 file");
    expect_field(run, "patch", "null");
    expect_field(run, "tree", "null");
    expect_lacks(field(run.record, "notes"), UNTESTED);
    expect_text(audit_report("bumps"), "[]");
    expect_has(evidence("artifacts/audit.md"), "Versions checked: 2. Advisories read: 12.");
}

Test(audit_verdicts, bumps_past_every_advisory_reports_it_and_runs_the_pin)
{
    advise("OLD-2", "PyPI", "old", "0.5", "1.3");
    advise("OLD-3", "PyPI", "old", "1.3", "1.4.1");
    advise("OLD-4", "PyPI", "old", "1.5", "1.6");
    given("requirements.txt", "old=={1.0 -> 1.4.1}\n");
    struct ended run = audit("--verify 'grep 1.4.1 requirements.txt'");
    expect_end(run, 0, "null", "bumped 1 pin: old 1.0 to 1.4.1");
    expect_edits();
    expect_field(run, "reverify.confirmed", "true");
    expect_field(run, "risk_flags", "[]");
    expect_field(run, "connections", "[]");
    expect_text(rows("bumps", "package ecosystem from to advisories file line major"),
                json("old PyPI 1.0 1.4.1 ['OLD-1','OLD-2'] requirements.txt 1 false\n"));
    expect_has(evidence("artifacts/audit.md"),
               "| old | 1.0 | 1.4.1 | OLD-1, OLD-2 | requirements.txt:1 |");
    expect_has(sh_ok("skep review $ID"), UNTESTED);
    expect_end(audit("--verify 'grep ==1.0 requirements.txt'"), 3, "reverify_failed", "grep");
}

Test(audit_verdicts, the_same_input_gives_the_same_tree_and_reports)
{
    given("requirements.txt", "old==1.0\nancient==1.0\ndoomed==1\n");
    given("web/package.json", json("{'dependencies': {'old': '^1.0.0'}}"));
    const char *first = NULL;
    strings_each (mode, &modes) {
        struct ended run = audit(mode);
        expect_field(run, "changed_files", json("['requirements.txt','web/package.json']"));
        const char *all = sh_ok("echo $TREE; cat $EVIDENCE/artifacts/audit.*");
        expect_text(all, first = first ? first : all);
        sh_ok("cd osv; for file in *; do mv $file $(echo $file | cksum | tr -d ' ').json; done");
    }
}

Test(audit_verdicts, what_is_left_fails_the_run_and_the_patch_is_kept)
{
    given("requirements.txt", "old=={1.0 -> 1.2.3}\ndoomed==1.0\n");
    struct ended run = audit("--verify true --auto-approve");
    expect_end(run, 3, "worker_reported",
               "1 left to fix: doomed 1.0 in requirements.txt: no release fixes it");
    expect_edits();
    expect_field(run, "branch", "null");
    expect_field(run, "reverify.outcome", "passed");
    expect_text(rows("left", "package from to advisories reason command"),
                json("doomed 1.0 null ['DOOMED-1'] no_fix pip show doomed\n"));
    expect_has(evidence("artifacts/audit.md"), "\n    pip show doomed");
    sh_ok("skep review $ID --approve --force");
    expect_has(sh_ok("git -C repo show skep/$ID:requirements.txt"), "old==1.2.3");
}

Test(audit_verdicts, a_bound_that_rules_out_the_fix_is_reported_and_kept)
{
    given("requirements.txt", "ancient>=1.0,<2\nold==1.0\n-c constraints.txt\n");
    given("constraints.txt", "old!=1.2.3\n");
    given("go.mod", "require example.org/old v1.0.0\n"
                    "exclude example.org/old v1.2.3\n");
    struct ended run = audit("");
    expect_status(run.ran, 3);
    expect_field(run, "patch", "null");
    expect_text(rows("left", "reason detail"),
                "capped the fixed release is ruled out: go.mod has exclude example.org/old v1.2.3\n"
                "capped the fixed release is ruled out: requirements.txt line 1 has <2\n"
                "capped the fixed release is ruled out: constraints.txt line 1 has !=1.2.3\n");
}

#define NEEDS(text) "[project]\ndependencies = ['" text "']\n"

Test(audit_verdicts, a_bound_holds_for_all_that_is_installed_together_with_it)
{
    given("a/pyproject.toml", NEEDS("ancient>=1.0") "[dependency-groups]\nx = ['Ancient<2']\n");
    given("b/pyproject.toml", NEEDS("old<1.2") "optional-dependencies.x = ['old>=1.0']\n");
    given("c/pyproject.toml",
          NEEDS("old>=1.0") "[tool.poetry.group.x.dependencies]\n"
                            "old = {version = '<0.5 || <1.1', python = '<3.9'}\n");
    given("d/pyproject.toml", NEEDS("old>=1.0"));
    given("d/hatch.toml", "envs.test.dependencies = ['old!=1.2.3']\n");
    given("e/pyproject.toml", NEEDS("old>=1.0") "[tool.setuptools.dynamic]\n"
                                                "optional-dependencies.x.file = 'x.txt'\n");
    given("e/x.txt", "old<=1.2\n");
    given("f/pyproject.toml", NEEDS("old>=1.0") "[tool.uv.workspace]\nmembers = ['m']\n");
    given("f/m/pyproject.toml", NEEDS("old<1.1"));
    given("g/Cargo.toml", "[dependencies]\nold = '1.0'\n[dev-dependencies]\nold = '<1.2'\n");
    /* The first is safe, so nothing moves the bound that it implies. */
    advise("MIDDLE-1", "PyPI", "middle", "1.5", "2.0");
    given("h/pyproject.toml", NEEDS("middle~=1.0") "[dependency-groups]\nx = ['middle>=1.5']\n");
    struct ended run = audit("");
    expect_field(run, "patch", "null");
    expect_text(rows("left", "reason detail"),
                "capped the fixed release is ruled out: a/pyproject.toml line 4 has <2\n"
                "capped the fixed release is ruled out: b/pyproject.toml line 2 has <1.2\n"
                "capped the fixed release is ruled out: c/pyproject.toml line 4 has <1.1\n"
                "capped the fixed release is ruled out: d/hatch.toml line 1 has !=1.2.3\n"
                "capped the fixed release is ruled out: e/x.txt line 1 has <=1.2\n"
                "capped the fixed release is ruled out: f/m/pyproject.toml line 2 has <1.1\n"
                "capped the fixed release is ruled out: g/Cargo.toml line 4 has <1.2\n"
                "capped the fixed release is ruled out: h/pyproject.toml line 2 has ~=1.0\n");
}

Test(audit_verdicts, a_bound_on_another_installation_stops_no_bump)
{
    given("a/pyproject.toml",
          NEEDS("old>={1.0 -> 1.2.3}") "[build-system]\nrequires = ['old<1.1']\n"
                                       "[tool.hatch.envs.lint]\ndetached = true\ndependencies = "
                                       "['old<1.1']\n");
    given("b/pyproject.toml", "[project.optional-dependencies]\nx = ['old<1']\n"
                              "y = ['old>={1.0 -> 1.2.3}', 'old=={1.0 -> 1.2.3}']\n");
    given("c/pyproject.toml",
          NEEDS("old<1.1; os_name == \"nt\"', 'old>={1.0 -> 1.2.3}; os_name != \"nt\""));
    given("d/pyproject.toml", NEEDS("old<1.1") "[tool.uv]\n"
                                               "override-dependencies = ['old>={1.0 -> 1.2.3}']\n");
    given("e/hatch.toml", "envs.x.dependencies = ['old<1.1']\n"
                          "envs.y.dependencies = ['old>={1.0 -> 1.2.3}']\n");
    given("f/Cargo.toml", "[dependencies]\nancient = '{1.0.0 -> 2.0.0}'\n"
                          "[build-dependencies]\nancient = '<2'\n");
    audit("");
    expect_edits();
    expect_text(rows("left", "reason detail"), "");
}

Test(audit_verdicts, a_range_that_starts_after_the_last_unsafe_version_is_clean)
{
    put("osv/last.json", json("{'id': 'LAST-1', 'affected': [{'versions': ['1.1'],"
                              "'package': {'ecosystem': 'PyPI', 'name': 'last'}}]}"));
    given("requirements.txt", "last>1.1\n");
    given("package.json", json("{'dependencies': {'old': '>1.2.2'}}"));
    expect_end(audit(""), 0, "null", "no advisory affects the 2 versions");
}

Test(audit_verdicts, a_major_bump_is_a_risk_flag)
{
    given("package.json", json("{'dependencies': {'ancient': '^{1.5.0 -> 2.0.0}'}}"));
    struct ended run = audit("--verify true --auto-approve");
    expect_completed(run);
    expect_edits();
    expect_field(run, "risk_flags", json("['major_bump']"));
    expect_field(run, "branch", "null");
    expect_has(field(run.record, "notes"), "it has the risk flag major_bump");
    expect_has(evidence("artifacts/audit.md"), "| 2.0.0 (major) |");
}

Test(audit_verdicts, auto_approve_lands_confirmed_bumps)
{
    given("requirements.txt", "old==1.0\n");
    given("pyproject.toml", json("[project]\ndependencies = ['old>=1.0']\n"));
    given("package.json", json("{'dependencies': {'old': '^1.0.0'}}"));
    given("go.mod", "module m\nrequire example.org/old v1.0.0\n");
    given("Cargo.toml", json("[dependencies]\nold = '1.0'\n"));
    expect_field(audit("--auto-approve"), "branch", "null");
    expect_has(field(audit("--verify true --auto-approve").record, "notes"), "no set-up ran");
    put("repo/install.sh",
        "grep -q 1.2.3 go.mod || exit 0\n"
        "mkdir -p node_modules/old .venv/site-packages/old-1.2.3.dist-info\n"
        "echo '{\"name\": \"old\", \"version\": \"1.2.3\"}' >node_modules/old/package.json\n"
        "mkdir -p ~/go/pkg/mod/example.org/old@v1.2.3 ~/.cargo/registry/cache/index\n"
        "touch ~/.cargo/registry/cache/index/old-1.2.3.crate\n");
    given(".gitignore", "node_modules\n.venv\n");
    sh_ok("skep project setup repo --setup-command 'sh install.sh'");
    struct ended run = audit("--verify true --auto-approve");
    expect_completed(run);
    expect_field(run, "branch", sh_ok("echo skep/$ID"));
    expect_text(sh_ok("git -C repo grep -l 1.2.3 skep/$ID -- :!install.sh | wc -l"), "5");
    expect_end(audit("--ref skep/$ID"), 0, "null", "no advisory affects the 5 versions");
}

Test(audit_verdicts, never_reports_clean_without_advisories)
{
    given("package.json", json("{'dependencies': {'old': '1.0.0'}}"));
    sh_ok("rm osv/npm-*");
    for (int locks = 0; locks < 2; locks++) {
        struct ended run = audit("");
        expect_end(run, 5, "worker_reported", "there are no advisories for npm");
        expect_has(field(run.record, "summary"), "skep advisories update");
        put("none.json", "[]");
        expect_end(run_json("repo --caste audit --advisories none.json"), 5, "worker_reported",
                   " in none.json; run skep advisories update");
        sh_ok("skep project setup repo --lock-command true");
    }
    given("requirements.txt", "safe==1\n");
    expect_end(audit(""), 0, "null", "there are no advisories for npm, so those pins are not");
}

Test(audit_verdicts, takes_a_map_from_the_environment)
{
    given("requirements.txt", "py_yaml=={5.1 -> 5.4}\n");
    put("map.json", json("{'Py-YAML': '5.4'}"));
    commit_in_repo(":");
    expect_completed(
        ended_as(sh("SKEP_AUDIT_ADVISORIES=map.json skep run repo --caste audit --json")));
    expect_edits();
}

Test(audit_verdicts, a_name_in_the_repository_cannot_add_a_command_or_a_cell)
{
    given("a $(x)|[b]/requirements.txt", "doomed==1\n");
    expect_status(audit("").ran, 3);
    expect_text(audit_report("left.0.command"), "cd 'a $(x)|[b]' && pip show doomed");
    expect_has(evidence("artifacts/audit.md"), "| a $(x)\\|\\[b\\]/requirements.txt:1 |");
}
