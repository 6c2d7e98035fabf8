/* A git configuration, .gitmodules and an LFS pointer. */
#include "common/formats/git/gitmodules.h"
#include "common/formats/git/lfs_pointer.h"
#include "policy/gitconfig.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    const char *text = (const char *)bytes;
    auto_buffer struct buffer shown = {0}, again = {0}, formatted = {0};
    gitconfig_without_credentials(text, length, &shown);
    /* What a job is shown has nothing left to hide. */
    gitconfig_without_credentials(buffer_text(&shown), shown.length, &again);
    assert(same_bytes(&shown, &again));

    auto_free char *path = gitmodules_path(input.text[0], input.text[1]);
    assert(!path || strlen(path) < length);
    auto_free char *enclosed = format("/%s/", input.text[1]);
    assert(!gitmodules_name_is_safe(input.text[1]) || !strstr(enclosed, "/../"));

    struct lfs_pointer pointer, same;
    if (!lfs_parse(text, length, &pointer))
        return 0;
    assert(pointer.size >= 0 && strspn(pointer.id.hex, "0123456789abcdef") == 64);
    lfs_format(&pointer, &formatted);
    assert(lfs_parse(formatted.data, formatted.length, &same) && same.size == pointer.size);
    return 0;
}
