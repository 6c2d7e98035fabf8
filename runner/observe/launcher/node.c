/* Node.js loads the observer through NODE_OPTIONS. It lies in a folder named node_modules, which
 * coverage tools and compilers pass over. */
#include "runner/observe/launcher/launcher.h"

#define PRELOAD "--require=" JOB_OBSERVERS "/node_modules/preload.cjs"

void node_observe(void)
{
    variable_prepend("NODE_OPTIONS", PRELOAD, ' ');
}
