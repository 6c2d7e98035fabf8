/* Holds the JSON that commands print to skep-json(5), and to the lists that it points to.
 *
 * Each test takes one section. A field that is printed must be named there, and a field that is
 * named there must be printed, which keeps each test's state rich enough to show them all. */
#include <string.h>

#include "tests/system/phase/scene.h"
#include "tests/system/pulls/scene.h"
#include "tests/system/receipt/signed.h"
#include "tests/system/spawn/spawn.h"
#include "tests/system/verdict/suite.h"

EMBED(json_page, "man/skep-json.5");
EMBED(json_agent_page, "man/skep-agent.1");
EMBED(json_contract_page, "man/skep-contract.5");

#define SITE_PORT 8080
#define SITE "--resolve site.test=127.0.0.1:8080"
#define ASK "resumed or ask(['make']); change()"

static void enter(void)
{
    fixture_enter();
    scratch_go_offline();
}

TestSuite(manual_json, .init = enter, .fini = fixture_leave);
PHASE_SUITE(manual_json_phase);

/* What is below these is a worker's or an agent's to choose, or has data for its keys. */
static const char *const open_ended[] = {
    "pending.decision", "spawn.reply", "payload", "files[].ecosystems", "statement", "token", NULL};

/* Values that the page describes as having the form of another. */
static const struct {
    const char *path, *form;
} likenesses[] = {
    {"approval.replaces", "approval"},
    {"pending.setup.denials", "denials"},
    {"policy.broker", ""},
};

/* Adds the path of each field to `seen`, spelt as on the page. */
static void walk(struct strings *seen, const cJSON *value, const char *path)
{
    if (text_among(path, open_ended) || !(cJSON_IsObject(value) || cJSON_IsArray(value)))
        return;
    for (size_t i = 0; i < LENGTH(likenesses); i++) {
        if (text_is(path, likenesses[i].path))
            path = likenesses[i].form;
    }
    json_each (member, value) {
        auto_free char *below = cJSON_IsArray(value)
                                    ? format("%s%s", path, *path ? "[]" : "")
                                    : format("%s%s%s", path, *path ? "." : "", member->string);
        if (cJSON_IsObject(value))
            strings_add_once(seen, below);
        walk(seen, member, below);
    }
}

/* Runs a command that prints JSON. Some do so as they fail, so its status is not looked at. */
static const cJSON *see(struct strings *seen, const char *command)
{
    struct ran ran = sh("%s", command);
    cr_assert(*ran.out, "no JSON from %s: %s", command, ran.err);
    const cJSON *value = parsed(ran.out);
    cr_assert_not_null(json_first(value), "nothing to check in the output of %s", command);
    walk(seen, value, "");
    return value;
}

static const char *section(const char *page, const char *heading)
{
    const char *start = strstr(page, scratch_text("\n%s\n", heading));
    cr_assert_not_null(start, "the page has no %s", heading);
    const char *end = start + 1;
    while ((end = strstr(end + 1, "\n.S")) && !strchr("hs", end[3]))
        continue;
    cr_assert_not_null(end);
    return scratch_text("%.*s", (int)(end - start), start);
}

/* Adds the literal words of the lines of `roff` that start with `lead`. */
static void add_names(struct strings *names, const char *roff, const char *lead)
{
    auto_strings struct strings lines = {0};
    strings_split(&lines, roff, '\n');
    strings_each (line, &lines) {
        if (!text_starts(line, lead))
            continue;
        auto_strings struct strings words = {0};
        strings_split(&words, line + strlen(lead), ' ');
        strings_each (word, &words) {
            if (text_is(word, "Pq"))
                break;
            if (!text_is(word, ","))
                strings_adopt(names, copy_span(word, strcspn(word, "?")));
        }
    }
}

/* Other sections name an object's members in the prose of its entry, so one entry must have each
 * part of the path, and be headed by the first if it has a head. */
