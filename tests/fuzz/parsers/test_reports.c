/* What test runners and their build tools write, and the conditions in the settings of Cargo. */
#include "common/formats/cargo_cfg.h"
#include "common/formats/reports/build_failures.h"
#include "common/formats/reports/ctest.h"
#include "common/formats/reports/libtest.h"
#include "common/utf8.h"
#include "tests/fuzz/input.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    auto_input struct input input = input_split(bytes, length);
    auto_error struct error err = {0};
    struct report reports[5] = {0};
    accepted(report_read(&input.parts[0], &reports[0], &err) == 0, &err);
    ctest_read_console(input.text[0], &reports[1]);
    ctest_read_log(input.text[0], input.text[1], &reports[2]);
    libtest_read(input.text[0], input.text[1], &reports[3]);
    build_failures_of_go(input.text[0], &reports[4]);
    build_failures_of_cargo(input.text[0], &reports[4]);
    build_failures_of_maven(input.text[0], &reports[4]);
    report_keep_last(&reports[4]);
    cargo_cfg_holds(input.text[0], &(struct strings){0});
    for (size_t i = 0; i < LENGTH(reports); i++) {
        array_each (test, &reports[i]) {
            assert(strlen(test->name) < 2 * REPORT_LONGEST_NAME);
            assert(!utf8_faulty_line(test->name, strlen(test->name)));
            assert(!test->output || test->result == REPORT_FAILED);
        }
        report_free(&reports[i]);
    }
    return 0;
}
