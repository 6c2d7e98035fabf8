/* Fetching and pushing over real HTTP, HTTPS and SSH, with the operator's credentials. */
#include <stdlib.h>
#include <unistd.h>

#include "tests/system/run/fixture.h"

EMBED(forge_script, "tests/system/ci/forge.py");

#define FORGE "probe offline -- python3 -S forge.py "
#define HTTPS "https://127.0.0.1:8443/remote.git"
#define SSHD "probe toy-internet -- "
#define SSH "git@forge.test:$PWD/remote.git"
#define APPROVE "skep review $ID --approve --push origin "

static void enter(void)
{
    fixture_enter();
    put("forge.py", forge_script);
    put("tools/credentials", "#!/bin/sh\necho username=bo; echo password=sesame\n");
    put("journey",
        "#!/bin/sh -e\n"
        "skep project setup $1 --verify-command 'test -s new.txt' >&2\n"
        "git -C repo commit -q --allow-empty -m later\n"
        "git -C repo push -q ../remote.git main\n"
        "skep run $1 'echo new > new.txt' --worker shell --json > record\n"
        "id=$(python3 -c 'import json; print(json.load(open(\"record\"))[\"task_id\"])')\n"
        "skep review $id --approve --branch $2 --push origin --json\n");
    setenv("SKEP_SHELL_WORKER_CMD", "sh -c", 1);
    setenv("GIT_TERMINAL_PROMPT", "0", 1);
    sh_ok("git clone -q --bare repo remote.git && "
          "git config --global credential.helper $PWD/tools/credentials && "
          "git config --global http.sslCAInfo $PWD/forge.pem && "
          "openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 "
          "-subj /CN=forge -addext subjectAltName=IP:127.0.0.1 -keyout forge.key -out forge.pem");
}

TestSuite(ci_transports, .init = enter, .fini = fixture_leave);

static void expect_journey(const char *surroundings, const char *url, const char *branch)
{
    const cJSON *record = parsed(sh_ok("%s ./journey %s %s", surroundings, url, branch));
    expect_text(field(record, "base"), sh_ok("git -C repo rev-parse main"));
    expect_text(sh_ok("git -C remote.git rev-parse %s", branch), field(record, "approval.commit"));
    expect_text(sh_ok("git -C remote.git rev-parse main"), field(record, "base"));
}

Test(ci_transports, fetches_and_pushes_over_http_and_https)
{
    expect_journey(FORGE, "http://127.0.0.1:8080/remote.git", "plain");
    expect_journey(FORGE, HTTPS, "secure");
    cr_assert_eq(sh("grep -r sesame $SKEP_HOME").status, 1);
}

Test(ci_transports, names_a_refused_login_and_an_unknown_certificate)
{
    sh_ok("git config --global --unset credential.helper");
    struct ran ran = sh(FORGE "skep project setup " HTTPS);
    expect_status(ran, 3);
    expect_has(ran.err, "could not read Username");
    sh_ok("git config --global --unset http.sslCAInfo");
    expect_has(sh(FORGE "skep project setup " HTTPS).err, "certificate");
    expect_text(sh_ok("skep project list"), "No projects yet.");
}

Test(ci_transports, pushes_from_a_checkout_but_not_to_the_default_branch)
{
    sh_ok("git -C repo remote add origin " HTTPS " && git -C repo branch -m work");
    expect_completed(run_python("--verify true", "change()"));
    struct ran ran = sh(FORGE "skep review $ID --approve --branch main --push origin");
    expect_has(ran.err, "is the remote's default branch");
    sh_ok("git -C repo branch -D main");
    sh_ok(FORGE "skep review $ID --approve --branch fix --push origin");
    expect_text(sh_ok("git -C remote.git rev-parse fix main"),
                sh_ok("git -C repo rev-parse fix work"));
}

