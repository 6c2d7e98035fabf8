#include "common/authorities.h"

#include <sys/stat.h>

static const char *const bundles[] = {AUTHORITY_BUNDLES, NULL};

void authorities_use_hosts(CURL *curl)
{
    const char *built_in = curl_version_info(CURLVERSION_NOW)->cainfo;
    /* Not access(), which the key holder's filter refuses. */
    struct stat status;
    if (!built_in || stat(built_in, &status) == 0)
        return;
    for (const char *const *bundle = bundles; *bundle; bundle++) {
        if (stat(*bundle, &status) == 0) {
            curl_easy_setopt(curl, CURLOPT_CAINFO, *bundle);
            curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, *bundle);
            return;
        }
    }
}
