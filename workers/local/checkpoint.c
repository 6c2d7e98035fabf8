#include "workers/local/checkpoint.h"

#include <string.h>

#define CHECKPOINT_VERSION 1

static const struct json_field checkpoint_fields[] = {
    {.key = "version", .kind = JSON_INTEGER},
    {.key = "plan_sha256"},
    {.key = "steps_done", .kind = JSON_INTEGER},
    {0},
};

static struct digest plan_digest(const struct task *task)
{
    return digest_bytes(task->instructions, strlen(task->instructions));
}

static int read_progress(const struct task *task, struct steps *steps, struct error *err)
{
    const cJSON *checkpoint = task->resume_checkpoint;
    if (json_check(checkpoint, checkpoint_fields, err) < 0)
        return -1;
    if (json_integer(checkpoint, "version", 0) != CHECKPOINT_VERSION)
        return error_set(err, "its version is not %d", CHECKPOINT_VERSION);
    struct digest plan = plan_digest(task);
    if (!text_is(json_text(checkpoint, "plan_sha256", NULL), plan.hex))
        return error_set(err, "it was made for another plan");
    int64_t done = json_integer(checkpoint, "steps_done", 0);
    if (done < 0 || done > (int64_t)steps->count)
        return error_set(err, "steps_done must be from 0 to %zu", steps->count);
    steps->done = (size_t)done;
    return 0;
}

int checkpoint_read(const struct task *task, struct steps *steps, struct error *err)
{
    if (!task->resume_of || !task->resume_checkpoint || read_progress(task, steps, err) == 0)
        return 0;
    err->usage = true;
    error_context(err, "cannot resume from the checkpoint");
    return error_fix(err, "start the plan again with skep run");
}

void checkpoint_leave(struct work *work, const struct steps *steps)
{
    struct digest plan = plan_digest(work->task);
    auto_json cJSON *json = json_object();
    cJSON *checkpoint = json_set(json, "resume_checkpoint", json_object());
    json_set_integer(checkpoint, "version", CHECKPOINT_VERSION);
    json_set_text(checkpoint, "plan_sha256", plan.hex);
    json_set_integer(checkpoint, "steps_done", (int64_t)steps->done);

    auto_error struct error err = {0};
    if (work_attach_json(work, RESUME_CHECKPOINT, json, &err) < 0)
        work_note("%s; a resumed run would start from the first step", err.cause);
}
