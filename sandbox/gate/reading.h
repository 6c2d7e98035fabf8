/* What a parser makes of the bytes that a job has sent so far. */
#pragma once

/* The most that is held back while a parser waits for the rest. */
#define LONGEST_OPENING (64 * KIB)

enum reading {
    READING_INCOMPLETE,
    READING_INVALID,
    READING_DONE,
};
