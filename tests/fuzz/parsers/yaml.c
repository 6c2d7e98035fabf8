/* A skill's contract, as YAML. */
#include "common/formats/yaml.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_error struct error err = {0};
    auto_json cJSON *json = yaml_to_json((const char *)bytes, length, &err);
    if (!accepted(json, &err))
        return 0;
    /* It is JSON that we would have taken: no repeated key, and not too deep. */
    auto_free char *packed = json_pack(json);
    auto_json cJSON *again = json_unpack(packed, &err);
    assert(again);
    return 0;
}
