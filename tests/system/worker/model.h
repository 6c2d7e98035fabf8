/* A scripted stand-in for all three model APIs, on loopback in a namespace with nothing else.
 * JSON here is written as `quoted` takes it. What is returned lives until scratch_leave. */
#pragma once

#include "tests/system/worker/drive.h"

#define MODEL_KINDS ((const char *[]){"anthropic", "openai", "ollama"})

/* These add to the script, which the next run uses up. Each reply costs 10 tokens in and 5 out. */
void model_says(const char *text);
/* {'text', 'cut': true}, {'status', 'headers', and 'error' or 'body'} or {'hang_up': true}. */
void model_responds(const char *response);

/* Runs skep-worker-web with a provider of that kind. `settings` are arguments for env. */
struct ran model_serve(const char *kind, const char *settings, const char *arguments);
struct driven model_drive(const char *kind, struct drive drive);
/* Makes `drive` resume from the checkpoint of the last run. */
void model_resume(struct drive *drive);

/* Of the last run. A request has its path, headers and body. */
size_t model_calls(void);
const char *model_request(int index, const char *path);
/* The last message of a request. */
const char *model_heard(int index);
