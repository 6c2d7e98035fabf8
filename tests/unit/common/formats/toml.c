#include "common/formats/tree.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(toml);

Test(toml, knows_where_each_scalar_is)
{
    const char *text = "[a.b]\nsize = 12  # bytes\n[[c]]\nx = 1\n[[c]]\nx = '''two'''\n[a]\nd = ''";
    auto_tree struct tree root = {0};
    auto_error struct error err = {0};
    size_t fault;
    cr_assert_eq(tree_from_toml(&root, text, &fault, &err), 0, "%s", err.cause);
    const struct tree *size = tree_get(tree_get(tree_get(&root, "a"), "b"), "size");
    const struct tree *second = tree_get(&tree_get(&root, "c")->items[1], "x");
    expect_text(scratch_text("%.*s|", (int)size->length, text + size->at), "12|");
    expect_text(scratch_text("%.*s|", (int)second->length, text + second->at), "two|");
    expect_text(tree_text(tree_get(&root, "a"), "d"), "");
}

Test(toml, finds_a_repeated_key_among_very_many)
{
    auto_buffer struct buffer text = {0};
    auto_tree struct tree root = {0};
    auto_error struct error err = {0};
    size_t fault;
    for (int i = 0; i < 200000; i++)
        buffer_format(&text, "key%d = 1\n", i);
    buffer_add_text(&text, "key7 = 2");
    cr_assert_eq(tree_from_toml(&root, buffer_text(&text), &fault, &err), -1);
    expect_text(err.cause, "a key is defined twice");
    expect_text(buffer_text(&text) + fault, " 2");
}
