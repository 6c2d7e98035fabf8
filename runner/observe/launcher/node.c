/* Node.js loads the observer through NODE_OPTIONS. It lies in a folder named node_modules, which
 * coverage tools and compilers pass over. */
#include <stdlib.h>
#include <string.h>

#include "runner/observe/launcher/launcher.h"

#define PRELOAD "--require=" JOB_OBSERVERS "/node_modules/preload.cjs"

void node_observe(void)
{
    variable_prepend("NODE_OPTIONS", PRELOAD, ' ');
}

static bool asks_for_permissions(const char *options)
{
    return options &&
           (strstr(options, "--permission") || strstr(options, "--experimental-permission"));
}

/* Under its permission model, Node.js could not read the observer, and would not start. */
void node_observe_one(char **argv)
{
    const char *options = getenv("NODE_OPTIONS");
    bool confined = asks_for_permissions(options);
    for (; *argv; argv++)
        confined |= **argv == '-' && asks_for_permissions(*argv);
    const char *ours = options ? strstr(options, PRELOAD) : NULL;
    if (!confined) {
        node_observe();
    } else if (ours) {
        auto_free char *rest =
            format("%.*s%s", (int)(ours - options), options, ours + strlen(PRELOAD));
        setenv("NODE_OPTIONS", rest, 1);
    }
}
