/* One request and its reply, as the handlers see them. They never touch a connection.
 * The struct owns its members, but for the server. */
#pragma once

#include "runner/record/record.h"
#include "runner/serve/caller.h"

/* The one type that may run scripts: see http.c. */
#define PAGE_TYPE "text/html; charset=utf-8"

struct reply {
    int status;
    const char *type;
    struct strings headers; /* a name, then its value */
    /* The body is the stream if there is one, else the file if there is one, else the buffer. */
    struct stream *stream;
    int file;
    int64_t offset, length;
    struct buffer body;
};

struct call {
    struct server *server;
    char *id, *name; /* the path's {id} and {name} */
    cJSON *query;    /* objects of strings */
    cJSON *headers;  /* by their names in lower case */
    struct buffer body;
    struct caller caller; /* set by routes_admit */
    struct record *run;   /* the record that `id` names */
    struct reply reply;
    pid_t child; /* that works out the answer, or 0 */
    int output;  /* the child's */
    /* Of a search that gave CALL_AGAIN only so that others get a turn. */
    cJSON *found;
    char *searched_to;
};

void call_free(struct call *call);

/* stream_read on the reply's stream, which ends once the caller's token is no longer good. */
ssize_t call_read_stream(struct call *call, char *out, size_t room);

bool call_child_has_ended(const struct call *call);
/* Gives its exit status. */
int call_reap_child(struct call *call);

/* Sets the reply's status, and is -1 like error_set. */
#define call_refuse(call, code, err, ...)                                                          \
    ((call)->reply.status = (code), error_usage(err, __VA_ARGS__))

/* Reads a whole number from the query into `value`, if it is there. */
int call_number(const struct call *call, const char *key, int64_t least, int64_t most,
                int64_t *value, struct error *err);
/* `what` names it in the error. */
int whole_number_read(const char *what, const char *text, int64_t least, int64_t most,
                      int64_t *value, struct error *err);
/* The body, for the caller to free. None stands for an empty object. */
cJSON *call_json(const struct call *call, struct error *err);

void reply_clear(struct reply *reply);
void reply_header(struct reply *reply, const char *name, const char *value);
/* Gives 0, for a handler to return. */
int reply_json(struct reply *reply, int status, const cJSON *json);
int reply_record(struct call *call, int status, const struct record *record);
/* Unless the reply has a status, that follows from the kind of error: 400, 403 or 500. */
void reply_error(struct reply *reply, const struct error *err);