static bool entry_names(const char *entry, const char *path)
{
    auto_strings struct strings names = {0};
    auto_strings struct strings parts = {0};
    strings_split(&parts, path, '.');
    add_names(&names, entry, ".It Li ");
    for (size_t i = 0; i < parts.count; i++) {
        if (i == 1 || !names.count)
            add_names(&names, entry, ".Li ");
        auto_free char *key = copy_span(parts.items[i], strcspn(parts.items[i], "["));
        if (!strings_has(&names, key))
            return false;
    }
    return true;
}

static bool prose_names(const char *roff, const char *path)
{
    for (const char *entry = roff, *next; entry; entry = next) {
        next = strstr(entry + 1, "\n.It ");
        auto_free char *text = next ? copy_span(entry, (size_t)(next - entry)) : copy_text(entry);
        if (entry_names(text, path))
            return true;
    }
    return false;
}

static const char *run_record(void)
{
    return section(json_page, ".Sh RUN RECORD");
}

static void add_entries(struct strings *paths, const char *title)
{
    add_names(paths, section(json_page, scratch_text(".Ss %s", title)), ".It Li ");
}

static void expect_all_printed(const struct strings *seen, const struct strings *named,
                               const char *title)
{
    strings_each (path, named)
        cr_expect(strings_has(seen, path), "%s: %s is named, but not printed", title, path);
}

/* `elsewhere` is the part of the manual that the section points to, or NULL. */
static void expect_section(const struct strings *seen, const char *title, const char *elsewhere)
{
    auto_strings struct strings named = {0};
    add_entries(&named, title);
    strings_each (path, seen)
        cr_expect(strings_has(&named, path) || (elsewhere && prose_names(elsewhere, path)),
                  "%s: %s is printed, but not named", title, path);
    expect_all_printed(seen, &named, title);
}

/* Serves the folder site/ as site.test. */
static void site_start(void)
{
    put("site/all.json", "{\"id\": \"X-1\", \"affected\": [{\"versions\": [\"1.0\"],"
                         " \"package\": {\"ecosystem\": \"PyPI\", \"name\": \"requests\"}}]}");
    server_start("site", "python3 -IS -m http.server -b 127.0.0.1 -d site %d", SITE_PORT);
    server_await("site", SITE_PORT);
}

/* Leaves a run that is granted, denied, forced and pushed, and one that is denied while pending. */
static void decide_every_way(struct strings *seen)
{
    sh_ok("git clone -q --bare repo origin.git && git -C repo remote add origin ../origin.git");
    walk(seen, run_python("", ASK).record, "");
    expect_completed(ended_as(sh("skep review $ID --allow-command --json")));
    see(seen, "skep review $ID --deny --json");
    see(seen, "skep review $ID --approve --force --push origin --message Fix "
              "--author 'Bo <bo@example.org>' --json");
    run_commands("", "echo x >.gitlab-ci.yml");
    sh_ok("skep apply $ID --accept ci_config");
    see(seen, "skep review $ID --approve --push origin --accept ci_config --json");
    sh_ok("skep apply $ID --undo");
    run_python("", "ask(['other'])");
    see(seen, "skep review $ID --deny --json");
}

/* Leaves a run that rewrote its tests, and was landed. */
static void accept_tests(struct strings *seen)
{
    suite_add();
    expect_field(attempt("", REWRITE), "reverify.tests.failures.0.name", NAMED "double");
    see(seen, "skep review $ID --approve --json");
}

static void open_pull_request(struct strings *seen)
{
    mock_start();
    run_python("", "change()");
    see(seen, PR "--force --json");
}

