/* What a spawned agent prints. */
#include <string.h>

#include "common/contract/reply.h"
#include "common/utf8.h"
#include "tests/fuzz/fuzz.h"

#define WORKTREE "/skep/workspace"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_error struct error err = {0};
    auto_free char *output = utf8_repair((const char *)bytes, length);
    auto_json cJSON *reply = reply_from_output(output, WORKTREE, &err);
    assert(!reply != !err.cause);
    if (!reply)
        return 0;
    json_each (path, json_get(reply, "artifact_paths")) {
        auto_free char *enclosed = format("/%s/", path->valuestring);
        assert(!strstr(enclosed, "/../") && !strstr(enclosed, "//"));
    }
    /* The supervisor accepts what the worker sends, and changes nothing. */
    auto_free char *sent = json_pack(reply);
    auto_json cJSON *received = reply_parse(sent, strlen(sent), WORKTREE, &err);
    assert(cJSON_Compare(reply, received, true));
    return 0;
}
