/* What the tests of `skep agent spawn` share, on top of the run fixture. */
#pragma once

#include "tests/system/run/fixture.h"

#define LABELS "--task-id T --workspace-id W --project-id P"
#define SPAWN                                                                                      \
    "skep agent spawn --caller-role chief_of_staff --target-role software_engineer " LABELS

/* Makes these shell commands the subprocess adapter's program, and that the default adapter. */
void agent_is(const char *commands);
/* SPAWN OPTIONS, which must print a result. $ID is then its run_id. */
struct ended spawn_with(const char *options);
/* Both of those. */
struct ended spawn_script(const char *options, const char *commands);
/* The record of the run $ID. */
struct ended spawn_record(void);

#define expect_no_runs() expect_text(sh_ok("skep status --json"), "[]")
#define expect_blocked(run, words)                                                                 \
    do {                                                                                           \
        const struct ended checked = (run);                                                        \
        expect_status(checked.ran, 3);                                                             \
        expect_field(checked, "status", "blocked");                                                \
        expect_has(field(checked.record, "error"), words);                                         \
    } while (0)
