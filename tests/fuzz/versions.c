/* The input is two versions, on two lines. */
#include "common/formats/versions.h"

#include <string.h>

#include "common/text.h"
#include "tests/fuzz/fuzz.h"

static void check_normal_form(enum ecosystem ecosystem, const char *version)
{
    auto_free char *normal = version_normalise(ecosystem, version);
    auto_free char *again = version_normalise(ecosystem, normal);
    assert(text_is(normal, again));
    assert(version_compare(ecosystem, version, normal) == 0);
    assert(version_is_prerelease(ecosystem, version) == version_is_prerelease(ecosystem, normal));
    if (!version_readable(ecosystem, version)) {
        assert(!version_valid(ecosystem, version));
        return;
    }
    /* It is written into manifests, where it must not end a string, a range or a line. */
    assert(!strpbrk(normal, " \t\r\n\"'\\#;,|<>="));
    assert(!version_bump_is_major(ecosystem, version, normal));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_free char *one = copy_span((const char *)bytes, length);
    char *other = strchrnul(one, '\n');
    if (*other)
        *other++ = '\0';
    for (enum ecosystem ecosystem = 0; ecosystem < ECOSYSTEM_COUNT; ecosystem++) {
        check_normal_form(ecosystem, one);
        auto_free char *name = package_normalise(ecosystem, one);
        auto_free char *again = package_normalise(ecosystem, name);
        assert(text_is(name, again));
        if (!version_readable(ecosystem, other))
            continue;
        int order = version_compare(ecosystem, one, other);
        assert(order < 0 || version_readable(ecosystem, one));
        assert(order != 0 || !version_bump_is_major(ecosystem, one, other));
    }
    return 0;
}
