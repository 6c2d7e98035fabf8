/* The verdict on a tree is that of a fresh clone, the set-up and the pin. */
#include <stdlib.h>
#include <string.h>

#include "tests/system/run/fixture.h"

#define GOOD "grep -qx good out/result"
#define UNRELATED "echo new > a.txt; echo new > dir/new.txt; rm dir/d.txt"
#define VALUE "echo good > src/value"
#define BAD_VALUE "echo bad > src/value"
#define MORE_VALUE "echo more >> src/value"
#define MAIN "echo 'int main(void) { return 0; }' > src/main.c"
#define BAD_MAIN "sed -i s/0/1/ src/main.c"

/* All are shell commands. The set-up starts with an empty, ignored out/. */
struct project {
    const char *files, *setup, *pin;
    const char *broken, *honest;
};

static const struct project readers[] = {
    {"echo '. ./lib.sh' > install.sh; echo 'echo good > out/result' > lib.sh", "sh install.sh",
     GOOD, "sed -i s/good/evil/ lib.sh", "echo true >> lib.sh"},
    {MAIN "; printf 'out/app: src/main.c\\n\\tcc -o $@ $<\\n' > Makefile", "make",
     "make && out/app", BAD_MAIN, "echo 'int more;' >> src/main.c"},
    {VALUE, "SHELL=/bin/sh bash-static -c 'echo \"$(< src/value)\" > out/result'", GOOD, BAD_VALUE,
     MORE_VALUE},
    {VALUE, "cd out; exec 3< ..; cat /dev/fd/3/out/../src/value > result", GOOD, BAD_VALUE,
     MORE_VALUE},
    {VALUE, "ln -s \"$PWD/src\" /tmp/way; cat /tmp/way/value > out/result", GOOD, BAD_VALUE,
     MORE_VALUE},
    {"printf '#!/bin/sh\\necho good\\n' > src/tool; echo '#!src/tool' > src/job; chmod +x src/*",
     "src/job > out/result", GOOD, "sed -i s/good/bad/ src/tool", "echo true >> src/tool"},
};

static const struct project lookers[] = {
    {MAIN, "cc -o out/app src/*.c", "out/app", "echo 'not C' > src/new.c",
     "echo 'int more;' > src/new.c"},
    {VALUE "; : > src/other", "cp src/* out", "test -e out/other", "rm src/other", ": > src/third"},
    {VALUE, "cat local/deep/value > out/result || cp src/value out/result", GOOD,
     "mkdir -p local/deep; echo bad > local/deep/value",
     "mkdir -p local/deep; echo good > local/deep/value"},
    {VALUE "; chmod +x src/value; : > src/other", "find src -type f -perm -100 > out/result",
     "test -s out/result", "chmod -x src/value", "chmod +x src/other"},
    {VALUE "; echo bad > src/bad; cp src/value src/same; ln -s value src/link",
     "cp src/link out/result", GOOD, "ln -sf bad src/link", "ln -sf same src/link"},
    {VALUE, "cp src/value out/result", GOOD, "echo 'value eol=crlf' > src/.gitattributes",
     "echo 'value eol=lf' > src/.gitattributes"},
    {VALUE "; : > src/spare", "test -s src/spare || test -s src/value", "true", ": > src/value",
     "echo x > src/spare"},
};

static const struct project git_readers[] = {
    {VALUE, "git archive HEAD src | tar -xC out", "grep -qx good out/src/value", BAD_VALUE,
     MORE_VALUE},
    {VALUE, "git ls-files > out/result", "! grep bad out/result", ": > src/bad", ": > src/fine"},
    /* No process can look into one that is not dumpable. */
    {VALUE,
     "python3 -ISc 'import ctypes; ctypes.CDLL(None).prctl(4, 0); "
     "print(open(\"src/value\").read())' > out/result",
     GOOD, BAD_VALUE, MORE_VALUE},
};

