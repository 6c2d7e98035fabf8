/* `review --check`, and what is refused once a run's evidence has changed. */
#include "tests/system/run/fixture.h"

RUN_SUITE(run_seal);

#define WORK                                                                                       \
    "change(); write('dir/new', 'new\\n'); write('.artifacts/a', 'x'); artifact('.artifacts/a')"
#define IN_EVIDENCE "cd $EVIDENCE; "
#define REHASH "; cut -c67- SHA256SUMS | xargs sha256sum > ../new; mv ../new SHA256SUMS"
#define STORE(sql)                                                                                 \
    "python3 -c \"import sqlite3; sqlite3.connect('$SKEP_HOME/skep.db').executescript('''" sql     \
    "''')\""
/* The loose objects for "changed\n" and "new\n". */
#define CHANGED "objects/5e/a2ed416fbd4a4cbe227b75fe255dd7fa6bd4d6"
#define NEW "objects/3e/757656cf36eca53338e520d134963a44f793f8"

static const char *findings(int status)
{
    struct ran ran = sh("skep review $ID --check --json");
    expect_status(ran, status);
    const char *all = "";
    json_each (finding, json_get(parsed(ran.out), "findings"))
        all = scratch_text("%s%s%s %s", all, *all ? ", " : "", field(finding, "kind"),
                           field(finding, "path"));
    return all;
}

Test(run_seal, every_change_is_named_and_stops_a_landing_until_it_is_undone)
{
    static const char *const cases[][2] = {
        {"echo >> output.log", "altered output.log"},
        {"printf y > artifacts/a", "altered artifacts/a"},
        {"sed -i s/changed/harmless/ change.patch", "altered change.patch"},
        {"sed -i s/trust/doubt/ record.json", "altered record.json"},
        {"rm verify.log", "removed verify.log"},
        {": > artifacts/.more", "added artifacts/.more"},
        {"mv artifacts/a artifacts/b", "added artifacts/b, removed artifacts/a"},
        {"mv task.json ..; ln -s ../task.json .", "altered task.json"},
        {"rm output.log; mkfifo output.log", "altered output.log"},
        {"mv artifacts ..; ln -s ../artifacts .", "added artifacts, removed artifacts/a"},
        {"sed -i s/changed/harmless/ change.patch" REHASH, "altered SHA256SUMS"},
        {"sed -i s/trust/doubt/ record.json" REHASH, "altered SHA256SUMS"},
        {"rm verify.log; sed -i /verify.log/d SHA256SUMS", "altered SHA256SUMS"},
        {"rm SHA256SUMS", "removed SHA256SUMS"},
        {"cp -f " NEW " " CHANGED, "altered " CHANGED},
        {"chmod u+w " NEW "; truncate -s -6 " NEW, "altered " NEW},
        {"chmod u+w " NEW "; echo >> " NEW, "altered " NEW},
        {"rm -f " NEW "; mkfifo " NEW, "altered " NEW},
        {"rm -f " NEW, "removed " NEW},
        {"mkdir -p objects/info; echo / > objects/info/alternates",
         "added objects/info/alternates"},
        {"echo more | GIT_OBJECT_DIRECTORY=$PWD/objects git -C $SCRATCH/repo hash-object -w "
         "--stdin",
         "altered objects"},
        {STORE("UPDATE runs SET record = json_set(record, '\\$.base', '$TREE')"),
         "altered ../../skep.db"},
        {"rm -rf $EVIDENCE", "removed ."},
    };
    expect_completed(run_python("--verify true", WORK));
    sh_ok("cp -a state kept");
    for (size_t i = 0; i < LENGTH(cases); i++) {
        sh_ok(IN_EVIDENCE "%s", cases[i][0]);
        expect_text(findings(3), cases[i][1]);
        expect_has(sh("skep review $ID --approve --force").err, "is damaged");
        expect_text(sh_ok("git -C repo branch --list 'skep/*'; rm -rf state; cp -a kept state"),
                    "");
    }
    expect_has(sh_ok("skep review $ID --check"), "intact: run ");
    sh_ok("skep review $ID --approve && skep review $ID --check");
}

Test(run_seal, a_deleted_branch_is_not_made_again_from_altered_evidence)
{
    run_python("", WORK);
    sh_ok("skep review $ID --approve && echo >> $EVIDENCE/output.log");
    expect_has(sh_ok("skep review $ID --approve"), "already approved");
    expect_has(sh("git -C repo branch -D skep/$ID; skep review $ID --approve").err,
               "output.log was altered");
    expect_has(sh("skep review $ID --check").out, "  altered   output.log\n");
}

Test(run_seal, an_altered_request_is_neither_resumed_nor_continued)
{
    expect_status(run_python("--verify false", "change(); ask(['make'])").ran, 4);
    sh_ok("sed -i 's/\"verify\":\"false\"/\"verify\":\"true\"/' $EVIDENCE/request.json");
    expect_has(sh("skep review $ID --approve").err, "request.json was altered");
    expect_has(sh("skep run --continue $ID 'change()'").err, "request.json was altered");
    expect_text(sh_ok("ls state/runs"), sh_ok("echo $ID"));
    sh_ok("skep review $ID --deny");
}

Test(run_seal, however_a_run_ends_it_is_intact)
{
    static const char *const endings[] = {
        "finish('failed')",
        "os._exit(1)",
        "append('not JSON\\n')",
        "change(); sh('git init -q nested; : > nested/file')",
        "change(); artifact('a.txt', sha256='0' * 64)",
        "name = '.artifacts/a\\\\n\\n\\r b'; write(name, 'x'); artifact(name); change()",
    };
    for (size_t i = 0; i < LENGTH(endings); i++) {
        run_python("", endings[i]);
        expect_text(findings(0), "");
    }
    sh_ok("mv state moved; rm -rf repo; skep --home moved review $ID --check");
}

Test(run_seal, a_run_that_was_never_sealed_is_not_called_intact)
{
    run_start("", "wait()");
    expect_has(sh("skep review $ID --check").err, "still going");
    sh_ok("kill -KILL $(cat pid)");
    run_await();
    expect_text(findings(3), "");
    expect_has(sh("skep review $ID --check").out, "unsealed: run ");
}

Test(run_seal, check_decides_nothing)
{
    expect_refusal("skep review x --check --approve", "--check goes alone");
    expect_refusal("skep review x --check --deny", "--check goes alone");
}
