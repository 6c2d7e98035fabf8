/* A command line, with a word on each line; and sizes. */
#include "common/options.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    auto_strings struct strings argv = {0}, operands = {0}, list = {0};
    int64_t count = 1, duration = 1, size = 1, any = 0;
    const char *text = NULL;
    bool flag = false;
    const struct option_row options[] = {
        {"flag", NULL, "", .flag = &flag},
        {"text", "T", "", .text = &text},
        {"list", "L", "", .list = &list},
        {"count", "N", "", .count = &count},
        {"count-any", "N", "", .zero_allowed = true, .count = &any},
        {"time", "S", "", .duration_ms = &duration},
        {"size", "S", "", .bytes = &size},
        {0},
    };
    const struct command_line command = {"try",   "A B",     "",
                                         options, .most = 2, .operands_end_it = length % 2};
    strings_split(&argv, input.text[0], '\n');
    int status =
        options_parse(&command, argv.count ? argv.items : (char *[]){NULL}, &operands, &err);
    assert(status >= 0 || err.usage);
    if (accepted(status >= 0, &err) && status == 0)
        assert(operands.count <= 2 && count > 0 && duration > 0 && size > 0 && any >= 0);
    if (accepted(size_parse("SIZE", input.text[1], &size, &err) == 0, &err))
        assert(size >= 0);
    return 0;
}
