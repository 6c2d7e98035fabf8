/* One HTTP download into a file. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* It owns the two validators. They go out as those of the copy that we have, or NULL, and come back
 * as those of the server's. */
struct download {
    const char *url;
    int fd;
    int64_t patience_ms; /* for a server that sends next to nothing */
    char *etag;
    char *last_modified;
};

/* Returns 1 with the body written, or 0 if our copy is current. No error repeats a URL. */
int download_run(struct download *download, struct error *err);
void download_free(struct download *download);
