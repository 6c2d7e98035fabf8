#include "runner/inspector/failure.h"

#include <errno.h>

/* Only a robust mutex gives this number, and skep has none. */
#define FAILURE_NUMBER EOWNERDEAD

bool inspector_failed(const struct error *err)
{
    return err->number == FAILURE_NUMBER;
}

int inspector_blame(struct error *err)
{
    err->number = FAILURE_NUMBER;
    err->usage = false;
    return -1;
}
