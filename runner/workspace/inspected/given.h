/* The workspace that an inspection is given. */
#pragma once

#include "runner/workspace/workspace.h"

/* Its snapshot has no repository. An inspection ends with its process, so nothing frees this. */
struct given {
    struct snapshot snapshot;
    struct workspace workspace;
};

/* Takes what workspace_describe put, as the last fields of a request, and opens the directories. */
int given_take(struct given *given, struct message *request, struct error *err);
