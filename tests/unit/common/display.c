#include "common/display.h"

#include <string.h>

#include "tests/support/shell.h"

SCRATCH_SUITE(common_display);

static const char *escaped(const char *text)
{
    auto_buffer struct buffer out = {0};
    display_escape(&out, text, strlen(text));
    return scratch_text("%s", buffer_text(&out));
}

Test(common_display, makes_control_sequences_visible)
{
    expect_text(escaped("\033[2J\r\n\177"), "\\x1b[2J\\r\\n\\x7f");
    expect_text(escaped("\033]52;c;eA==\a"), "\\x1b]52;c;eA==\\x07");
    expect_text(escaped("\xc2\x9bm \x9bm"), "<U+009B>m \\x9bm");
}

Test(common_display, makes_bidirectional_controls_visible)
{
    expect_text(escaped("x\xe2\x80\xaey\xe2\x80\xacz"), "x<U+202E>y<U+202C>z");
}

Test(common_display, defuses_workflow_commands)
{
    expect_text(escaped("::add-mask::x"), ":\\:add-mask::x");
    expect_text(escaped("  ::error file=a::x"), "  :\\:error file=a::x");
    expect_text(escaped("x##[error] ##VSO[task]"), "x#\\#[error] #\\#VSO[task]");
}

Test(common_display, leaves_ordinary_text_alone)
{
    const char *text = "std::vector\tf()::x ::1 ## Title naïve 日本語";
    expect_text(escaped(text), text);
}

Test(common_display, a_stream_defuses_a_command_that_arrives_in_pieces)
{
    struct display_stream display = {.stream = fopen("shown", "we"), .prefix = "| "};
    for (const char *at = "é\r\n::error::x"; *at; at++)
        display_stream_add(&display, at, 1);
    display_stream_end(&display);
    fclose(display.stream);
    expect_text(sh_ok("cat shown"), "| é\n| :\\:error::x");
}

Test(common_display, uses_no_colour_off_a_terminal)
{
    FILE *stream = fopen("shown", "we");
    display_line(stream, COLOUR_RED, "%s", "plain");
    fclose(stream);
    expect_text(sh_ok("cat shown"), "plain");
}
