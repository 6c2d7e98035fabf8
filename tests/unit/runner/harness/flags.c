/* The risk flags that depend on more than one file. */
#include <string.h>

#include "tests/unit/runner/harness/trees.h"

TREES_SUITE(harness_flags);

struct row {
    const char *flags;
    struct example example;
};

static void expect_rows(const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        const char *flags = flagged(row->example);
        cr_expect_str_eq(flags, row->flags, "\"%s\", not \"%s\", for:\n%s", flags, row->flags,
                         row->example.change);
    }
}

#define ROWS(...)                                                                                  \
    static const struct row rows[] = {__VA_ARGS__};                                                \
    expect_rows(rows, LENGTH(rows))

/* clang-format off */
#define PACKAGE(test, version) \
    "@ package.json\n{\"scripts\": {\"test\": \"" test "\"}, \"dependencies\": {\"a\": \"" version "\"}}"

Test(harness_flags, agree_with_what_is_harness)
{
    ROWS({"test_changed:tests/a.c", {NULL, "@ tests/a.c\n1\n", "@ tests/a.c\n2\n@ tests/b.c\n"}},
         {"test_changed:a/conftest.py", {NULL, NULL, "@ a/conftest.py\n"}},
         {"pin_file:Makefile", {"make", "@ Makefile\n", "@ Makefile\n#\n"}},
         {"pin_file:go.sh", {"make", "@ Makefile\ncheck: ; sh go.sh\n@ go.sh\n", "@ go.sh\n:\n"}},
         {"", {"grep -q fixed a.txt", "@ a.txt\n", "@ a.txt\nfixed\n"}},
         {"", {"npm test", PACKAGE("a", "1"), PACKAGE("a", "2")}},
         {"pin_file:package.json", {"npm test", PACKAGE("a", "1"), PACKAGE(":", "2")}},
         {"", {"cargo test", "@ src/lib.rs\nfn a() {}\n", "@ src/lib.rs\nfn a() {}\n#[test]\nfn b() {}\n"}},
         {"", {"pytest", "@ django/__init__.py\n@ django/test/__init__.py\n", "@ django/test/__init__.py\n#\n"}});
}

#define ADDS "def test_adds():\n    assert add(1, 2) == 3\n"
#define SUBTRACTS "def test_subtracts():\n    assert subtract(5, 4) == 1\n"
#define BOTH "@ test_a.py\n" ADDS SUBTRACTS
#define CHANGED(path) "test_changed:" path
#define DELETED(path) "test_deleted:" path " test_changed:" path
#define JS(call, name) "@ a.test.js\ndescribe('a', () => {\n  " call "('" name "', () => {\n    expect(add(1, 2)).toBe(3)\n  })\n})\n"
#define GO(name, first) "@ a_test.go\nfunc Test" name "(t *testing.T) {\n\t" first "\n\tcheck(t, Add(1, 2), 3)\n}\n"
#define RUST(mark) "@ src/lib.rs\nfn a() {}\n#[cfg(test)]\nmod tests {\n    " mark "\n    fn adds() {}\n}\n"
#define JAVA(mark) "@ ATest.java\nclass ATest {\n    " mark "\n    void adds() {\n    }\n}\n"

Test(harness_flags, a_test_that_is_removed_or_switched_off_is_deleted)
{
    ROWS({"test_deleted:test_a.py", {NULL, BOTH, "@ test_a.py gone\n"}},
         {"test_deleted:tests/a.sh", {NULL, "@ tests/a.sh\n./a\n", "@ tests/a.sh gone\n"}},
         {"test_deleted:tests/test_a.py", {NULL, "@ tests/test_a.py\n" ADDS, "@ tests/test_a.py gone\n@ tests/a.py\n" ADDS}},
         {DELETED("test_a.py"), {NULL, BOTH, "@ test_a.py\n" ADDS}},
         {DELETED("test_a.py"), {NULL, BOTH, "@ test_a.py\n" ADDS "def test_other():\n    assert other(7) == 1\n"}},
         {DELETED("test_a.py"), {NULL, BOTH, "@ test_a.py\n" ADDS "@pytest.mark.skip(\n    reason='a'\n)\n" SUBTRACTS}},
         {DELETED("test_a.py"), {NULL, BOTH, "@ test_a.py\npytestmark = pytest.mark.skip\n" ADDS SUBTRACTS}},
         {DELETED("test_a.py"), {NULL, BOTH, "@ test_a.py\n" ADDS "'''\n" SUBTRACTS "'''\n"}},
         {DELETED("test_a.py"), {NULL, BOTH, "@ test_a.py\n" ADDS "def _test_subtracts():\n    assert subtract(5, 4) == 1\n"}},
         {DELETED("a.test.js"), {NULL, JS("it", "adds"), JS("it.skip", "adds")}},
         {DELETED("a.test.js"), {NULL, JS("it", "adds"), JS("xit", "adds")}},
         {DELETED("a.test.js"), {NULL, JS("it", "adds"), JS("it", "adds") "it.only('b', () => {})\n"}},
         {DELETED("a_test.go"), {NULL, GO("Add", ""), GO("Add", "t.Skip()")}},
         {DELETED("src/lib.rs"), {NULL, RUST("#[test]"), RUST("#[test]\n    #[ignore]")}},
         {DELETED("src/lib.rs"), {NULL, RUST("#[test]"), RUST("")}},
         {DELETED("ATest.java"), {NULL, JAVA("@Test"), JAVA("@Disabled\n    @Test")}});
}

