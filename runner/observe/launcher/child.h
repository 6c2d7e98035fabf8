/* Running a program in our place, while we see what it prints. */
#pragma once

#include "common/buffer.h"
#include "common/text.h"

/* Fill in the first group of members, which it borrows, and leave the rest zeroed. */
struct child {
    const char *program;
    char *const *argv;
    const char *hidden, *shown; /* if not NULL, the first is passed on as the second */
    const char *fifo;           /* if not NULL, one to make for the program to write to */

    struct buffer printed; /* the last several MiB */
    struct buffer logged;  /* what came through the FIFO */
    int status;            /* as from waitpid */
};

#define auto_child cleanup(child_free)

/* Passes on its output and our signals until it ends. Output to a terminal is left alone.
 * Returns -1, having started nothing, if it cannot be watched. */
int child_run(struct child *child);
/* Gives its exit code for main to return, or dies of the signal that it died of. */
int child_follow(const struct child *child);
void child_free(struct child *child);

/* The lines that a program prints, if it succeeds. Empty ones are kept. */
bool child_ask(char *const *argv, struct strings *lines);
