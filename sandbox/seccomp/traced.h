/* A call that pid 1 sees first when a job is traced. rules.h lists them. */
#pragma once

enum effect {
    EFFECT_LOOKS,
    EFFECT_OPENS, /* the flags follow the path */
    EFFECT_RUNS,
    EFFECT_LISTS,
    EFFECT_WRITES,
    /* These three do not follow a link at the end of the path. */
    EFFECT_REPLACES,
    EFFECT_MOVES,
    EFFECT_MAKES_DIRECTORY,
    EFFECT_HANDLES_CHILDREN, /* it has no path: see sandbox/trace/calls.c */
};

#define NO_ARGUMENT (-1)

/* One operand of a call. A call with two has two rows. */
struct traced_call {
    int number;
    enum effect effect;
    int directory, path, mode; /* indexes of arguments */
};

/* Ends with a row whose number is -1. */
extern const struct traced_call traced_calls[];
