/* Sources that have tests among their code: Rust's #[test] items, and the examples in docs. */
#include <string.h>

#include "policy/harness/mixed.h"
#include "policy/harness/splice.h"

static bool read_side(struct sections *file, enum section_format format, unsigned mode,
                      const char *text, size_t length)
{
    return sections_read(file, format, text ? text : "", length) &&
           (!mode || (text && mode_is_file(mode)));
}

bool divide_inline_tests(const struct change *change, struct division *division)
{
    enum section_format format = text_ends(change->path, ".rs") ? SECTIONS_RUST : SECTIONS_PYTHON;
    auto_sections struct sections old = {0}, new = {0};
    bool old_read =
        read_side(&old, format, change->old_mode, change->old_content, change->old_length);
    bool new_read =
        read_side(&new, format, change->new_mode, change->new_content, change->new_length);
    bool all_tests = change->old_mode ? old.root.chosen : new.root.chosen;
    if (old_read && new_read && !all_tests) {
        division->tests = divide_sections(change, &old, &new, division);
        return true;
    }
    /* Tests that cannot be told from the code take it with them. */
    if (!all_tests && !text_mentions(old.text.data, LIST("test]", "cfg(test)", ">>>", "def test*")))
        return false;
    division->tests = true;
    division->old_tests.from = division->new_tests.from = VERSION_OF_TESTS;
    return true;
}
