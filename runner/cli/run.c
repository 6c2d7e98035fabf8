/* `skep run` */
#include <errno.h>
#include <iconv.h>
#include <string.h>
#include <unistd.h>

#include "castes/registry.h"
#include "common/beneath.h"
#include "common/file.h"
#include "common/utf8.h"
#include "runner/cli/commands.h"
#include "runner/cli/prelude.h"
#include "runner/cli/show.h"
#include "runner/supervisor/request.h"

/* PowerShell and Notepad save text so. The byte-order mark leaves no doubt. */
static void decode_utf16(struct buffer *text)
{
    if (!text_starts(buffer_text(text), "\xff\xfe") && !text_starts(buffer_text(text), "\xfe\xff"))
        return;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return;
    auto_buffer struct buffer decoded = {0};
    size_t left = text->length, room = 2 * text->length;
    char *in = text->data, *out = buffer_reserve(&decoded, room);
    if (iconv(converter, &in, &left, &out, &room) == 0) {
        buffer_resize(text, 0);
        buffer_add(text, decoded.data, (size_t)(out - decoded.data));
    }
    iconv_close(converter);
}

static int read_instructions(const char *operand, struct buffer *text, struct error *err)
{
    if (!text_is(operand, "-")) {
        buffer_add_text(text, operand);
    } else if (read_all(STDIN_FILENO, TASK_INSTRUCTIONS_LIMIT, text) < 0) {
        auto_free char *limit = size_text(TASK_INSTRUCTIONS_LIMIT);
        return errno == EFBIG
                   ? error_usage(err, "the instructions are longer than the limit of %s", limit)
                   : error_errno(err, "cannot read the instructions from standard input");
    }
    decode_utf16(text);
    const char *bytes = buffer_text(text);
    buffer_drop_front(text, utf8_bom_length(bytes, text->length));
    size_t valid = utf8_valid_length(bytes, strlen(bytes)), line = 1;
    if (valid == text->length)
        return 0;
    for (size_t i = 0; i < valid; i++)
        line += bytes[i] == '\n';
    error_usage(err, "the instructions are not UTF-8 text: line %zu has the byte 0x%02x", line,
                (unsigned char)bytes[valid]);
    return error_fix(err, "convert them with iconv; to patch such a file, mark it binary in "
                          ".git/info/attributes and use git diff --binary");
}

static int run_request(const struct prelude *prelude, struct request *request, bool json,
                       struct error *err)
{
    auto_buffer struct buffer instructions = {0};
    const char *operand = prelude->operands.items[1];
    const struct caste *caste = caste_named(request->caste ? request->caste : DEFAULT_CASTE);
    if (!operand && caste && !caste->runs_pin) {
        error_usage(err, "run needs REPO INSTRUCTIONS");
        return error_fix(err,
                         "say what the job should do, or pass - to read that from standard input");
    }
    if (read_instructions(operand ? operand : "", &instructions, err) < 0)
        return -1;
    request->repo = prelude->operands.items[0];
    request->instructions = buffer_text(&instructions);

    /* A reader that leaves must not take the run with it. */
    signal(SIGPIPE, SIG_IGN);
    auto_json cJSON *record = pipeline_run(&prelude->store, request, err);
    if (!record)
        return -1;
    if (json) {
        json_show(stdout, record);
    } else {
        show_verdict(record, false);
        show_next(record, false);
    }
    return state_exit_code(record_state(record));
}

int command_run(char *const *argv, struct error *err)
{
    struct request request = {.budget = BUDGET_DEFAULT};
    struct budget *budget = &request.budget;
    int64_t wall_clock_ms = budget->wall_clock_seconds * 1000;
    bool quiet = false, json = false;
    const struct option_row options[] = {
        {"caste", "NAME", "the kind of job (skep castes); coding by default",
         .text = &request.caste},
        {"worker", "NAME", "a built-in worker (skep workers)", .text = &request.worker},
        {"worker-cmd", "CMD", "a program that speaks the worker contract",
         .text = &request.worker_command},
        {"ref", "REF", "the commit to start from; HEAD by default", .text = &request.ref},
        {"verify", "CMD", "the pin for this run, in place of the project's",
         .text = &request.verify},
        {"verify-timeout", "SECONDS", "the time limit of re-verification (900)",
         .duration_ms = &request.verify_timeout_ms},
        GRANT_OPTIONS(&request.grants),
        {"execution-mode", "MODE", "sandbox (an overlay) or workspace (a plain copy)",
         .text = &request.execution_mode},
        {"budget-wall-clock", "SECONDS", "the worker's time limit (900)",
         .duration_ms = &wall_clock_ms},
        {"budget-max-iterations", "N", "(16)", .count = &budget->max_iterations},
        {"budget-max-actions", "N", "(100)", .count = &budget->max_actions},
        {"budget-max-provider-calls", "N", "(64)", .zero_allowed = true,
         .count = &budget->max_provider_calls},
        {"auto-approve", NULL, .unbuilt = "land a run with: skep review ID --approve"},
        {"quiet", NULL, "show no progress", .flag = &quiet},
        JSON_OPTION(json),
        {0},
    };
    const struct command_line command = {
        "run",
        "REPO INSTRUCTIONS",
        "Runs a job on a commit of REPO, in the sandbox. INSTRUCTIONS of - reads standard input.",
        options,
        .fewest = 1,
        .most = 2};
    auto_prelude struct prelude prelude = {0};
    int status = prelude_open(&prelude, &command, argv, err);
    if (status > 0) {
        budget->wall_clock_seconds = (wall_clock_ms + 999) / 1000;
        request.progress = quiet ? NULL : stderr;
        status = run_request(&prelude, &request, json, err);
    }
    grants_free(&request.grants);
    return status;
}
