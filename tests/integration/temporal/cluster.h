/* The phase scene, with Temporal's development server. $REMOTE is registered for each worker. */
#pragma once

#include "tests/system/phase/scene.h"

#define CLUSTER_SUITE(name) TestSuite(name, .init = cluster_enter, .fini = fixture_leave)
#define TEMPORAL "\"$BUILD/integration/servers/bin/temporal\" "

void cluster_enter(void);
/* Starts the server `temporal`. After a stop, it comes back with what it had. */
void temporal_start(void);

/* Starts a worker with the state directory state-NAME, and waits until it serves. */
void worker_start(const char *name, const char *options);
/* The runs in that directory, newest first. */
const cJSON *worker_runs(const char *name);

/* Schedules the activity `job`. `members` are those of its argument, with ' for each quote; the
 * shell expands them. `options` are those of `temporal activity start`. */
void job_start(const char *type, const char *members, const char *options);
/* Waits for it. Gives its "result" or its "failure", in an object. */
const cJSON *job_await(void);
/* Both, with no retry. */
const cJSON *job_do(const char *type, const char *members);
/* What the server says of it now. */
const cJSON *job_describe(void);

#define ON_REMOTE "'repo': '$REMOTE', "
#define SCRIPT(text) ON_REMOTE "'caste': 'script', 'instructions': 'Language: sh\\n" text "'"
#define FAILURE(member) "failure.applicationFailureInfo." member
