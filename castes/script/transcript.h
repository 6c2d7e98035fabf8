/* A script's output, kept as an artifact up to a limit. The struct owns its members. */
#pragma once

#include "workers/kit/kept_file.h"

struct transcript {
    struct kept_file file;
    size_t room;
    bool cut;             /* the file ends with a line that says so */
    struct error failure; /* of a write, after which nothing more is kept */
};

/* The file never grows past `limit` bytes, which must leave room for that line. */
int transcript_open(struct transcript *transcript, int top, const char *path, size_t limit,
                    struct error *err);
/* A listener for a launch, whose context is the transcript. */
void transcript_add(void *context, const char *bytes, size_t length);
void transcript_close(struct transcript *transcript);
