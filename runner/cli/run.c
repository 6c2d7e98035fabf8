/* `skep run` */
#include <signal.h>
#include <string.h>

#include "runner/cli/ask.h"
#include "runner/command/commands.h"
#include "runner/command/context.h"
#include "runner/command/instructions.h"
#include "runner/command/last.h"
#include "runner/supervisor/pipeline.h"
#include "runner/supervisor/plan/policy.h"

/* What the command line says beside the settings. It owns its lists. */
struct extras {
    struct strings parameters, workers;
    const char *earlier;
    bool quiet, json;
};

static int follow_template(const struct store *store, const struct strings *parameters,
                           struct settings *settings, struct buffer *instructions,
                           struct error *err)
{
    cleanup(template_free) struct template template = {0};
    if (!settings->template)
        return parameters->count ? error_usage(err, "--param goes with --template") : 0;
    if (templates_find(store, settings->template, &template, err) < 0)
        return -1;
    auto_free char *text =
        template_follow(&template, parameters, buffer_text(instructions), settings, err);
    buffer_free(instructions);
    return text ? instructions_add(text, instructions, err) : -1;
}

static bool names_repo(const struct command_context *context, const struct extras *extras)
{
    return !extras->earlier || context->operands.count > 1;
}

static int read_instructions(const struct command_context *context, const struct extras *extras,
                             struct settings *settings, struct buffer *text, struct error *err)
{
    const char *operand = !context->operands.count
                              ? NULL
                              : context->operands.items[names_repo(context, extras) ? 1 : 0];
    if ((text_is(operand, "-") ? instructions_read(operand, text, err)
                               : instructions_add(operand ? operand : "", text, err)) < 0 ||
        follow_template(&context->store, &extras->parameters, settings, text, err) < 0)
        return -1;
    const struct caste *caste = caste_named(settings->caste ? settings->caste : DEFAULT_CASTE);
    if (!operand && !text->length && !settings->interactive && caste &&
        caste_needs_instructions(caste)) {
        error_usage(err, "run needs REPO INSTRUCTIONS");
        return error_fix(err,
                         "say what the job should do, or pass - to read that from standard input");
    }
    if (text_is(operand, "-"))
        ask_regain_keyboard();
    return 0;
}

static int run_job(const struct command_context *context, struct settings *settings,
                   const struct extras *extras, struct error *err)
{
    const struct store *store = &context->store;
    auto_buffer struct buffer instructions = {0};
    const char *worker = extras->workers.count ? extras->workers.items[0] : NULL;
    settings->worker = worker ? copy_span(worker, strcspn(worker, "=")) : NULL;
    const struct policy_subject subject = {
        context->operands.count && names_repo(context, extras) ? context->operands.items[0] : NULL,
        .earlier = extras->earlier};
    if (policy_take(settings, IN_RUN, store, subject, err) < 0)
        return -1;
    if (!context->operands.count && !(extras->earlier && settings->interactive)) {
        error_usage(err, "run needs REPO%s", settings->interactive ? "" : " INSTRUCTIONS");
        return error_fix(err, "see: skep run --help");
    }
    if (last_resolve(store, &settings->review_of, err) < 0 ||
        read_instructions(context, extras, settings, &instructions, err) < 0)
        return -1;
    const struct ending ending = {store, NULL, extras->json,
                                  !extras->json && !settings->no_ask && ask_is_possible(),
                                  extras->quiet ? NULL : stderr};
    auto_request struct request request = request_new(settings);
    request.source.repo = names_repo(context, extras) ? context->operands.items[0] : NULL;
    request.instructions = buffer_text(&instructions);
    request.workers = &extras->workers;
    request.progress = ending.progress;
    request.choose_template = ending.may_ask ? ask_template : NULL;

    /* A reader that leaves must not take the run with it. */
    signal(SIGPIPE, SIG_IGN);
    return ask_until_ended(&ending,
                           extras->earlier
                               ? pipeline_continue(store, &request, extras->earlier, err)
                               : pipeline_group(store, &request, err),
                           err);
}

/* Only here may --worker be repeated. */
static void gather_workers(struct option_row *shared, struct strings *workers)
{
    while (!text_is(shared->name, "worker"))
        shared++;
    *shared = (struct option_row){"worker", "NAME[=MODEL]",
                                  "a built-in worker (skep workers); repeat it for --attempts",
                                  .completes = shared->completes, .list = workers};
}

int command_run(char *const *argv, struct error *err)
{
    auto_settings struct settings settings = settings_new();
    auto_free struct option_row *shared = settings_options(&settings, IN_RUN);
    struct extras extras = {0};
    gather_workers(shared, &extras.workers);
    const struct option_row options[] = {
        {"continue", "ID", "start from that run's edits and settings; give REPO only if it moved",
         .text = &extras.earlier, .completes = VALUE_RUN},
        {"param", "NAME=VALUE", "fill {{NAME}} in a template's instructions",
         .list = &extras.parameters},
        {"quiet", NULL, "show no progress", .flag = &extras.quiet},
        JSON_OPTION(extras.json),
        {0},
    };
    const struct command_line command = {
        "run",
        "REPO [INSTRUCTIONS]",
        "Runs a job on a commit of REPO, in the sandbox. INSTRUCTIONS of - reads standard input.",
        options,
        .most = 2,
        .more_options = shared,
        .completes = VALUE_REPOSITORY};
    auto_context struct command_context context = {0};
    int status = command_context_open(&context, &command, argv, err);
    if (status > 0)
        status = run_job(&context, &settings, &extras, err);
    strings_free(&extras.parameters);
    strings_free(&extras.workers);
    return status;
}