/* Each ssh then starts an sshd of its own, and talks to it through a pipe. */
static void prepare_ssh(void)
{
    const char *scratch = getenv("SCRATCH");
    put("etc/passwd", scratch_text("git:*:%u:%u::/:/bin/sh\n"
                                   "sshd:*:65533:65533::/run/sshd:/bin/false\n",
                                   getuid(), getgid()));
    put("etc/shadow", "");
    put("etc/nsswitch.conf", "passwd: files\ngroup: files\n");
    setenv("TOY_ETC", scratch_text("%s/etc", scratch), 1);
    sh_ok("for key in host_key key; do "
          "probe toy-internet -- ssh-keygen -q -t ed25519 -N '' -f $key || exit; done; "
          "echo forge.test $(cat host_key.pub) > known");
    put("sshd_config", scratch_text("HostKey %1$s/host_key\nAuthorizedKeysFile %1$s/key.pub\n"
                                    "StrictModes no\n",
                                    scratch));
    put("ssh_config", scratch_text("IdentityFile %1$s/key\nUserKnownHostsFile %1$s/known\n"
                                   "KexAlgorithms curve25519-sha256\nBatchMode yes\n"
                                   "ProxyCommand /usr/sbin/sshd -i -f %1$s/sshd_config\n",
                                   scratch));
    setenv("GIT_SSH_COMMAND", scratch_text("ssh -F %s/ssh_config", scratch), 1);
}

Test(ci_transports, fetches_and_pushes_over_ssh)
{
    prepare_ssh();
    expect_journey(SSHD, SSH, "short");
    expect_journey(SSHD, "ssh://git@forge.test$PWD/remote.git", "long");
}

static void expect_failure(struct ran ran, const char *words)
{
    expect_status(ran, 3);
    expect_has(ran.err, words);
    expect_lacks(ran.err, "sesame");
    expect_lacks(ran.out, "sesame");
}

Test(ci_transports, names_a_refused_key_and_an_unknown_host)
{
    prepare_ssh();
    sh_ok(": > key.pub");
    expect_failure(sh(SSHD "skep project setup " SSH), "Permission denied");
    sh_ok(": > known");
    expect_failure(sh(SSHD "skep project setup " SSH), "Host key verification failed");
    expect_text(sh_ok("skep project list"), "No projects yet.");
}

/* The remote's `unseen` is listed only to a push, as a branch made just after skep looked is. */
static void expect_no_branch_to_move(const char *surroundings, const char *url)
{
    sh_ok("%s skep project setup %s", surroundings, url);
    expect_completed(
        ended_as(sh("%s skep run %s 'echo new > new.txt' --worker shell --verify true --json",
                    surroundings, url)));
    commit_in_repo("echo theirs > theirs.txt");
    sh_ok("git -C remote.git branch behind && git -C repo push -q ../remote.git "
          "HEAD:refs/heads/unseen && "
          "git -C remote.git config uploadpack.hideRefs refs/heads/unseen && "
          "git config --global remote.origin.push '+refs/heads/*:refs/heads/*'");
    const char *before = sh_ok("git -C remote.git show-ref");
    static const char *const refusals[][2] = {
        {"main", "default branch"},
        {"MAIN", "is the remote's default branch"},
        {"behind", "with another commit"},
        {"unseen", "[rejected]"},
    };
    for (size_t i = 0; i < LENGTH(refusals); i++) {
        expect_failure(sh("%s " APPROVE "--branch %s", surroundings, refusals[i][0]),
                       refusals[i][1]);
        sh_ok("git -C state/mirrors/*.git update-ref -d refs/heads/%s", refusals[i][0]);
    }
    expect_text(sh_ok("git -C remote.git show-ref"), before);
    expect_lacks(sh_ok("skep ledger"), "pushed");
}

Test(ci_transports, moves_no_existing_branch_over_https)
{
    expect_no_branch_to_move(FORGE, HTTPS);
}

