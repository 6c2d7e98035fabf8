/* `skep run` */
#include "castes/registry.h"
#include "policy/templates.h"
#include "runner/cli/ask.h"
#include "runner/cli/instructions.h"
#include "runner/cli/sequel.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/supervisor/request.h"

/* A template supplies what the command line leaves out. Its grants are the plan's business. */
static int follow_template(const struct template *template, const struct strings *parameters,
                           struct request *request, struct buffer *instructions, struct error *err)
{
    request->caste = request->caste ? request->caste : template->caste;
    if (!request->worker && !request->worker_command && text_is(request->caste, template->caste))
        request->worker = template->worker;
    if (!instructions->length && template->instructions)
        buffer_add_text(instructions, template->instructions);
    else if (parameters->count == 0)
        return 0;
    /* A learned template holds a past run's very words, and {{ in those is only text. */
    if (template->learned && parameters->count == 0)
        return 0;
    auto_free char *filled = template_fill(buffer_text(instructions), parameters, err);
    buffer_resize(instructions, 0);
    return filled ? instructions_add(filled, instructions, err) : -1;
}

/* What the command line says beside the request. */
struct extras {
    struct strings parameters;
    const char *earlier;
    bool json;
};

static int run_request(const struct command_context *context, struct request *request,
                       const struct extras *extras, struct error *err)
{
    const struct strings *parameters = &extras->parameters;
    bool json = extras->json;
    if (extras->earlier && context->operands.count > 1)
        return error_usage(
            err,
            "with --continue, run takes only INSTRUCTIONS: the repository is the earlier run's");
    auto_buffer struct buffer instructions = {0};
    cleanup(template_free) struct template template = {0};
    const char *operand = context->operands.items[extras->earlier ? 0 : 1];
    if (parameters->count && !request->template)
        return error_usage(err, "--param goes with --template");
    if ((text_is(operand, "-")
             ? instructions_read(operand, &instructions, err)
             : instructions_add(operand ? operand : "", &instructions, err)) < 0 ||
        (request->template &&
         (templates_find(&context->store, request->template, &template, err) < 0 ||
          follow_template(&template, parameters, request, &instructions, err) < 0)))
        return -1;
    const struct caste *caste = caste_named(request->caste ? request->caste : DEFAULT_CASTE);
    if (!operand && !instructions.length && caste && caste_needs_instructions(caste)) {
        error_usage(err, "run needs REPO INSTRUCTIONS");
        return error_fix(err,
                         "say what the job should do, or pass - to read that from standard input");
    }
    if (text_is(operand, "-"))
        ask_regain_keyboard();
    request->repo = context->operands.items[0];
    request->instructions = buffer_text(&instructions);
    cleanup(sequel_free) struct sequel sequel = {0};
    if (extras->earlier &&
        sequel_prepare(&sequel, &context->store, extras->earlier, request, err) < 0)
        return -1;
    struct ending ending = {&context->store, NULL, json,
                            !json && !request->no_ask && ask_is_possible(), request->progress};
    request->choose_template = ending.may_ask ? ask_template : NULL;

    /* A reader that leaves must not take the run with it. */
    signal(SIGPIPE, SIG_IGN);
    return ask_until_ended(&ending, pipeline_run(&context->store, request, err), err);
}

