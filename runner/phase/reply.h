/* What the agent of a phase said: read from its responses, and checked against the contract. */
#pragma once

#include "common/json.h"

/* Owns its members. */
struct transcript {
    struct buffer thinking;
    char *reply; /* NULL if it gave none */
};

/* Reads Claude Code's stream of JSON lines from the start of a regular file. */
int transcript_read(struct transcript *transcript, int fd, struct error *err);
void transcript_free(struct transcript *transcript);

/* Gives {"valid", "error", "status", "result"}, which the caller frees. The last two are the
 * reply's, as far as it has them. */
cJSON *reply_validate(const char *reply, const cJSON *outputs);

/* Whether a reply's status says that the work was not done. */
bool reply_admits_failure(const char *status);
