#include <stdlib.h>
#include <string.h>

#include "runner/observe/launcher/launcher.h"

void variable_prepend(const char *name, const char *entry, char separator)
{
    const char *old = getenv(name);
    if (old && strstr(old, entry))
        return;
    auto_free char *value =
        old && *old ? format("%s%c%s", entry, separator, old) : copy_text(entry);
    setenv(name, value, 1);
}
