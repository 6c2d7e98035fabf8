/* A trace: what a job observed of a directory. Each record is a letter for the use, the time of the
 * first such use in nanoseconds, a space, a path within the directory, and a NUL. Two traces, one
 * after the other, are a trace. */
#pragma once

#include <stdint.h>

#include "common/buffer.h"

enum trace_use {
    TRACE_LOOKED = 'l',  /* for its presence, kind, mode or link target */
    TRACE_READ = 'r',    /* or executed */
    TRACE_RAN = 'x',     /* as a program, a script or a makefile; it is also TRACE_READ */
    TRACE_WROTE = 'w',   /* changed, replaced or removed */
    TRACE_LISTED = 'd',  /* the names in it */
    TRACE_INDEXED = 'n', /* the names in it, at every depth */
    TRACE_TOOK = 't',    /* it and all beneath it may have been read or written */
};

/* Sets of them are texts. */
#define TRACE_USES(...) ((const char[]){__VA_ARGS__, '\0'})
#define TRACE_ANY "lrxwdnt"
#define TRACE_NEVER INT64_MAX
/* The most that one job's trace may take. */
#define TRACE_LIMIT (16 * MIB)

struct trace_record {
    const char *path;
    char use;
    int64_t time;
};

/* Sorted by path. It owns the array, and points into the bytes that it was read from. */
struct trace {
    struct trace_record *items;
    size_t count;
};

void trace_add(struct buffer *bytes, enum trace_use use, int64_t time, const char *path);
/* Adds the record that stands in for any that are missing: everything, from the start. */
void trace_add_everything(struct buffer *bytes);

/* False if it is malformed. The caller frees the trace either way. */
bool trace_parse(const char *bytes, size_t length, struct trace *trace);
void trace_free(struct trace *trace);

/* When a path first had one of `uses`, or TRACE_NEVER. */
int64_t trace_first(const struct trace *trace, const char *path, const char *uses);
/* The same for any use of anything beneath a path. */
int64_t trace_first_beneath(const struct trace *trace, const char *path);
