/* The run fixture, with a skill called `check` in repo/, and remote.git, a bare clone of it.
 * $START is their commit, and $REMOTE the clone's URL. */
#pragma once

#include "tests/system/agents/model.h"

#define PHASE_SUITE(name) TestSuite(name, .init = phase_enter, .fini = fixture_leave)

#define SKILL "repo/.farmerspec/check/"
#define OUTPUTS "outputs: {type: object, required: [ok], properties: {ok: {type: boolean}}}\n"
#define GOOD_REPLY "{'say': '{\"status\": \"success\", \"result\": {\"ok\": true}}'}"
#define WRITES_A_FILE "{'write': 'new.txt', 'text': 'new\\n'}, " GOOD_REPLY
#define TELEMETRY "state/.farmercode/runs/one/"
#define S3_PORT 8333

/* With the stand-in for Claude Code. */
void phase_enter(void);
/* After model_enter, for a test that brings its own Claude Code. */
void scene_set(void);
/* Commits what has changed in repo/, pushes it, and moves $START there. */
void scene_publish(void);

/* Sets the AWS_* variables for a server on S3_PORT. */
void s3_configure(void);
/* The same, and starts s3.py there. */
void s3_start(void);

/* The command line of a phase called `one`, for the branch `work`. */
const char *phase_command(const char *options);
/* Runs it. It must print a result. */
struct ended phase(const char *options);
/* The commit of the remote's branch `work`, or "". */
const char *pushed(void);

/* It fails, pushes nothing, and gives the start commit. */
#define expect_phase_failure(run, reason, words)                                                   \
    do {                                                                                           \
        const struct ended failed = (run);                                                         \
        expect_status(failed.ran, 3);                                                              \
        expect_has(field(failed.record, "error"), words);                                          \
        expect_field(failed, "reason", reason);                                                    \
        expect_field(failed, "sha", sh_ok("echo $START"));                                         \
        expect_text(pushed(), "");                                                                 \
    } while (0)