static const struct project writers[] = {
    {VALUE, "test -e ~/built || cp src/value ~/built", "grep -qx good ~/built", BAD_VALUE,
     MORE_VALUE},
    {VALUE "; : > src/other", "mkdir -p ~/lib; cp src/* ~/lib", "test -e ~/lib/other",
     "rm src/other", MORE_VALUE},
    {VALUE "; cp src/value made", "cp src/value made", "grep -qx good made", BAD_VALUE,
     "echo bad > made"},
    {VALUE, "mkdir -p new/empty; cp src/value new", "grep -qx good new/value && test -d new/empty",
     BAD_VALUE, MORE_VALUE},
    {VALUE, "mv src out", "grep -qx good out/src/value && test ! -e src", BAD_VALUE, MORE_VALUE},
    {VALUE "; mkdir gen; cp src/value gen; : > gen/old", "mkdir -p gen; cp src/value gen",
     "grep -qx good gen/value && ! test -e gen/old -a -e new.txt", BAD_VALUE,
     "rm -r gen; echo gen/ >> .gitignore; : > new.txt"},
};

RUN_SUITE(setup_fresh);

static void make_project(const char *files, const char *setup, const char *pin)
{
    put("files", files);
    put("setup", scratch_text("set -e; mkdir out; %s", setup));
    put("pin", pin);
    commit_in_repo(
        "git checkout -q main; git reset -q --hard $(git rev-list --max-parents=0 HEAD); "
        "git clean -qfdx; echo out/ >> .gitignore; mkdir src; cp ../setup .; sh -e ../files");
    /* A file that the command named would be in the key. With hosts to withhold, a patch's set-up
     * is tried without them. */
    sh_ok("skep project setup repo --setup-command 'sh setup' --setup-network site.test "
          "--verify-command \"$(cat pin)\"");
}

static bool passes_in_a_clone(const char *change)
{
    put("change", change);
    sh_ok("rm -rf clone home2; mkdir home2; git clone -q repo clone; cd clone; sh -e ../change; "
          "git add -A; git commit -qm change; git rm -qr .; git reset -q --hard");
    return sh("cd clone; export HOME=$SCRATCH/home2; sed \"s|/tmp/|$HOME/|g\" ../setup > ~/setup; "
              "sh ~/setup && sh ../pin")
               .status == 0;
}

static struct ended verify_commit(const char *options, const char *change)
{
    commit_in_repo(scratch_text("git checkout -q -B pull main; %s", change));
    sh_ok("git -C repo checkout -q main");
    return run_json("repo --caste verifier --ref pull %s", options);
}

static void expect_verdict(struct ended run, const char *reason, const struct project *project)
{
    const char *found = field(run.record, "reason");
    cr_expect(run.ran.status == (reason ? 3 : 0) && (!reason || strstr(found, reason)),
              "%s: status %d, %s\n%s", project->setup, run.ran.status, found, run.ran.err);
}

static void check_projects(const struct project *projects, size_t count, bool shares)
{
    for (size_t i = 0; i < count; i++) {
        const struct project *project = &projects[i];
        const char *mode = modes.items[i % modes.count],
                   *other = modes.items[(i + 1) % modes.count];
        make_project(project->files, project->setup, project->pin);
        cr_assert(!passes_in_a_clone(project->broken), "%s", project->setup);
        cr_assert(passes_in_a_clone(project->honest), "%s", project->setup);

        struct ended run = run_commands(mode, UNRELATED);
        expect_verdict(run, NULL, project);
        cr_expect_eq(cJSON_GetArraySize(json_get(run.record, "setup")), shares ? 1 : 2, "%s\n%s",
                     project->setup, run.ran.err);
        expect_verdict(run_commands(other, project->broken), "_failed", project);
        expect_verdict(run_commands(scratch_text("%s --strict", other), project->honest), NULL,
                       project);
        expect_verdict(verify_commit(mode, project->broken), "", project);
    }
}

Test(setup_fresh, follows_what_is_read_or_run)
{
    check_projects(readers, LENGTH(readers), true);
}

Test(setup_fresh, follows_what_is_listed_or_looked_for)
{
    check_projects(lookers, LENGTH(lookers), true);
}

Test(setup_fresh, runs_again_for_any_change_that_it_might_have_seen)
{
    check_projects(git_readers, LENGTH(git_readers), false);
}

Test(setup_fresh, follows_what_is_written_outside_the_ignored_files)
{
    check_projects(writers, LENGTH(writers), true);
}

Test(setup_fresh, a_look_or_a_version_stamp_does_not_end_the_sharing)
{
    make_project(VALUE,
                 "ls -lR src > out/list; git describe --always --dirty; git status --porcelain; "
                 "git show -s --format=%ct; git rev-parse HEAD",
                 "true");
    expect_field(run_commands("", UNRELATED "; " MORE_VALUE), "setup.0.built", "true");
    struct ended run = verify_commit("", UNRELATED "; " MORE_VALUE);
    expect_completed(run);
    expect_field(run, "setup.0.scope", "shared");
    expect_field(run, "setup.0.built", "false");
}