int command_run(char *const *argv, struct error *err)
{
    struct request request = {.budget = BUDGET_DEFAULT};
    struct budget *budget = &request.budget;
    int64_t wall_clock_ms = budget->wall_clock_seconds * 1000;
    struct extras extras = {0};
    bool quiet = false;
    const struct option_row options[] = {
        {"caste", "NAME", "the kind of job (skep castes); coding by default",
         .text = &request.caste, .completes = VALUE_CASTE},
        {"worker", "NAME", "a built-in worker (skep workers)", .text = &request.worker,
         .completes = VALUE_WORKER},
        {"worker-cmd", "CMD", "a program that speaks the worker contract",
         .text = &request.worker_command, .completes = VALUE_FILE},
        {"ref", "REF", "the commit to start from; HEAD by default", .text = &request.ref},
        {"diff-base", "REF", "for the verifier or reviewer: the diff from the merge base with REF",
         .text = &request.diff_base},
        {"review-of", "ID", "for the reviewer: that run's change", .text = &request.review_of,
         .completes = VALUE_RUN},
        {"advisories", "PATH", "for audit: an OSV file, folder or export",
         .text = &request.advisories, .completes = VALUE_FILE},
        {"inbox", "FILE", "for the curator: the notes to read", .text = &request.inbox,
         .completes = VALUE_FILE},
        {"fail-on-risk", NULL, "fail the run if it has any risk flag",
         .flag = &request.fail_on_risk},
        {"artifact", "GLOB", "keep the matching files that the job makes",
         .list = &request.artifacts},
        {"verify", "CMD", "the pin for this run, in place of the project's",
         .text = &request.verify, .completes = VALUE_FILE},
        {"verify-timeout", "SECONDS", "the time limit of re-verification (900)",
         .duration_ms = &request.verify_timeout_ms},
        {"continue", "ID", "start from that run's edits and settings; give no REPO",
         .text = &extras.earlier, .completes = VALUE_RUN},
        {"model", "NAME", "the model for this run", .text = &request.model},
        {"broker", "KIND", "let a shell or custom worker call anthropic, openai or ollama",
         .text = &request.broker, .completes = VALUE_PROVIDER},
        {"planning-protocol", "NAME", "plan or react, for --worker ollama",
         .text = &request.planning_protocol, .choices = CHOICES("plan", "react")},
        GRANT_OPTIONS(&request.grants),
        SECRET_OPTION(&request.grants),
        CARRY_OPTION(&request.grants),
        {"shell-allow", "PREFIX", "commands that start otherwise need approval",
         .list = &request.shell_allow},
        {"minimal", NULL, "start with no grants, not even the project's", .flag = &request.minimal},
        {"template", "NAME", "take a template's grants, and its instructions if you give none",
         .text = &request.template, .completes = VALUE_TEMPLATE},
        {"param", "NAME=VALUE", "fill {{NAME}} in those instructions", .list = &extras.parameters},
        {"no-template", NULL, "offer and apply no template", .flag = &request.no_template},
        {"execution-mode", "MODE", "sandbox (an overlay) or workspace (a plain copy)",
         .text = &request.execution_mode, .choices = CHOICES("sandbox", "workspace")},
        {"budget-wall-clock", "SECONDS", "the worker's time limit (900)",
         .duration_ms = &wall_clock_ms},
        {"budget-max-iterations", "N", "(16)", .count = &budget->max_iterations},
        {"budget-max-actions", "N", "(100)", .count = &budget->max_actions},
        {"budget-max-provider-calls", "N", "(64)", .zero_allowed = true,
         .count = &budget->max_provider_calls},
        {"auto-approve", NULL, "land it if it is confirmed, unflagged and only bumps dependencies",
         .flag = &request.auto_approve},
        {"no-ask", NULL, "fail rather than wait for an approval", .flag = &request.no_ask},
        {"quiet", NULL, "show no progress", .flag = &quiet},
        JSON_OPTION(extras.json),
        {0},
    };
    const struct command_line command = {
        "run",
        "REPO INSTRUCTIONS",
        "Runs a job on a commit of REPO, in the sandbox. INSTRUCTIONS of - reads standard input.",
        options,
        .fewest = 1,
        .most = 2,
        .completes = VALUE_REPOSITORY};
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    if (status > 0) {
        budget->wall_clock_seconds = (wall_clock_ms + 999) / 1000;
        request.progress = quiet ? NULL : stderr;
        status = run_request(&context, &request, &extras, err);
    }
    request_free(&request);
    strings_free(&extras.parameters);
    return status;
}
