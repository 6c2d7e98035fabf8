/* skep-sandbox: `skep exec`, and the supervisor's way of running a job (see job.h). */
#include <string.h>

#include "common/file.h"
#include "common/process.h"
#include "sandbox/sandbox.h"

static int run_supervised(struct error *err)
{
    auto_buffer struct buffer text = {0};
    auto_close int description = JOB_FD;
    if (read_all(description, SIZE_MAX, &text) < 0)
        return error_errno(err, "cannot read the job's description");
    auto_json cJSON *json = json_unpack(buffer_text(&text), err);
    if (!json)
        return error_context(err, "the job's description");
    cleanup(job_free) struct job job = {0};
    job_from_json(json, &job);
    if (job.argv.count == 0)
        return error_set(err, "the job has no command");

    auto_json cJSON *report = sandbox_run(&job, REPORT_FD);
    auto_free char *packed = json_pack(report);
    if (write_all(REPORT_FD, packed, strlen(packed)) < 0)
        return error_errno(err, "cannot send the job's report");
    return 0;
}

int main(int argc, char **argv)
{
    process_secure_stdio();
    if (argc >= 2 && text_is(argv[1], "exec"))
        return exec_main(argv + 2);
    auto_error struct error err = {0};
    if (argc != 2 || !text_is(argv[1], "job"))
        error_usage(&err, "skep-sandbox is started by skep; see: skep exec --help");
    else if (run_supervised(&err) == 0)
        return 0;
    error_print(&err);
    return EXIT_SANDBOX;
}
