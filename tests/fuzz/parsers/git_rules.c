/* Ignore and attribute files, and the globs in them. */
#include "common/formats/git/attributes.h"
#include "common/formats/git/ignore.h"
#include "common/glob.h"
#include "policy/landing.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    const struct buffer *top = &input.parts[0], *inner = &input.parts[1];
    auto_free char *path = format("dir/%s", *input.text[2] ? input.text[2] : "file");
    cleanup(ignore_free) struct ignore_file *outer = ignore_parse("", top->data, top->length, NULL);
    cleanup(ignore_free) struct ignore_file *nearer =
        ignore_parse("dir", inner->data, inner->length, outer);
    cleanup(ignore_free) struct ignore_file *empty = ignore_parse("dir", "", 0, nearer);
    assert(ignore_matches(nearer, path, length % 2) == ignore_matches(empty, path, length % 2));

    cleanup(attributes_free) struct attribute_file *root =
        attributes_parse("", top->data, top->length, NULL);
    cleanup(attributes_free) struct attribute_file *below =
        attributes_parse_blob("dir", inner->data, inner->length, root);
    struct conversion conversion = attributes_lookup(below, path);
    assert(!conversion.encoding || !strpbrk(conversion.encoding, " \t\n"));
    assert(!conversion.filter || !strpbrk(conversion.filter, " \t\n"));
    assert(attributes_merge_style(below, path) != MERGE_UNION ||
           memmem(bytes, length, "union", strlen("union")));

    const char *glob = input.text[0];
    assert(!glob_matches(glob, path) || glob_can_match(glob));
    assert(strpbrk(glob, GLOB_SPECIAL) || glob_matches(glob, path) == text_is(glob, path));
    if (accepted(landing_pattern_check("artifact", glob, &err) == 0, &err))
        landing_pattern_matches(glob, path);
    return 0;
}
