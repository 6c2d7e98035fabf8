/* The files that a document is drafted from. The structs own their members. */
#pragma once

#include "castes/marker_lists.h"
#include "common/text.h"

#define SOURCES_LIMIT_MIB 1

struct source_file {
    char *path; /* from the top of the workspace */
    char *text; /* whole, in UTF-8 */
};

struct source_files {
    struct source_file *items;
    size_t count;
    size_t bytes;
};

/* Reads each file of a "Files:" list once. Names start at the working directory, and must stay
 * within `top`. Any error is a usage error, and names its line. */
int source_files_read(const struct marker_list *list, const char *top, struct source_files *files,
                      struct error *err);
void source_files_free(struct source_files *files);
