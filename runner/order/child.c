/* Running a ticket in a process of its own: the pipeline blocks signals and sets the umask. */
#include <string.h>
#include <unistd.h>

#include "common/file.h"
#include "common/places.h"
#include "common/process.h"
#include "runner/order/order.h"
#include "runner/store/runs.h"
#include "runner/supervisor/request.h"

pid_t order_start(const struct launch *launch, struct error *err)
{
    auto_json cJSON *ticket = json_copy(launch->ticket);
    json_set_text(ticket, "task_id", launch->task_id);
    auto_free char *packed = json_pack(ticket);
    auto_close int input = memory_file(packed, strlen(packed));
    if (input < 0)
        return error_errno(err, "cannot hand a job to its process");
    auto_free char *program = places_program("skep-runner", err);
    const struct spawn spawn = {.argv = (char *[]){program, "order", NULL},
                                .fds = {input, launch->output, STDERR_FILENO, launch->held},
                                .fd_count = 4,
                                .own_group = true};
    return program ? process_start(&spawn, err) : -1;
}

cJSON *order_outcome(int output, int exit_status, struct error *err)
{
    auto_buffer struct buffer text = {0};
    if (lseek(output, 0, SEEK_SET) < 0 || read_all(output, SIZE_MAX, &text) < 0) {
        error_errno(err, "cannot read what the job's process printed");
        return NULL;
    }
    auto_json cJSON *json = json_unpack(buffer_text(&text), err);
    const cJSON *error = json_get(json, "error");
    if (json_get(json, "task_id"))
        return take(json);
    if (!error) {
        error_set(err, "the job's process ended with status %d, and gave no record", exit_status);
        return NULL;
    }
    error_store(err, 0, json_flag(error, "usage"), "%s", json_text(error, "cause", ""));
    err->fix = json_copy_text(error, "fix");
    return NULL;
}

void order_request(const cJSON *ticket, struct request *request)
{
    const cJSON *budget = json_get(ticket, "budget");
    *request = (struct request){
        .repo = json_text(ticket, "repo", ""),
        .instructions = json_text(ticket, "instructions", ""),
        .caste = json_text(ticket, "caste", NULL),
        .ref = json_text(ticket, "ref", NULL),
        .diff_base = json_text(ticket, "diff_base", NULL),
        .review_of = json_text(ticket, "review_of", NULL),
        .worker = json_text(ticket, "worker", NULL),
        .worker_command = json_text(ticket, "worker_command", NULL),
        .execution_mode = json_text(ticket, "execution_mode", NULL),
        .broker = json_text(ticket, "broker", NULL),
        .model = json_text(ticket, "model", NULL),
        .template = json_text(ticket, "template", NULL),
        .budget = {json_integer(budget, "wall_clock_seconds", 0),
                   json_integer(budget, "max_iterations", 0),
                   json_integer(budget, "max_actions", 0),
                   json_integer(budget, "max_provider_calls", 0)},
        .fail_on_risk = json_flag(ticket, "fail_on_risk"),
        .no_ask = json_flag(ticket, "no_ask"),
        .auto_approve = json_flag(ticket, "auto_approve"),
        .extension = {.task_id = json_text(ticket, "task_id", NULL)},
    };
    grants_from_json(json_get(ticket, "grants"), &request->grants);
    json_strings(ticket, "shell_allow", &request->shell_allow);
    json_strings(ticket, "artifacts", &request->artifacts);
}

static cJSON *resume(const struct store *store, const cJSON *ticket, struct error *err)
{
    auto_json cJSON *pending = runs_find(store, json_text(ticket, "resume", ""), err);
    if (pending && record_state(pending) == STATE_PENDING_APPROVAL)
        return pipeline_resume(store, pending, json_text(ticket, "task_id", NULL),
                               json_text(ticket, "actor", ""), false, NULL, err);
    if (pending)
        error_usage(err, "the run that this was to resume has since been decided on");
    return NULL;
}

static cJSON *run_ticket(struct store *store, struct error *err)
{
    auto_buffer struct buffer text = {0};
    if (read_all(STDIN_FILENO, SIZE_MAX, &text) < 0) {
        error_errno(err, "cannot read the job");
        return NULL;
    }
    auto_json cJSON *ticket = json_unpack(buffer_text(&text), err);
    if (!ticket || store_open(store, NULL, err) < 0)
        return NULL;
    if (json_get(ticket, "resume"))
        return resume(store, ticket, err);
    cleanup(request_free) struct request request;
    order_request(ticket, &request);
    return pipeline_run(store, &request, err);
}

int command_order(char *const *argv, struct error *err)
{
    if (*argv)
        return error_usage(err, "this program is started by skep; see: skep --help");
    signal(SIGPIPE, SIG_IGN);
    cleanup(store_close) struct store store = {0};
    auto_error struct error failure = {0};
    auto_json cJSON *outcome = run_ticket(&store, &failure);
    int status = outcome         ? state_exit_code(record_state(outcome))
                 : failure.usage ? EXIT_USAGE
                                 : state_exit_code(STATE_FAILED);
    if (!outcome) {
        outcome = json_object();
        cJSON *error = json_set(outcome, "error", json_object());
        json_set_text(error, "cause", failure.cause);
        json_set_text(error, "fix", failure.fix);
        json_set_flag(error, "usage", failure.usage);
    }
    json_show(stdout, outcome);
    return status;
}
