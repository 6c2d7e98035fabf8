/* An error as a value: its cause, and the next step for the user. The struct owns both texts.
 * A function that takes a `struct error *` returns -1 or NULL exactly when it has filled it. */
#pragma once

#include "common/memory.h"

struct error {
    char *cause;
    char *fix;  /* may be NULL */
    int number; /* errno, where a system call failed */
    bool usage; /* the user's request was wrong, and nothing was started */
};

#define auto_error cleanup(error_clear)

PRINTF(4, 5) void error_store(struct error *err, int number, bool usage, const char *pattern, ...);
PRINTF(2, 3) void error_store_fix(struct error *err, const char *pattern, ...);
PRINTF(2, 3) void error_store_context(struct error *err, const char *pattern, ...);

/* Each is -1. They are macros so that the compiler and the analyser can see that. */
#define error_set(err, ...) (error_store(err, 0, false, __VA_ARGS__), error_status())
#define error_usage(err, ...) (error_store(err, 0, true, __VA_ARGS__), error_status())
/* Appends the text for errno. */
#define error_errno(err, ...) (error_store(err, -1, false, __VA_ARGS__), error_status())
/* These two add to an error that is already set. */
#define error_fix(err, ...) (error_store_fix(err, __VA_ARGS__), error_status())
#define error_context(err, ...) (error_store_context(err, __VA_ARGS__), error_status())

static inline int error_status(void)
{
    return -1;
}

/* "cause; fix" on one line, for a summary. The caller frees it. */
char *error_text(const struct error *err);

/* Writes to standard error, with control characters made visible. */
void error_print(const struct error *err);
void error_clear(struct error *err);
