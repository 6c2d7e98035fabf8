/* Every setting, in the order of the help. To add one, add its member to struct settings, its row
 * here, and its entry in the manual. */
#include "common/buffer.h"
#include "common/path.h"
#include "policy/acceptance.h"
#include "policy/calls/terms.h"
#include "policy/hosts.h"
#include "policy/landing.h"
#include "policy/risk.h"
#include "policy/settings.h"
#include "policy/unverified.h"
#include "policy/verdict.h"

static int check_patterns(const struct setting *setting, struct strings *list, struct error *err)
{
    strings_each (pattern, list) {
        if (landing_pattern_check(setting->name, pattern, err) < 0)
            return -1;
    }
    return 0;
}

static int check_hosts(const struct setting *setting, struct strings *list, struct error *err)
{
    auto_strings struct strings typed = *list;
    *list = (struct strings){0};
    strings_each (text, &typed) {
        if (hosts_parse(text, list, err) < 0)
            return error_context(err, "in --%s", setting->name);
    }
    return 0;
}

static int check_accepted(const struct setting *setting, struct strings *list, struct error *err)
{
    auto_buffer struct buffer names = {0};
    for (const char *const *flag = risk_flag_names; *flag; flag++)
        buffer_format(&names, ", %s", *flag);
    strings_each (name, list) {
        if (text_is(name, TESTS_REWRITTEN) || text_is(name, ACCEPT_UNVERIFIED) ||
            text_among(name, risk_flag_names))
            continue;
        error_usage(err, "--%s takes one name, and there is none called \"%s\"", setting->name,
                    name);
        return error_fix(err, "choose from: " TESTS_REWRITTEN ", " ACCEPT_UNVERIFIED "%s",
                         buffer_text(&names));
    }
    return 0;
}

static int check_acceptances(const struct setting *setting, struct strings *list, struct error *err)
{
    strings_each (text, list) {
        auto_acceptance struct acceptance acceptance = {0};
        if (acceptance_parse(&acceptance, text, err) < 0)
            return error_context(err, "in --%s", setting->name);
    }
    return 0;
}

static int check_features(const struct setting *setting, struct strings *list, struct error *err)
{
    (void)setting;
    return features_check(list, err);
}

/* They are kept, and used from other directories. */
static int check_paths(const struct setting *setting, struct strings *list, struct error *err)
{
    for (size_t i = 0; i < list->count; i++) {
        if (text_is_blank(list->items[i]))
            return error_usage(err, "--%s needs a path", setting->name);
        replace_text(&list->items[i], path_absolute(list->items[i]));
    }
    return 0;
}

#define FIELD(member) FIELD_AS(#member, member)
#define FIELD_AS(json, member) .offset = offsetof(struct settings, member), .key = (json)

#define JOBS (IN_RUN | IN_SPAWN | IN_PHASE)
#define REQUESTS (IN_RUN_REQUEST | IN_SPAWN_REQUEST | IN_PHASE_REQUEST)
#define VERDICT (JOBS | IN_RECHECK | IN_PROJECT | IN_SAVED)
#define AUDIT (IN_RUN | IN_PROJECT | IN_SAVED)
#define GRANT (JOBS | IN_PROJECT | IN_SAVED | IN_GRANTS)
#define SANDBOX_GRANT (GRANT | IN_EXEC | IN_CEILING)
#define BROKERED (JOBS | IN_EXEC | IN_CEILING | IN_SAVED)

#define OPERATORS_PROVIDER "only the operator decides what a job may ask of the provider"
#define OPERATORS_PROGRAM "only the operator chooses the program that does a job"
#define OPERATORS_VERDICT "only the operator decides what verified means"
#define OPERATORS_PATHS "only the operator names the host's paths"
#define OPERATORS_NAMES "only the operator decides where names lead and what is secret"

const char *const history_choices[] = {"none", HISTORY_USUAL, "all", NULL};

