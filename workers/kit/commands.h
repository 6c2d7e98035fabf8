/* Running commands on the record: each is announced in the event log and listed in the result.
 * A `purpose` is a string literal, and is also the heartbeat's phase. The caller frees each
 * `ending`, even after an error. */
#pragma once

#include "workers/kit/relay.h"
#include "workers/kit/work.h"

/* Later commands run unlisted, so that the log and the result stay within their limits. */
#define LISTED_COMMANDS_LIMIT 500

/* A status other than 0 is no error: only a program that could not start is. */
int work_run(struct work *work, const char *purpose, const struct launch *launch,
             struct ending *ending, struct error *err);
int work_run_shell(struct work *work, const char *purpose, const char *command,
                   struct ending *ending, struct error *err);

/* The two halves of that record, for a command that an agent runs itself. Call the second only if
 * the first says that the command is listed. */
bool work_announce_command(struct work *work, const char *purpose, const char *command);
void work_record_command(struct work *work, const char *purpose, const char *command,
                         const struct ending *ending, int64_t duration_ms);

/* Runs shell commands until one fails, which is an error, and records that as the verification. */
int work_verify(struct work *work, const struct strings *commands, struct error *err);
