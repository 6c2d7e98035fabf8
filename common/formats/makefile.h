/* The rules, variables and includes of a makefile. Both sides of every condition are read. */
#pragma once

#include "common/formats/variables.h"

struct make_rule {
    struct strings targets, prerequisites; /* expanded */
    struct strings recipe;                 /* its lines as they are written */
};

/* It owns its members. A zeroed struct is empty. */
struct makefile {
    struct make_rule *items;
    size_t count;
    struct variables variables;
};

#define auto_makefile cleanup(makefile_free)

/* Gets each name or pattern that is included, and may read that into the same makefile. */
typedef void make_includer(void *context, const char *pattern);

void makefile_read(struct makefile *makefile, const char *text, make_includer *include,
                   void *context);
/* A line of a rule's recipe, as the shell gets it. The caller frees it. */
char *makefile_command(const struct makefile *makefile, const struct make_rule *rule,
                       const char *line);
void makefile_free(struct makefile *makefile);