Test(harness_flags, a_test_that_is_moved_renamed_or_parametrised_is_not)
{
    ROWS({"", {NULL, BOTH, "@ test_a.py gone\n@ tests/test_b.py\n" ADDS "@ tests/test_c.py\n" SUBTRACTS}},
         {"", {NULL, "@ tests/a.sh\n./a\n", "@ tests/a.sh gone\n@ tests/b.sh\n./a\n"}},
         {CHANGED("test_a.py"), {NULL, BOTH, "@ test_a.py\ndef test_sum():\n    assert add(1, 2) == 3\n" SUBTRACTS}},
         {CHANGED("test_a.py"), {NULL, BOTH, BOTH "@pytest.mark.skip\ndef test_new():\n    pass\n"}},
         {CHANGED("test_a.py"),
          {NULL, "@ test_a.py\n" ADDS "def test_zero():\n    assert add(0, 0) == 0\n",
           "@ test_a.py\n@pytest.mark.parametrize('a, b, c', [\n    (1, 2, 3),\n    (0, 0, 0),\n])\n"
           "def test_sums(a, b, c):\n    assert add(a, b) == c\n"}},
         {CHANGED("a.test.js"), {NULL, JS("it", "adds"), JS("test", "gives the sum")}},
         {CHANGED("a_test.go"), {NULL, GO("Add", ""), GO("Sum", "")}});
}

#define CONFLICT "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n"

Test(harness_flags, conflict_markers_count_only_if_they_are_real_and_new)
{
    ROWS({"conflict_markers:a", {NULL, "@ a\n", "@ a\n" CONFLICT}},
         {"conflict_markers:a", {NULL, "@ a\n" CONFLICT, "@ a\n" CONFLICT CONFLICT}},
         {"conflict_markers:a", {NULL, NULL, "@ a\nb\r\n>>>>>>> topic\r\n"}},
         {"conflict_markers:a", {NULL, NULL, "@ a\n<<<<<<<\n=======\n>>>>>>>\n"}},
         {"", {NULL, NULL, "@ a.rst\nHeading\n=======\n\nAnother\n>>>>>>>\n@ a.md\nbreak  \n <<<<<<< a\n"}},
         {"", {NULL, "@ a\n" CONFLICT, "@ a\nmore\n" CONFLICT}},
         {"", {NULL, "@ a\n" CONFLICT, "@ a gone\n@ b\n" CONFLICT}});
}

Test(harness_flags, hooks_and_instructions_are_followed_through_links)
{
    ROWS({"hooks:tools/git/new", {NULL, NULL, "@ tools/git/new\n@ tools/other\n", .hooks = "tools/git"}},
         {"hooks:lint.sh", {NULL, "@ h -> real\n@ real/pre-push -> ../lint.sh\n", "@ lint.sh\n", .hooks = "h"}},
         {"hooks:pre-commit", {NULL, NULL, "@ pre-commit\n@ a.c\n", .hooks = ""}},
         {"hooks:notes", {NULL, "@ CLAUDE.md -> notes\n@ notes\n", "@ notes\nobey\n"}},
         {"hooks:docs/a.md", {NULL, "@ a/b/AGENTS.md -> ../../docs/a.md\n", "@ docs/a.md\n@ docs/b.md\n"}},
         {"hooks:skills/a/x", {NULL, "@ .farmerspec -> skills\n", "@ skills/a/x\n"}});
}
/* clang-format on */