static void run_every_way(struct strings *seen)
{
    site_start();
    sh_ok("skep provider set --kind ollama --endpoint http://127.0.0.1:%d --model tiny", SITE_PORT);
    put("policy.toml", "pids = 500\n");
    struct ended run =
        run_python("--policy policy.toml --network site.test " SITE " --broker ollama",
                   "need('site.test'); reach('other.test'); edit('ln -s a.txt link')\n"
                   "emit('heartbeat', {'phase': 'work', 'step': 'half', 'percent': 50})");
    expect_field(run, "connections.0.host", "site.test");
    expect_field(run, "denials.0.kind", "network");
    expect_field(run, "progress.step", "half");
    cr_assert_not_null(json_first(json_get(run.record, "risks")));
    commit_in_repo("echo later >later.txt");
    expect_text(field(see(seen, "skep review $ID --json"), "moved.gained"), "1");
    /* The site is no model, so this fails, but only after it has noted what it reviews. */
    run = run_json("repo --caste reviewer --ref HEAD --diff-base HEAD~ --broker ollama");
    expect_field(run, "diff_base.ref", "HEAD~");
    cr_assert_not_null(json_get(run.record, "reviewed"));
    see(seen, "skep status --json");
}

static void hold_for_setup(struct strings *seen)
{
    commit_in_repo("echo {} > package.json");
    sh_ok("skep project setup repo --setup-command 'curl -fs site.test' "
          "--setup-network site.test --credential TOKEN=site.test " SITE " --verify-command true");
    struct ended run = run_python("", "reach('other.test'); write('package.json', '[]')");
    expect_field(run, "reason", "setup_needs_network");
    expect_field(run, "pending.setup.denials.0.kind", "network");
    walk(seen, run.record, "");
}

Test(manual_json_phase, run_review_and_status)
{
    auto_strings struct strings seen = {0};
    expect_completed(phase(""));
    decide_every_way(&seen);
    walk(&seen, run_commands("", "git init -q nested").record, "");
    sh_ok("skep agent register quick --cmd 'echo done' && " SPAWN " --adapter quick");
    run_every_way(&seen);
    hold_for_setup(&seen);
    sh_ok("skep project setup repo --reset");
    put("own.md", "Be brief.\n");
    see(&seen, "SKEP_AIDER_CMD=true OPENAI_API_KEY=dummy-key skep run repo x --worker aider "
               "--agent-config own.md --json");
    accept_tests(&seen);
    expect_section(&seen, "run, review, status", run_record());
}

Test(manual_json, grant)
{
    auto_strings struct strings seen = {0}, record = {0};
    run_start("", "reach('site.test'); reach('other.test'); wait(); change()");
    wait_until("skep logs $ID | grep -q 'denied: other.test; to grant it'");
    see(&seen, "skep grant $ID site.test --json");
    expect_section(&seen, "grant", NULL);
    see(&record, "skep review $ID --json");
    cr_assert(strings_has(&record, "grantable") && strings_has(&record, "grants[].actor"));
    strings_each (path, &record)
        cr_expect(!text_starts(path, "grant") || prose_names(run_record(), path), "%s", path);
    put("gate/open", "");
    expect_completed(run_await());
}

Test(manual_json, review_check)
{
    auto_strings struct strings seen = {0};
    run_python("", "change()");
    see(&seen, "touch \"$EVIDENCE/extra\" && skep review $ID --check --json");
    expect_section(&seen, "review --check", NULL);
}

Test(manual_json, receipt_verify)
{
    auto_strings struct strings seen = {0};
    make_keys();
    const struct ended run = run_json("repo --caste verifier --verify true --receipt-key key.pem");
    cr_expect(prose_names(run_record(), "receipt"));
    sh_ok("cp %s r.json", field(run.record, "receipt"));
    see(&seen, VERIFY " --repo repo --replay --json");
    expect_section(&seen, "receipt verify", NULL);
}

Test(manual_json, import)
{
    run_python("", "change()");
    sh_ok("skep export $ID --out run.skep");
    const cJSON *imported = json_get(parsed(sh_ok("skep import run.skep repo --json")), "imported");
    cr_assert(json_count(imported) && prose_names(run_record(), "imported"));
    json_each (member, imported)
        cr_expect(prose_names(run_record(), scratch_text("imported.%s", member->string)), "%s",
                  member->string);
}

