/* The inspector's side: the operations that it performs. See inspector.h for adding one. */
#pragma once

#include "runner/inspector/channel.h"

/* One request to an operation. */
struct operation_call {
    struct message request, answer;
    void *state; /* NULL at first, and kept between the requests of one inspection */
    struct inspector_channel channel;
};

/* Takes the request's fields, and puts the answer's. Its error reaches the caller as it is. */
typedef int operation_function(struct operation_call *call, struct error *err);

struct operation {
    const char *name;
    operation_function *perform;
};

/* Sends a part ahead of the answer, and empties it: for what may not fit in one message. */
int operation_send_part(struct operation_call *call, struct message *part, struct error *err);

/* The whole of skep-inspector's work. The table ends with a zeroed row. Gives the exit status. */
int operations_serve(const struct operation *operations);
