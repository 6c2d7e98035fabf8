#include <stdlib.h>
#include <string.h>

#include "castes/reviewer/parts.h"
#include "tests/support/shell.h"

SCRATCH_SUITE(reviewer_parts);

#define LIMIT 400
#define FILES 6

static size_t occurrences(const struct parts *parts, const char *path, const char *line)
{
    size_t count = 0;
    array_each (piece, &parts->pieces)
        count += text_is(piece->path, path) && strstr(piece->text.data, line);
    return count;
}

Test(reviewer_parts, every_line_is_shown_once_with_its_number_in_a_part_that_fits)
{
    for (unsigned round = 0, seed = 1; round < 50; round++) {
        auto_buffer struct buffer patch = {0};
        int lines[FILES];
        for (int file = 0; file < FILES; file++) {
            lines[file] = 1 + rand_r(&seed) % 40;
            buffer_format(&patch,
                          "diff --git a/%d b/%d\n--- a/f\n+++ b/f\n@@ -7 +7,%d @@\n--- gone\n",
                          file, file, lines[file]);
            for (int line = 0; line < lines[file]; line++)
                buffer_format(&patch, "+++ %d\n", line);
        }
        cleanup(parts_free) struct parts parts = {0};
        parts_make(&patch, LIMIT, &parts);
        cr_assert_eq(parts.paths.count, FILES);
        for (int file = 0; file < FILES; file++) {
            cr_assert_eq(occurrences(&parts, parts.paths.items[file], "       --- gone\n"), 1);
            for (int line = 0; line < lines[file]; line++) {
                auto_free char *shown = format("\n%6d +++ %d\n", line + 7, line);
                cr_assert_eq(occurrences(&parts, parts.paths.items[file], shown), 1);
            }
        }
        size_t sizes[4 * FILES] = {0};
        array_each (piece, &parts.pieces) {
            cr_assert_leq(sizes[piece->part] += piece->text.length, LIMIT);
            cr_assert(piece == parts.pieces.items || piece->split >= piece[-1].split);
        }
    }
}

Test(reviewer_parts, odd_bytes_are_spelled_out_and_a_deleted_binary_is_no_omission)
{
    static const char text[] = "diff --git \"a/x\\n\\\"\\377\" \"b/x\\n\\\"\\377\"\n"
                               "@@ -0,0 +1 @@\n+a\0b\r\n"
                               "diff --git a/old b/old\ndeleted file mode 100644\n"
                               "GIT binary patch\nliteral 0\n";
    cleanup(parts_free) struct parts parts = {0};
    parts_make(&(struct buffer){.data = (char *)text, .length = sizeof(text) - 1}, LIMIT, &parts);
    expect_text(parts.pieces.items[0].path, "x<U+000A>\"<0xFF>");
    expect_has(parts.pieces.items[0].text.data, "     1 +a<U+0000>b<CR>\n");
    cr_assert_eq(parts.omissions.count, 0);
}