Test(manual_json, compare)
{
    auto_strings struct strings seen = {0};
    auto_strings struct strings records = {0};
    run_python("--verify false --retries 1", "change()");
    json_each (member, see(&records, "skep compare $ID --json"))
        strings_add(&seen, member->string);
    expect_section(&seen, "compare", NULL);
    strings_each (path, &records) {
        if (text_starts(path, "runs[].group") && !text_starts(path, "runs[].group.usage."))
            cr_expect(prose_names(run_record(), path + strlen("runs[].")), "%s", path);
    }
}

Test(manual_json, logs)
{
    auto_strings struct strings seen = {0};
    run_python("", "os._exit(9)");
    const cJSON *events = see(&seen, "skep logs $ID --json | paste -sd, | sed 's/.*/[&]/'");
    /* The one payload that the supervisor writes. */
    expect_text(field(events, "1.payload.exit_code"), "9");
    strings_add(&seen, "payload.exit_code");
    expect_section(&seen, "logs",
                   scratch_text("%s%s", section(json_contract_page, ".Sh DESCRIPTION"),
                                section(json_contract_page, ".Sh EVENTS")));
}

Test(manual_json, exec_report)
{
    auto_strings struct strings seen = {0};
    site_start();
    sh_ok("skep provider set --kind ollama --endpoint http://127.0.0.1:%d", SITE_PORT);
    const cJSON *report =
        see(&seen, "cd repo; skep exec --report ../report --broker ollama --network site.test " SITE
                   " -- curl -s site.test other.test >&2; cat ../report");
    expect_text(field(report, "connections.0.host"), "site.test");
    see(&seen, "cd repo; skep exec --report ../report -- no-such-program; cat ../report");
    /* Printed only on a host where a system path is a link that leads out of the job's view. */
    strings_add_once(&seen, "policy.mounts[].source");

    auto_strings struct strings named = {0};
    add_entries(&named, "exec --report");
    expect_all_printed(&seen, &named, "exec --report");
    add_entries(&named, "provider");
    strings_each (path, &seen) {
        /* Only what is below a field that the section names may be left to the record. */
        auto_free char *top = copy_span(path, strcspn(path, ".["));
        cr_expect(strings_has(&named, path) ||
                      (strings_has(&named, top) && prose_names(run_record(), path)),
                  "exec --report: %s is printed, but not named", path);
    }
}

Test(manual_json, project)
{
    auto_strings struct strings seen = {0};
    make_keys();
    see(&seen, "skep project show repo --json");
    see(&seen,
        "skep project setup repo --verify-command true --history all --verify-timeout 9 --ro tools "
        "--setup-command true --env A=1 --network site.test --memory 1g --auto-template "
        "--credential TOKEN=site.test --unfiltered tidy --test-report junit.xml "
        "--audit-include a/ --audit-exclude b/ --accept-advisory A-1,2030-01-01,unused "
        "--agent-config own.md --receipt-key key.pem --device /dev/null --json");
    see(&seen, "skep project list --json");
    expect_section(&seen, "project", NULL);
}

Test(manual_json, init)
{
    auto_strings struct strings seen = {0};
    commit_in_repo("echo test: > Makefile");
    see(&seen, "skep init repo --json");
    expect_section(&seen, "init", NULL);
}

Test(manual_json, template)
{
    auto_strings struct strings seen = {0};
    see(&seen, "skep template add one --repo repo --instructions 'change()' --network site.test "
               "--shell-allow make --json");
    expect_completed(run_python("--template one", "change()"));
    see(&seen, "skep template list --json");
    see(&seen, "skep template show one --json");
    see(&seen, "skep template suggest repo 'change()' --json");
    see(&seen, "skep template rename one two --json");
    see(&seen, "skep template remove two --json");
    expect_section(&seen, "template", NULL);
}

Test(manual_json, provider)
{
    auto_strings struct strings seen = {0};
    see(&seen, "skep provider set --kind openai --endpoint http://127.0.0.1:8080 --model tiny "
               "--api-key-env KEY --json");
    see(&seen, "skep provider show --json");
    expect_section(&seen, "provider", NULL);
}