Test(ci_transports, moves_no_existing_branch_over_ssh)
{
    prepare_ssh();
    expect_no_branch_to_move(SSHD, SSH);
}

/* This job prints all that it could learn them from, and so puts it in the evidence. */
static void run_inquisitive_job(const char *repo)
{
    put("steps", "env; git config --list; cat .git/config; echo new > new.txt");
    expect_completed(
        ended_as(sh(FORGE "skep run %s - --worker shell --verify true --json < steps", repo)));
    expect_has(sh_ok("cat $EVIDENCE/*.log"), "core.bare=false");
}

static void expect_push_without_a_trace(void)
{
    expect_lacks(sh_ok(FORGE APPROVE "--branch fix 2>&1"), "sesame");
    expect_text(sh_ok("git -C remote.git rev-parse 'fix^{tree}'"), getenv("TREE"));
    expect_text(sh("grep -rl sesame $SKEP_HOME").out, "");
    expect_lacks(sh_ok("git -C remote.git log fix"), "sesame");
}

Test(ci_transports, a_password_in_a_remotes_url_reaches_no_job_record_or_message)
{
    static const char *const failures[][2] = {
        {"https://bo:sesame-2@127.0.0.1:8443/remote.git", "Authentication failed"},
        {"https://sesame@127.0.0.1:8443/remote.git", "could not read Password"},
        {"https://bo:sesame@127.0.0.1:8443/absent.git", "not found"},
        {"https://bo:sesame@127.0.0.1:1/remote.git", "unable to access"},
        {"https://127.0.0.1:1/remote.git?token=sesame", "unable to access"},
        {"https://bo:sesame/2@127.0.0.1:8443/remote.git", "unable to access"},
        {"https://bo:sesame 2@127.0.0.1:1/remote.git", "unable to access"},
        {"https://bo:sesame/ 2@127.0.0.1:1/remote.git", "unable to access"},
    };
    sh_ok("git config --global --unset credential.helper && "
          "git -C repo remote add origin https://bo:sesame@127.0.0.1:8443/remote.git");
    run_inquisitive_job("repo");
    for (size_t i = 0; i < LENGTH(failures); i++) {
        sh_ok("git -C repo config remote.origin.pushurl '%s'", failures[i][0]);
        expect_failure(sh(FORGE APPROVE "--branch fix"), failures[i][1]);
    }
    sh_ok("git -C repo config --unset remote.origin.pushurl");
    expect_push_without_a_trace();
}

Test(ci_transports, a_password_that_git_puts_into_a_projects_url_reaches_none_either)
{
    sh_ok("git config --global --unset credential.helper && git config --global "
          "url.https://bo:sesame@127.0.0.1:8443/.insteadOf https://127.0.0.1:8443/");
    sh_ok(FORGE "skep project setup " HTTPS);
    /* With no server, the failed fetch goes into the record as a note. */
    struct ended run = ended_as(sh("probe offline -- skep run " HTTPS " --json --caste verifier "
                                   "--verify true --ref $(git -C repo rev-parse HEAD)"));
    expect_has(field(run.record, "notes"), "unable to access");
    expect_failure(sh("probe offline -- skep run " HTTPS " x"), "cannot fetch");
    run_inquisitive_job(HTTPS);
    expect_push_without_a_trace();
}

Test(ci_transports, every_command_refuses_a_url_with_a_password_and_does_not_repeat_it)
{
    static const char *const commands[] = {
        "run --caste verifier", "project setup",         "project show",       "ledger",
        "template list",        "template add x --repo", "memory list --repo",
    };
    for (size_t i = 0; i < LENGTH(commands); i++) {
        struct ran ran = sh("probe offline -- skep %s https://bo:sesame@127.0.0.1/x", commands[i]);
        expect_status(ran, 2);
        expect_has(ran.err, "may hold a password");
        expect_lacks(ran.err, "sesame");
    }
    expect_text(sh("grep -rl sesame $SKEP_HOME").out, "");
}
