/* Parsing the responses of a phase's agent, and judging its reply. */
#pragma once

#include "runner/readers/responses.h"

/* It owns its members. */
struct responses {
    struct buffer line; /* as much of it as has come */
    struct buffer thinking;
    char *reply; /* NULL if it gave none */
};

/* Takes the next bytes of Claude Code's stream of JSON lines. */
void responses_add(struct responses *responses, const char *bytes, size_t left);
/* For a last line that has no newline. */
void responses_end_line(struct responses *responses);
void responses_free(struct responses *responses);

/* Fills a zeroed `reply` from the agent's last message, which may be NULL. */
void responses_judge(const char *message, const cJSON *outputs, struct skill_reply *reply);
