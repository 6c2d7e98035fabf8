/* Reading a run's events from its evidence while they grow: a page at a time, or as server-sent
 * events. An event's `position` counts from 1. */
#pragma once

#include "runner/record/record.h"
#include "runner/serve/server.h"

struct stream;

/* It starts after that position, and counts among the server's streams until it is closed. */
struct stream *stream_open(struct server *server, const struct record *record, int64_t after);
/* Takes NULL too. */
void stream_close(struct stream *stream);

/* The next event, with its `position` and `description`, for the caller to free; or NULL if there
 * is none yet. */
cJSON *stream_next(struct stream *stream);

/* Gives how many bytes of text/event-stream it wrote, which is 0 if there is no news; or -1 after
 * the last. */
ssize_t stream_read(struct stream *stream, char *out, size_t room);
