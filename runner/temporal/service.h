/* The calls that an activity worker makes to Temporal. An error's number is a grpc_status. */
#pragma once

#include "common/json.h"
#include "runner/temporal/grpc.h"

/* It borrows its texts. */
struct service {
    struct channel channel;
    const char *name_space;
    const char *task_queue;
    const char *identity;
};

/* One attempt at an activity. It owns its members. */
struct activity {
    struct buffer token;
    char *type;
    char *name; /* the same for every attempt, and for no other activity */
    int attempt;
    cJSON *input; /* NULL if it is not one value of JSON, */
    char *fault;  /* and then this says why */
    /* Each is 0 if there is none. */
    int64_t time_left_ms;
    int64_t heartbeat_timeout_ms;
};

/* Reads the reply to a poll. Gives 1, or 0 if it holds no task. */
int activity_read(struct activity *activity, const struct buffer *reply, struct error *err);
void activity_free(struct activity *activity);

/* Whether the server answers, takes our credentials and has the namespace. */
int service_check(struct service *service, struct error *err);

/* Waits up to about a minute, or until `interrupt` is readable. Gives 1 with a task, or 0. */
int service_poll(struct service *service, int interrupt, struct activity *activity,
                 struct error *err);

enum pulse {
    PULSE_GO_ON,
    PULSE_CANCEL,
    PULSE_SET_ASIDE, /* it was paused or reset, and will be tried again */
};

/* Gives a pulse, or -1. */
int service_heartbeat(struct service *service, const struct activity *activity,
                      const cJSON *details, int64_t timeout_ms, struct error *err);

int service_complete(struct service *service, const struct activity *activity, const cJSON *result,
                     struct error *err);
/* `failure` is {"type", "message", "retryable", "details"}. */
int service_fail(struct service *service, const struct activity *activity, const cJSON *failure,
                 struct error *err);
int service_confirm_cancel(struct service *service, const struct activity *activity,
                           struct error *err);
