/* Manifests made of random parts: an audit changes the unsafe versions, and no other byte. */
#include <stdlib.h>

#include "common/utf8.h"
#include "tests/system/audit/audited.h"

AUDIT_SUITE(audit_property);

#define PROJECTS 40
#define MOST_ENTRIES 6

/* Each byte of a pattern is itself, but for these: N is a name, V its version, O an operator, _ any
 * space, $ a line's end, # a comment or nothing, E extras, M a marker, and I a unique number. */
static const struct shape {
    const char *file, *head, *entries[4], *tail, *operators[4], *comment, *prefix, *lead;
} shapes[] = {
    {"requirements.txt",
     "#$",
     {"_NE_O_VM#$", "N \\$_OV#$", "$N_(OV)_$", "NOV_,_<9M$"},
     "NOV",
     {"==", ">=", "~=", "==="},
     " #",
     "",
     ""},
    {"pyproject.toml",
     "[project]#$dependencies_=_[#$",
     {"_\"NE_O_VM\"_,#$", "\"NOV\",", "'''NOV''',$", "'N_OV,<9',"},
     "]#",
     {"==", ">=", "~=", "=="},
     "#",
     "",
     ""},
    {"package.json",
     "{_\"old\":\"1.0.0\",$\"dependencies\"_:_{$",
     {"_\"aI\"_:_\"npm:N@OV\"_,$", "\"aI\":\"npm:N@OV || ^9\",", "\"aI\":\"1.0.0\",",
      "\"\\\"I\":\"npm:N@OV\",$"},
     "\"N\":\"OV\"}$}_",
     {"", "^", "~", ">="},
     "",
     "",
     ""},
    {"go.mod",
     "module m#$",
     {"_require _N _V#$", "require (#$_N V#$)$", "require \"N\" V$", "replace aI => N V#$"},
     "require N V",
     {"", "", "", ""},
     " //",
     "example.org/",
     "v"},
    {"Cargo.toml",
     "#$[_dependencies_]#$",
     {"_aI_=_{_package=\"N\",_version_=_\"O_V\"_}#$", "aI.package='N'$aI.version='OV'#$",
      "\"aI\"={package='N',features=['1.0.0'],version='OV, <9'}$", "aI='1.0.0'$"},
     "N=\"OV\"",
     {"", "=", "^", ">="},
     "#",
     "",
     ""},
};

struct writer {
    unsigned short seed[3];
    const struct shape *shape;
    struct buffer text;
    bool unsafe_name;
    int count;
};

static size_t roll(struct writer *writer, size_t sides)
{
    return (size_t)nrand48(writer->seed) % sides;
}

#define CHOICES(...) ((const char *[]){__VA_ARGS__})
#define PICK(writer, ...) CHOICES(__VA_ARGS__)[roll(writer, LENGTH(CHOICES(__VA_ARGS__)))]

static const char *version(struct writer *writer)
{
    const char *lead = writer->shape->lead;
    if (roll(writer, 3) == 0)
        return scratch_text("%s%s", lead, PICK(writer, "1.2.3", "1.10.0", "3.0.0"));
    const char *low = PICK(writer, "1.0.0", "0.11.22", "1.2.2", "1.2.3-rc.1");
    return scratch_text(writer->unsafe_name ? "%s{%s -> 1.2.3}" : "%s%s", lead, low);
}

static const char *part(struct writer *writer, char letter)
{
    const struct shape *shape = writer->shape;
    switch (letter) {
    case 'N':
        writer->unsafe_name = roll(writer, 4);
        return scratch_text("%s%s", shape->prefix, writer->unsafe_name ? "old" : "older");
    case 'V':
        return version(writer);
    case 'O':
        return shape->operators[roll(writer, LENGTH(shape->operators))];
    case '_':
        return PICK(writer, "", "", " ", "\t", "   ");
    case '$':
        return PICK(writer, "\n", "\r\n");
    case '#':
        return roll(writer, 2) ? ""
                               : scratch_text("%s%s", shape->comment,
                                              PICK(writer, " old==1.0.0", " \"\xe2\x9c\x93 ",
                                                   " old = '1.0.0'"));
    case 'E':
        return PICK(writer, "", "[a]", " [a, old]");
    case 'M':
        return PICK(writer, "", ";python_version<'1.0.0'", " ; extra == 'old==1.0.0'");
    case 'I':
        return scratch_text("%d", writer->count);
    default:
        return scratch_text("%c", letter);
    }
}

static void write_pattern(struct writer *writer, const char *pattern)
{
    writer->count++;
    for (; *pattern; pattern++)
        buffer_add_text(&writer->text, part(writer, *pattern));
}

Test(audit_property, only_unsafe_versions_change)
{
    struct writer writer = {.seed = {1, 2, 3}};
    for (size_t i = 0; i < PROJECTS * LENGTH(shapes); i++) {
        const struct shape *shape = writer.shape = &shapes[i % LENGTH(shapes)];
        buffer_add_text(&writer.text, PICK(&writer, "", "", UTF8_BOM));
        write_pattern(&writer, shape->head);
        for (size_t left = roll(&writer, MOST_ENTRIES); left; left--)
            write_pattern(&writer, shape->entries[roll(&writer, LENGTH(shape->entries))]);
        write_pattern(&writer, shape->tail);
        auto_free char *text = buffer_take(&writer.text);
        given(scratch_text("p%zu/%s", i / LENGTH(shapes), shape->file), text);
    }
    expect_completed(audit(""));
    expect_edits();
    expect_text(audit_report("unchecked"), "[]");
    cr_assert_gt(json_count(parsed(audit_report("bumps"))), PROJECTS * LENGTH(shapes));
}
