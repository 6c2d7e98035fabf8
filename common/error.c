#include "common/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/display.h"

void error_store(struct error *err, int number, bool usage, const char *pattern, ...)
{
    if (number < 0)
        number = errno;
    char *cause = FORMAT_ARGUMENTS(pattern);
    if (number)
        replace_text(&cause, format("%s: %s", cause, strerror(number)));
    error_clear(err);
    *err = (struct error){.cause = cause, .number = number, .usage = usage};
}

void error_store_fix(struct error *err, const char *pattern, ...)
{
    replace_text(&err->fix, FORMAT_ARGUMENTS(pattern));
}

void error_store_context(struct error *err, const char *pattern, ...)
{
    auto_free char *context = FORMAT_ARGUMENTS(pattern);
    replace_text(&err->cause, format("%s: %s", context, err->cause));
}

char *error_text(const struct error *err)
{
    return err->fix ? format("%s; %s", err->cause, err->fix) : copy_text(err->cause);
}

void error_print(const struct error *err)
{
    display_lines(stderr, "skep: ", "      ", err->cause);
    if (err->fix)
        display_lines(stderr, "      ", "      ", err->fix);
}

void error_clear(struct error *err)
{
    free_at(&err->cause);
    free_at(&err->fix);
    *err = (struct error){0};
}
