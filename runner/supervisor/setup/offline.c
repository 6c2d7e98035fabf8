/* Letting a set-up that has no network work from the caches that it was given. */
#include <fcntl.h>
#include <string.h>

#include "common/embed.h"
#include "common/file.h"
#include "common/path.h"
#include "runner/record/shapes.h"
#include "runner/supervisor/setup/parts.h"

#define WHEELS "/tmp/skep-wheels"

EMBED(embedded_wheels, "runner/supervisor/setup/wheels.py");

/* No retry can succeed, and npm alone would wait 70 s before it gave up. Nor does npm need to ask
 * about a package that it has. */
static const char quiet[] = "npm_config_fetch_retries=0 npm_config_prefer_offline=true "
                            "npm_config_audit=false PIP_RETRIES=0 PIP_DISABLE_PIP_VERSION_CHECK=1 "
                            "CARGO_NET_RETRY=0";

/* These ask their registry even for what they have, unless told not to. Then a miss is no denial,
 * and shows only in what they print. */
static const struct {
    const char *variable, *miss;
} cache_modes[] = {
    {"CARGO_NET_OFFLINE=true", "offline"},
    {"UV_OFFLINE=1", "network was disabled"},
    {"PIP_NO_INDEX=1", "No matching distribution"},
};

/* pip cannot install from its cache alone, so the wheels in that are first laid out for it. */
static void offer_wheels(struct job *job)
{
    auto_strings struct strings command = job->argv;
    job->argv = (struct strings){0};
    strings_add(&job->argv, "/bin/sh");
    strings_add(&job->argv, "-c");
    strings_add(&job->argv, "(cd / && python3 -I -c \"$0\" " WHEELS "); exec \"$@\"");
    strings_add(&job->argv, embedded_wheels);
    strings_add_all(&job->argv, &command);
    strings_add(&job->environment, "PIP_FIND_LINKS=" WHEELS);
}

void offline_describe(const struct build *build, const char *home, struct job *job)
{
    auto_free char *pip_cache = path_join(home, ".cache/pip");
    strings_split(&job->environment, quiet, ' ');
    for (size_t i = 0; build->cache_only && i < LENGTH(cache_modes); i++)
        strings_add(&job->environment, cache_modes[i].variable);
    if (file_exists(AT_FDCWD, pip_cache))
        offer_wheels(job);
}

bool offline_is_blamed(const char *output)
{
    for (size_t i = 0; i < LENGTH(cache_modes); i++) {
        if (strstr(output, cache_modes[i].miss))
            return true;
    }
    return false;
}

void offline_restore_denials(struct denials *denials, const struct denials *earlier)
{
    array_each (denial, denials)
        shape_clear(&denial_shape, denial);
    free_at(&denials->items);
    denials->count = 0;
    array_each (denial, earlier)
        shape_copy(&denial_shape, denial, array_add(denials));
}
