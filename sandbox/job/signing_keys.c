#include "sandbox/job/signing_keys.h"

#include <stdlib.h>

#include "common/file.h"
#include "sandbox/job/private_paths.h"

int signing_keys_note(const char *key, struct error *err)
{
    auto_free char *real = realpath(key, NULL);
    return real && file_is_regular(real) ? private_paths_note(PRIVATE_KEY, real, err) : 0;
}