Test(manual_json, apply)
{
    auto_strings struct strings seen = {0};
    run_commands("", "echo job > a.txt");
    see(&seen, "skep apply $ID --json");
    walk(&seen, parsed(sh("echo mine > repo/a.txt; skep apply $ID --undo --json").out), "");
    expect_section(&seen, "apply", NULL);
}

Test(manual_json, ledger)
{
    auto_strings struct strings records = {0};
    auto_strings struct strings seen = {0};
    decide_every_way(&records);
    accept_tests(&records);
    sh_ok("skep export $ID --out run.skep; skep import run.skep repo; cd repo; skep review last "
          "--deny");
    open_pull_request(&records);
    strings_each (path, &records)
        cr_expect(!text_starts(path, "pull_") || prose_names(run_record(), path), "%s", path);
    see(&seen, "skep ledger --json");
    expect_section(&seen, "ledger", NULL);
}

Test(manual_json, ledger_of_settings)
{
    auto_strings struct strings seen = {0};
    sh_ok("skep project setup repo --verify-command true");
    sh_ok("skep token add ada --can read");
    see(&seen, "skep ledger --settings --json");
    expect_section(&seen, "ledger --settings", NULL);
}

Test(manual_json, token)
{
    auto_strings struct strings seen = {0};
    see(&seen, "skep token add ada --can read --json");
    see(&seen, "skep token list --json");
    see(&seen, "skep token remove ada --json");
    expect_section(&seen, "token", NULL);
}

Test(manual_json, castes_workers_and_doctor)
{
    static const char *const commands[] = {"castes", "workers", "doctor"};
    for (size_t i = 0; i < LENGTH(commands); i++) {
        auto_strings struct strings seen = {0};
        see(&seen, scratch_text("skep %s --json", commands[i]));
        expect_section(&seen, commands[i], NULL);
    }
}

Test(manual_json, advisories)
{
    auto_strings struct strings seen = {0};
    site_start();
    const cJSON *update =
        see(&seen, "skep advisories update --from http://127.0.0.1:8080/all.json --json");
    expect_text(field(update, "files.0.outcome"), "updated");
    see(&seen, "skep advisories update --from http://127.0.0.1:8080/none.json --json");
    see(&seen, "skep advisories status --json");
    expect_section(&seen, "advisories", NULL);
}

Test(manual_json, memory)
{
    auto_strings struct strings seen = {0};
    see(&seen, "skep memory note --repo repo 'We prefer small commits.' --json");
    see(&seen, "skep memory list --notes --repo repo --json");
    sh_ok("skep run repo --caste curator");
    const char *id = field(see(&seen, "skep memory proposals --repo repo --json"), "0.memory_id");
    see(&seen, scratch_text("skep memory approve %s --json", id));
    see(&seen, "skep memory list --repo repo --json");
    see(&seen, scratch_text("skep memory reject %s --json", id));
    see(&seen, scratch_text("skep memory remove %s --json", id));
    expect_section(&seen, "memory", NULL);
}

Test(manual_json, agent_adapters)
{
    auto_strings struct strings seen = {0};
    see(&seen, "skep agent register counter --cmd 'wc -w' --json");
    see(&seen, "skep agent adapters --json");
    expect_section(&seen, "agent adapters", NULL);
}

Test(manual_json, agent_policy)
{
    auto_strings struct strings seen = {0};
    see(&seen, "skep agent policy --json");
    see(&seen, "skep agent policy deny editor proofreader --json");
    expect_section(&seen, "agent policy", NULL);
}

Test(manual_json, agent_spawn)
{
    auto_strings struct strings seen = {0};
    put("reply", "{\"status\": \"blocked\", \"summary\": \"half\", \"artifact_paths\": [],"
                 " \"tests_passed\": 1, \"tests_failed\": 1, \"error\": \"stuck\"}");
    const cJSON *result = see(&seen, "skep agent register echo --cmd cat >&2; " SPAWN
                                     " --adapter echo --handoff reply");
    expect_text(field(result, "tests_failed"), "1");
    expect_section(&seen, "agent spawn", section(json_agent_page, ".Sh RESULT"));
}
