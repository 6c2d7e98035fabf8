#include "common/shape.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(shape);

struct leaf {
    char *name;
};

struct plant {
    char *name, *remark, *extra;
    bool grown;
    int64_t height;
    struct figure weight;
    struct strings tags;
    struct leaf first, *fallen;
    struct {
        struct leaf *items;
        size_t count;
    } leaves;
};

static const struct shape leaf_shape = SHAPE(leaf, {MEMBER(leaf, name, TEXT), .masked = true});
static const struct shape plant_shape = SHAPE(
    plant, {MEMBER(plant, name, TEXT)}, {MEMBER(plant, remark, TEXT), .optional = true},
    {MEMBER(plant, extra, OPAQUE)}, {MEMBER(plant, grown, FLAG)}, {MEMBER(plant, height, INTEGER)},
    {MEMBER(plant, weight, FIGURE)}, {MEMBER(plant, tags, STRINGS)},
    {MEMBER(plant, first, STRUCT), &leaf_shape}, {MEMBER(plant, fallen, POINTER), &leaf_shape},
    {MEMBER(plant, leaves, ARRAY), &leaf_shape});

#define FULL                                                                                       \
    "{\"name\":\"a-secret-name\",\"remark\":\"r\",\"extra\":[1,{}],\"grown\":true,\"height\":-3,"  \
    "\"weight\":0.5,\"tags\":[\"t\"],\"first\":{\"name\":\"f\"},\"fallen\":{\"name\":\"g\"},"      \
    "\"leaves\":[{\"name\":\"a-secret-name\"},{\"name\":null}]}"
#define EMPTY                                                                                      \
    "{\"name\":null,\"extra\":null,\"grown\":false,\"height\":0,\"weight\":null,\"tags\":[],"      \
    "\"first\":{\"name\":null},\"fallen\":null,\"leaves\":[]}"

/* By way of a copy, which must outlive its original. */
static const char *rewritten(const char *text, const struct strings *secrets)
{
    struct plant *read = shape_read_new(&plant_shape, parsed(text));
    struct plant *copy = shape_copy_new(&plant_shape, read);
    shape_free(&plant_shape, &read);
    auto_json cJSON *json = shape_write(&plant_shape, copy, secrets);
    shape_free(&plant_shape, &copy);
    auto_free char *packed = json_pack(json);
    return scratch_text("%s", packed);
}

Test(shape, writes_what_it_read)
{
    expect_text(rewritten(FULL, NULL), FULL);
    expect_text(rewritten(EMPTY, NULL), EMPTY);
}

Test(shape, leaves_a_member_zero_if_it_is_absent_or_of_another_type)
{
    expect_text(rewritten("{}", NULL), EMPTY);
    expect_text(rewritten("{\"name\": 1, \"grown\": \"true\", \"height\": [], \"weight\": \"1\", "
                          "\"tags\": \"t\", \"first\": 1, \"fallen\": [], \"leaves\": {\"a\": {}}}",
                          NULL),
                EMPTY);
}

Test(shape, masks_the_members_that_are_marked)
{
    auto_strings struct strings secrets = {0};
    strings_add(&secrets, "a-secret-name");
    const cJSON *json = parsed(rewritten(FULL, &secrets));
    expect_text(field(json, "leaves.0.name"), "[masked]");
    expect_text(field(json, "name"), "a-secret-name");
}