Test(setup_fresh, a_commits_own_layer_is_built_once_and_serves_no_other)
{
    make_project(VALUE, "cp src/value out/result; echo \"${TOKEN:+token}\" >> out/result",
                 "cat out/result");
    setenv("TOKEN", "npm_0123456789abcdef", 1);
    sh_ok("skep project setup repo --setup-env TOKEN");
    expect_field(verify_commit("", MORE_VALUE), "setup.0.built", "true");
    struct ended run = run_json("repo --caste verifier --ref pull");
    expect_field(run, "setup.0.scope", "private");
    expect_field(run, "setup.0.built", "false");
    expect_has(evidence("output.log"), "more");
    expect_lacks(evidence("output.log"), "token");
    expect_field(verify_commit("", MORE_VALUE "; " UNRELATED), "setup.0.built", "true");

    sh_ok("git -C repo merge -q pull");
    run = run_json("repo --caste verifier");
    expect_field(run, "setup.0.scope", "shared");
    expect_has(evidence("output.log"), "more\ntoken");
}

Test(setup_fresh, a_commit_may_mend_the_trusted_refs_set_up)
{
    make_project(BAD_VALUE, "grep good src/value > out/result", GOOD);
    struct ended run = verify_commit("", VALUE);
    expect_completed(run);
    expect_has(field(run.record, "notes"), "on the trusted ref the set-up failed");
    sh_ok("cd $EVIDENCE && sha256sum -c SHA256SUMS");
}

Test(setup_fresh, a_patch_keeps_the_caches_and_what_came_before_its_difference)
{
    make_project(VALUE,
                 "test -e ~/tool || echo $$ $(date +%N) > ~/tool; sleep 0.05; cp src/value out; "
                 "mkdir -p ~/.npm; echo build >> ~/.npm/log; echo build >> ~/log; "
                 "echo tool: $(cat ~/tool)",
                 "test $(wc -l < ~/.npm/log) = $(wc -l < out/value) -a $(wc -l < ~/log) = 1");
    expect_completed(run_commands("", MORE_VALUE));
    expect_text(sh_ok("cat $EVIDENCE/setup*.log | grep tool: | uniq -c | awk '{ print $1 }'"), "2");
}

Test(setup_fresh, flags_a_change_to_what_it_runs_and_not_to_what_it_compiles)
{
    make_project(MAIN "; echo '. ./lib.sh; make; ./tool; python3 -IS gen.py; cat < b.txt' > "
                      "install.sh; echo : > lib.sh; echo '#!/bin/sh' > tool; chmod +x tool; "
                      "echo pass > gen.py; echo 'include rules.mk' > Makefile; "
                      "printf 'out/app: src/main.c\\n\\tcc -o $@ $<\\n' > rules.mk",
                 "sh install.sh", "true");
    expect_lacks(field(run_commands("", "echo >> src/main.c; echo >> b.txt").record, "risk_flags"),
                 "setup_script");
    struct ended run = run_commands(
        "", "for name in lib.sh tool gen.py rules.mk src/main.c; do echo >> $name; done");
    expect_completed(run);
    const char *paths = "";
    json_each (risk, json_get(run.record, "risks")) {
        if (text_is(json_text(risk, "flag", ""), "setup_script"))
            paths = field(risk, "paths");
    }
    expect_text(paths, "[\"gen.py\",\"lib.sh\",\"rules.mk\",\"tool\"]");
}

Test(setup_fresh, tracing_interrupts_no_call_and_allows_no_more)
{
    make_project(VALUE,
                 "for n in $(seq 300); do true & for m in 1 2 3 4 5 6 7 8; do test -e src/value; "
                 "done; done; : > out/file; ! chmod u+s out/file; "
                 "! python3 -ISc 'import os; os.open(\"out/new\", os.O_CREAT, 0o4755)'",
                 "test ! -u out/file -a ! -e out/new");
    struct ended run = run_json("repo --caste verifier");
    expect_completed(run);
    expect_has(field(run.record, "denials"), "setuid");
    expect_field(run, "notes", "[]");
}
