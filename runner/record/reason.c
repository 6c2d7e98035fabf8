#include "runner/record/reason.h"

#define REASON_ROW(constant, name, state, traits) {name, STATE_##state, traits},

static const struct {
    const char *name;
    enum state state;
    int traits;
} reasons[] = {{NULL, STATE_COMPLETED, 0}, REASONS(REASON_ROW)};

const char *reason_name(int reason)
{
    return (size_t)reason < LENGTH(reasons) ? reasons[reason].name : NULL;
}

enum state reason_state(enum reason reason)
{
    return reasons[reason].state;
}

bool reason_is(enum reason reason, int trait)
{
    return reasons[reason].traits & trait;
}
