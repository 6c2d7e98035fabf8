#include "sandbox/progress.h"

#include <stdio.h>

#include "common/text.h"

void progress_fail(struct progress *progress, const struct error *err)
{
    auto_free char *cause = text_headline(err->cause, sizeof(progress->cause) - sizeof("..."));
    snprintf(progress->cause, sizeof(progress->cause), "%s", cause);
    progress->error_number = err->number;
    progress->failed = true;
}
