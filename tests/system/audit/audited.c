#include "tests/system/audit/audited.h"

#include <string.h>

void advise(const char *id, const char *ecosystem, const char *name, const char *introduced,
            const char *fixed)
{
    put(scratch_text("osv/%s-%s.json", ecosystem, id),
        json(
            scratch_text("{'id': '%s', 'affected': [{'package': {'ecosystem': '%s', 'name': '%s'},"
                         "'ranges': [{'type': 'ECOSYSTEM', 'events': [{'introduced': '%s'}%s]}]}]}",
                         id, ecosystem, name, introduced,
                         fixed ? scratch_text(", {'fixed': '%s'}", fixed) : "")));
}

void audited_enter(void)
{
    static const char *const ecosystems[][2] = {
        {"PyPI", ""}, {"npm", ""}, {"crates.io", ""}, {"Go", "example.org/"}};
    scene_enter();
    for (size_t i = 0; i < LENGTH(ecosystems); i++) {
        const char *ecosystem = ecosystems[i][0], *prefix = ecosystems[i][1];
        advise("OLD-1", ecosystem, scratch_text("%sold", prefix), "0", "1.2.3");
        advise("ANCIENT-1", ecosystem, scratch_text("%sancient", prefix), "0", "2.0.0");
        advise("DOOMED-1", ecosystem, scratch_text("%sdoomed", prefix), "0", NULL);
    }
}

struct ended audit(const char *options)
{
    sh_ok("cd repo && git add -A && git commit -q --allow-empty -m manifests");
    return run_json("repo --caste audit --advisories osv %s", options);
}

static void apply_patch(void)
{
    sh_ok("rm -rf applied; git clone -q repo applied; cd applied\n"
          "test \"$PATCH\" = null || git apply --whitespace=nowarn \"$PATCH\"");
}

const char *patched(const char *path)
{
    apply_patch();
    return sh("cat 'applied/%s'", path).out;
}

const char *audit_report(const char *path)
{
    return field(parsed(evidence("artifacts/audit.json")), path);
}

const char *rows(const char *list, const char *keys)
{
    auto_strings struct strings names = {0};
    strings_split(&names, keys, ' ');
    const char *text = "";
    json_each (entry, parsed(audit_report(list))) {
        strings_each (name, &names)
            text = scratch_text("%s%s%c", text, field(entry, name), name_at[1] ? ' ' : '\n');
    }
    return text;
}

static const char *one_side(const char *marked, bool second)
{
    const char *arrow = strstr(marked, " -> ");
    if (!arrow)
        return marked;
    const char *open = memrchr(marked, '{', (size_t)(arrow - marked)), *close = strchr(arrow, '}');
    const char *start = second ? arrow + strlen(" -> ") : open + 1, *end = second ? close : arrow;
    return scratch_text("%.*s%.*s%s", (int)(open - marked), marked, (int)(end - start), start,
                        one_side(close + 1, second));
}

void given(const char *path, const char *marked)
{
    put(scratch_text("repo/%s", path), one_side(marked, false));
    put(scratch_text("expected/%s", path), one_side(marked, true));
}

void expect_edits(void)
{
    apply_patch();
    sh_ok("cd expected; find . -type f | while read -r file; do "
          "diff -a \"$file\" \"../applied/$file\" || exit; done");
}