/* clang-format off */
const struct setting settings_table[] = {
    /* The job. */
    {"policy", SETTING_TEXT, FIELD(policy), .in = JOBS | IN_RECHECK | IN_EXEC | IN_CEILING,
     "FILE", "take settings from a TOML file, or from a commit's as REF:PATH", .omitted = true,
     .completes = VALUE_FILE, .reserved = OPERATORS_VERDICT},
    {"caste", SETTING_TEXT, FIELD(caste), .in = IN_RUN | IN_TEMPLATE | IN_RUN_REQUEST,
     "NAME", "the kind of job (skep castes); coding by default",
     .choices = contract_worker_kinds, .completes = VALUE_CASTE},
    {"worker", SETTING_TEXT, FIELD(worker),
     .in = IN_RUN | IN_TEMPLATE | IN_CEILING | IN_RUN_REQUEST | IN_SAVED,
     "NAME", "a built-in worker (skep workers)", .completes = VALUE_WORKER,
     .ceiling = CEILING_LISTS, .others = offsetof(struct settings, allowed_workers)},
    {"worker-cmd", SETTING_TEXT, FIELD(worker_command), .in = IN_RUN | IN_CEILING | IN_SAVED,
     "CMD", "a program that speaks the worker contract", .completes = VALUE_FILE,
     .reserved = OPERATORS_PROGRAM},
    {"interactive", SETTING_FLAG, FIELD(interactive), .in = IN_RUN,
     .help = "work in the agent's own interface, or with no worker in a shell",
     .castes = CHOICES("coding")},
    {"allow-worker", SETTING_LIST, FIELD(allowed_workers), .in = IN_CEILING,
     "NAME", "a request may choose this worker instead", .completes = VALUE_WORKER},
    {"model", SETTING_TEXT, FIELD(model), .in = JOBS | IN_EXEC | IN_CEILING | REQUESTS,
     "NAME", "the model, for a job that calls one", .brokered = true,
     .ceiling = CEILING_LISTS, .others = offsetof(struct settings, allowed_models)},
    {"allow-model", SETTING_LIST, FIELD(allowed_models), .in = BROKERED,
     "NAME", "a further model that the job may call", .brokered = true, .omitted = true,
     .ceiling = CEILING_GIVES, .reserved = OPERATORS_PROVIDER},
    {"allow-provider", SETTING_LIST, FIELD(provider_features), .in = BROKERED,
     "FEATURE", "let it use the provider's web, code, mcp, tools, urls, files or stored",
     .check = check_features, .brokered = true, .omitted = true,
     .ceiling = CEILING_GIVES, .reserved = OPERATORS_PROVIDER},
    {"broker", SETTING_TEXT, FIELD(broker), .in = IN_RUN | IN_SPAWN | IN_EXEC | IN_CEILING,
     "KIND", "let a command of your own call anthropic, openai, gemini or ollama, without the key",
     .completes = VALUE_PROVIDER, .reserved = OPERATORS_PROGRAM},
    {"agent-config", SETTING_LIST, FIELD(agent_config),
     .in = IN_RUN | IN_SPAWN | IN_PROJECT | IN_CEILING | IN_SAVED,
     "PATH", "bring your instructions, skills and MCP servers, as from ~/.claude",
     .check = check_paths, .completes = VALUE_FILE, .widens = true, .omitted = true,
     .merge = LISTS_STRONGER_FIRST, .ceiling = CEILING_GIVES, .reserved = OPERATORS_PATHS},
    {"planning-protocol", SETTING_TEXT, FIELD(planning_protocol), .in = IN_RUN | IN_SAVED,
     "NAME", "plan or react, for --worker ollama", .choices = CHOICES("plan", "react")},

    /* How often. */
    {"retries", SETTING_COUNT, FIELD(retries), .in = IN_RUN,
     "N", "show the worker what fails, and let it go on, up to N times", .zero_allowed = true,
     .castes = CHOICES("coding")},
    {"attempts", SETTING_COUNT, FIELD(attempts), .in = IN_RUN,
     "N", "make N independent attempts, with each --worker in turn, and show the best",
     .castes = CHOICES("coding")},
    {"jobs", SETTING_COUNT, FIELD(jobs), .in = IN_RUN,
     "N", "how many attempts run at once; 8 by default"},

    /* What it works on. */
    {"ref", SETTING_TEXT, FIELD(ref), .in = IN_RUN | IN_SPAWN | IN_RUN_REQUEST | IN_SPAWN_REQUEST,
     "REF", "the commit to start from; HEAD by default", .revision = true},
    {"dirty", SETTING_FLAG, FIELD(dirty), .in = IN_RUN,
     .help = "start from the checkout as it is, with what is not committed",
     .reserved = "only the operator shows a job their uncommitted work"},
    {"history", SETTING_TEXT, FIELD(history),
     .in = JOBS | IN_RECHECK | IN_PROJECT | IN_CEILING | IN_SAVED | REQUESTS,
     "EXTENT", "what the job's git can read: none, ancestors (the default) or all",
     .choices = history_choices, .usual_choice = HISTORY_USUAL, .omitted = true,
     .ceiling = CEILING_NARROWS},
    {"diff-base", SETTING_TEXT, FIELD(diff_base), .in = IN_RUN | IN_RUN_REQUEST | IN_SAVED,
     "REF", "for the verifier: check the merge into REF; for the reviewer: review the diff from it",
     .castes = CHOICES("verifier", "reviewer"), .revision = true},
    {"review-of", SETTING_TEXT, FIELD(review_of), .in = IN_RUN | IN_RUN_REQUEST | IN_SAVED,
     "ID", "for the reviewer: that run's change",
     .castes = CHOICES("reviewer"), .completes = VALUE_RUN},
    {"advisories", SETTING_TEXT, FIELD(advisories), .in = IN_RUN | IN_SAVED,
     "PATH", "for audit: an OSV file, folder or export",
     .castes = CHOICES("audit"), .completes = VALUE_FILE, .reserved = OPERATORS_PATHS},
    {"audit-include", SETTING_LIST, FIELD(audit_include), .in = AUDIT,
     "PATTERN", "for audit: files to read although they look like fixtures or copies",
     .check = check_patterns, .omitted = true, .reserved = OPERATORS_VERDICT},
    {"audit-exclude", SETTING_LIST, FIELD(audit_exclude), .in = AUDIT,
     "PATTERN", "for audit: files to leave alone",
     .check = check_patterns, .omitted = true, .reserved = OPERATORS_VERDICT},
    {"accept-advisory", SETTING_LIST, FIELD(accepted_advisories), .in = AUDIT,
     "ID,DATE,REASON", "for audit: an advisory that fails nothing until that day ends",
     .check = check_acceptances, .omitted = true, .reserved = OPERATORS_VERDICT},
    {"inbox", SETTING_TEXT, FIELD(inbox), .in = IN_RUN,
     "FILE", "for the curator: the notes to read",
     .castes = CHOICES("curator"), .completes = VALUE_FILE, .reserved = OPERATORS_PATHS},
    {"execution-mode", SETTING_TEXT, FIELD(execution_mode), .in = JOBS | IN_RUN_REQUEST,
     "MODE", "sandbox (overlays where they fit) or workspace (only copies)",
     .choices = CHOICES("sandbox", "workspace")},

    /* The verdict. */
    {"verify", SETTING_TEXT, FIELD(verify), .in = JOBS | IN_RECHECK | IN_SAVED,
     "CMD", "the pin for this run, in place of the project's", .completes = VALUE_FILE,
     .reserved = OPERATORS_VERDICT},
    {"verify-command", SETTING_TEXT, FIELD_AS("verify_command", verify), .in = IN_PROJECT,
     "CMD", "the pin: what \"verified\" means; '' removes it", .completes = VALUE_FILE,
     .reserved = OPERATORS_VERDICT},
    {"verify-timeout", SETTING_DURATION, FIELD(verify_timeout_ms),
     .in = JOBS | IN_RECHECK | IN_PROJECT | IN_SAVED,
     "SECONDS", "the time limit of re-verification", .usual = 900000, .omitted = true,
     .reserved = OPERATORS_VERDICT},
    {"test-report", SETTING_LIST, FIELD(test_reports), .in = VERDICT,
     "PATTERN", "JUnit XML or TAP files in which the pin reports its tests",
     .check = check_patterns, .omitted = true, .reserved = OPERATORS_VERDICT},
    {"held-out", SETTING_TEXT, FIELD(held_out), .in = VERDICT,
     "DIR", "files to lay over the tree for verification only; '' for none", .absolute = true,
     .completes = VALUE_DIRECTORY, .reserved = OPERATORS_PATHS},
    {"require-proof", SETTING_FLAG, FIELD(require_proof), .in = VERDICT,
     .help = "some test must fail on the base's source and pass on the change",
     .reserved = OPERATORS_VERDICT},
    {"allow-known-failures", SETTING_FLAG, FIELD(allow_known_failures), .in = VERDICT,
     .help = "tests that fail on the base may still fail", .reserved = OPERATORS_VERDICT},
    {"test-path", SETTING_LIST, FIELD(test_paths), .in = VERDICT,
     "PATTERN", "further files that are tests or their harness", .check = check_patterns,
     .reserved = OPERATORS_VERDICT},
    {"accept", SETTING_LIST, FIELD(accept), .in = VERDICT,
     "NAME", "let a risk flag, " TESTS_REWRITTEN " or a phase's " ACCEPT_UNVERIFIED " pass",
     .check = check_accepted, .completes = VALUE_FLAG, .reserved = OPERATORS_VERDICT},
    {"unfiltered", SETTING_LIST, FIELD(unfiltered), .in = VERDICT,
     "FILTER", "land files under this git filter as they are, without it", .omitted = true,
     .reserved = "only the operator lets a file land without its filter"},
    {"receipt-key", SETTING_TEXT, FIELD(receipt_key), .in = VERDICT | IN_SUBPROJECT | IN_CEILING,
     "KEY.pem", "sign a receipt of each run with this key, which no job sees; '' for none",
     .absolute = true, .omitted = true, .completes = VALUE_FILE, .ceiling = CEILING_GIVES,
     .reserved = OPERATORS_PATHS},
    {"fail-on-risk", SETTING_FLAG, FIELD(fail_on_risk),
     .in = IN_RUN | IN_RECHECK | IN_SPAWN | IN_RUN_REQUEST | IN_SAVED,
     .help = "fail the run if it has a risk flag that is not accepted"},
    {"artifact", SETTING_LIST, FIELD(artifacts),
     .in = IN_RUN | IN_SPAWN | IN_RUN_REQUEST | IN_SAVED,
     "PATTERN", "keep the matching files that the job makes", .check = check_patterns,
     .merge = LISTS_STRONGER_ONLY},

    /* Dependencies. */
    {"setup-command", SETTING_TEXT, FIELD(setup.command), .in = IN_PROJECT,
     "CMD", "installs dependencies, once, for every job; '' removes it", .completes = VALUE_FILE,
     .reserved = OPERATORS_VERDICT},
    {"lock-command", SETTING_TEXT, FIELD(setup.lock_command), .in = IN_PROJECT,
     "CMD", "regenerates lock files after an audit bumps a pin", .completes = VALUE_FILE},
    {"trusted-ref", SETTING_TEXT, FIELD(setup.trusted_ref), .in = IN_PROJECT,
     "REF", "the ref whose set-up is shared; the default branch by default"},
    {"setup-timeout", SETTING_DURATION, FIELD(setup.timeout_ms), .in = IN_PROJECT,
     "SECONDS", "the set-up's time limit", .usual = 1800000},
    {"setup-network", SETTING_LIST, FIELD(setup.network), .in = IN_PROJECT,
     "HOST[:PORT]", "what the set-up may reach, such as @npm", .check = check_hosts,
     .completes = VALUE_HOST},
    {"setup-env", SETTING_LIST, FIELD(setup.env), .in = IN_PROJECT,
     "NAME", "a secret variable that the set-up gets on the trusted ref only"},
    {"setup-input", SETTING_LIST, FIELD(setup.inputs), .in = IN_PROJECT,
     "PATTERN", "further files whose change makes the set-up run again", .check = check_patterns},
    {"carry", SETTING_LIST, FIELD(grants.carry), .in = GRANT,
     "PATH", "offer a copy of an ignored directory or file of the checkout",
     .completes = VALUE_FILE, .reserved = OPERATORS_PATHS},

    /* Grants. */
    {"ro", SETTING_LIST, FIELD(grants.ro), .in = SANDBOX_GRANT,
     "PATH", "let the job read a path", .completes = VALUE_FILE, .widens = true,
     .ceiling = CEILING_GIVES, .reserved = OPERATORS_PATHS},
    {"hide", SETTING_LIST, FIELD(grants.hide), .in = SANDBOX_GRANT | IN_SUBPROJECT,
     "PATH", "keep a path from the job", .completes = VALUE_FILE,
     .ceiling = CEILING_GIVES, .reserved = OPERATORS_PATHS},
    {"device", SETTING_LIST, FIELD(grants.devices), .in = SANDBOX_GRANT,
     "PATH", "let the job use a device, such as /dev/kvm", .completes = VALUE_FILE,
     .widens = true, .omitted = true, .ceiling = CEILING_GIVES, .reserved = OPERATORS_PATHS},
    {"secret-env", SETTING_LIST, FIELD(grants.secret_env), .in = GRANT | IN_CEILING,
     "NAME", "pass on a variable, and mask its value in what is stored", .widens = true,
     .ceiling = CEILING_GIVES, .reserved = OPERATORS_NAMES},
    {"env-allow", SETTING_LIST, FIELD(grants.env_allow), .in = SANDBOX_GRANT | REQUESTS,
     "NAME", "pass on an environment variable", .widens = true, .ceiling = CEILING_VARIABLES},
    {"env", SETTING_LIST, FIELD(grants.env), .in = SANDBOX_GRANT,
     "NAME=VALUE", "set an environment variable that is no secret", .merge = LISTS_BY_NAME,
     .omitted = true, .ceiling = CEILING_GIVES, .reserved = OPERATORS_VERDICT},
    {"network", SETTING_LIST, FIELD(grants.network), .in = SANDBOX_GRANT | IN_TEMPLATE | REQUESTS,
     "HOST[:PORT]", "let the job reach a host, *.SUFFIX or @PRESET", .completes = VALUE_HOST,
     .widens = true, .ceiling = CEILING_HOSTS},
    {"resolve", SETTING_LIST, FIELD(grants.resolve), .in = SANDBOX_GRANT | IN_TEMPLATE,
     "NAME=ADDRESS", "where a granted name leads", .merge = LISTS_STRONGER_FIRST,
     .ceiling = CEILING_GIVES, .reserved = OPERATORS_NAMES},
    {"credential", SETTING_LIST, FIELD(grants.credentials), .in = SANDBOX_GRANT,
     "VAR=HOST", "let the job use a token at HOST[/PATH][,METHOD], without seeing it",
     .widens = true, .omitted = true, .ceiling = CEILING_GIVES, .reserved = OPERATORS_NAMES},
    {"allow-nested", SETTING_FLAG, FIELD(grants.allow_nested), .in = SANDBOX_GRANT | REQUESTS,
     .help = "let the job make namespaces, as browsers and sandboxes do", .widens = true,
     .ceiling = CEILING_GRANTS},
    {"strict", SETTING_FLAG, FIELD(grants.strict), .in = SANDBOX_GRANT | IN_SUBPROJECT | REQUESTS,
     .help = "fail if anything is denied", .ceiling = CEILING_GIVES},
    {"shell-allow", SETTING_LIST, FIELD(shell_allow),
     .in = IN_RUN | IN_SPAWN | IN_TEMPLATE | IN_RUN_REQUEST,
     "PREFIX", "commands that start otherwise need approval", .widens = true},
    {"minimal", SETTING_FLAG, FIELD(minimal), .in = IN_RUN | IN_SPAWN | IN_SAVED,
     .help = "start with no grants, not even the project's"},
    {"template", SETTING_TEXT, FIELD(template), .in = IN_RUN | IN_SPAWN | IN_RUN_REQUEST,
     "NAME", "take a template's grants; run also takes its instructions if you give none",
     .completes = VALUE_TEMPLATE},
    {"no-template", SETTING_FLAG, FIELD(no_template), .in = IN_RUN,
     .help = "offer and apply no template"},
    {"auto-template", SETTING_FLAG, FIELD(auto_template), .in = IN_PROJECT,
     .help = "apply the one template that matches, without asking"},

    /* Limits and budgets. */
    {"memory", SETTING_SIZE, FIELD_AS("grants.memory", grants.limits.memory),
     .in = SANDBOX_GRANT | IN_SUBPROJECT | REQUESTS,
     "SIZE", "end the job if it uses more memory", .ceiling = CEILING_LOWERS},
    {"pids", SETTING_COUNT, FIELD_AS("grants.pids", grants.limits.pids),
     .in = SANDBOX_GRANT | IN_SUBPROJECT | REQUESTS,
     "N", "end the job if it has more processes and threads", .ceiling = CEILING_LOWERS},
    {"disk", SETTING_SIZE, FIELD_AS("grants.disk", grants.limits.disk),
     .in = SANDBOX_GRANT | IN_SUBPROJECT | REQUESTS,
     "SIZE", "end the job if it adds more to its workspace and scratch space", .ceiling = CEILING_LOWERS},
    {"budget-wall-clock", SETTING_SECONDS, FIELD(budget.wall_clock_seconds),
     .in = JOBS | IN_CEILING | REQUESTS,
     "SECONDS", "the worker's time limit (7200 for an agent)", .usual = 900, .ceiling = CEILING_LOWERS},
    {"budget-max-iterations", SETTING_COUNT, FIELD(budget.max_iterations),
     .in = IN_RUN | IN_CEILING | REQUESTS,
     "N", "the most rounds of planning", .usual = 16, .ceiling = CEILING_LOWERS},
    {"budget-max-actions", SETTING_COUNT, FIELD(budget.max_actions),
     .in = IN_RUN | IN_CEILING | REQUESTS,
     "N", "the most steps and commands (500 for an agent)", .usual = 100, .ceiling = CEILING_LOWERS},
    {"budget-max-provider-calls", SETTING_COUNT, FIELD(budget.max_provider_calls),
     .in = JOBS | IN_CEILING | REQUESTS,
     "N", "the most calls to a model (500 for an agent)", .zero_allowed = true, .usual = 64,
     .ceiling = CEILING_LOWERS},
    {"budget-max-provider-calls", SETTING_COUNT, FIELD(budget.max_provider_calls), .in = IN_EXEC,
     "N", "the most calls to a model; no limit by default", .zero_allowed = true, .brokered = true},
    {"budget-tokens", SETTING_COUNT, FIELD_AS("budget.max_tokens", most_tokens),
     .in = BROKERED | REQUESTS,
     "N", "the most tokens that a model reads and writes", .brokered = true, .omitted = true,
     .ceiling = CEILING_LOWERS},

    /* Approval. */
    {"auto-approve", SETTING_FLAG, FIELD(auto_approve), .in = IN_RUN | IN_RUN_REQUEST,
     .help = "land it if it is confirmed, unflagged and only bumps dependencies",
     .ceiling = CEILING_PERMITS},
    {"allow-auto-approve", SETTING_FLAG, FIELD(auto_approve), .in = IN_CEILING,
     .help = "a request may ask for --auto-approve"},
    {"auto-approve-path", SETTING_LIST, FIELD(auto_approve_paths), .in = IN_PROJECT,
     "PATTERN", "what run --auto-approve may also land", .check = check_patterns},
    {"no-ask", SETTING_FLAG, FIELD(no_ask), .in = IN_RUN | IN_RECHECK | IN_RUN_REQUEST,
     .help = "fail rather than wait for an approval"},
    {"policy-read", SETTING_TEXT, FIELD(policy_read), .in = IN_SAVED, .omitted = true},
    {"under-ceiling", SETTING_FLAG, FIELD(under_ceiling), .in = IN_TICKET, .omitted = true},
    {"ceiling-host", SETTING_LIST, FIELD(ceiling_hosts), .in = IN_TICKET, .omitted = true},
    {0},
};
/* clang-format on */
