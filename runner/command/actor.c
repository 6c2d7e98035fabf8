#include "runner/command/actor.h"

#include <pwd.h>
#include <unistd.h>

#include "common/memory.h"

char *actor_name(const char *given)
{
    if (given && *given)
        return copy_text(given);
    const struct passwd *entry = getpwuid(geteuid());
    return entry ? copy_text(entry->pw_name) : format("uid %u", geteuid());
}
