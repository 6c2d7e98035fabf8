#include "workers/kit/checkpoint.h"

#include <string.h>

#define CHECKPOINT_VERSION 1

static const struct json_field checkpoint_fields[] = {
    {.key = "version", .kind = JSON_INTEGER},
    {.key = "plan_sha256"},
    {0},
};

static struct digest instructions_digest(const struct task *task)
{
    return digest_bytes(task->instructions, strlen(task->instructions));
}

static int check_origin(const struct task *task, struct error *err)
{
    const cJSON *checkpoint = task->resume_checkpoint;
    if (json_check(checkpoint, checkpoint_fields, err) < 0)
        return -1;
    if (json_integer(checkpoint, "version", 0) != CHECKPOINT_VERSION)
        return error_set(err, "its version is not %d", CHECKPOINT_VERSION);
    struct digest instructions = instructions_digest(task);
    if (!text_is(json_text(checkpoint, "plan_sha256", NULL), instructions.hex))
        return error_set(err, "it was made for another plan");
    return 0;
}

int checkpoint_read(const struct task *task,
                    int (*restore)(const cJSON *progress, void *context, struct error *err),
                    void *context, struct error *err)
{
    if (!task->resume_of || !task->resume_checkpoint)
        return 0;
    if (check_origin(task, err) == 0 && restore(task->resume_checkpoint, context, err) == 0)
        return 0;
    err->usage = true;
    error_context(err, "cannot resume from the checkpoint");
    return error_fix(err, "start the plan again with skep run");
}

void checkpoint_leave(struct work *work, cJSON *progress)
{
    struct digest instructions = instructions_digest(work->task);
    auto_json cJSON *json = json_object();
    cJSON *checkpoint = json_set(json, "resume_checkpoint", progress);
    json_set_integer(checkpoint, "version", CHECKPOINT_VERSION);
    json_set_text(checkpoint, "plan_sha256", instructions.hex);

    auto_error struct error err = {0};
    if (work_attach_json(work, RESUME_CHECKPOINT, json, &err) < 0)
        work_note("%s; a resumed run would start from the first step", err.cause);
}
