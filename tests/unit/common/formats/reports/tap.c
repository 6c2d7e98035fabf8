#include "common/utf8.h"
#include "tests/unit/common/formats/reports/listing.h"

SCRATCH_SUITE(tap);

Test(tap, names_a_test_by_its_description_or_else_its_number)
{
    expect_text(listing_of(UTF8_BOM "1..7\r\nok 1 - a # time=3ms\r\nok b\nok 3\nokay\nok 4 a\n"
                                    "ok 5 - bug #12 \\# SKIP\nok 6 c in 12ms\nok 2nd\n"),
                "pass a; pass b; pass 3; pass a #2; pass bug #12 # SKIP; pass c; pass 2nd");
}

Test(tap, skips_what_is_skipped_or_to_do)
{
    expect_text(listing_of("ok 1 a # SKIP why\nnot ok 2 b # todo\nok 3 # Skipped: x\n"
                           "not ok 4 c # todos\n1..4\n"),
                "skip a; skip b; skip 3; FAIL c # todos");
    expect_text(listing_of("1..0 # SKIP no database\n"), "");
}

Test(tap, gives_a_failure_its_diagnostics_and_reads_no_result_there)
{
    expect_text(listing_of("TAP version 13\nnot ok 1 a\n  ---\n  got: |\n    not ok 9\n  ...\n"
                           "# at t.pl\nok 2 b\n# fine\n1..2\n"),
                "FAIL a {got: |\n  not ok 9\n# at t.pl\n}; pass b");
}

Test(tap, puts_subtests_under_their_parent)
{
    expect_text(listing_of("# Subtest: p\n    # Subtest: q\n        not ok 1 - r\n        1..1\n"
                           "    not ok 1 - q # TODO\n    ok 2 - s\n    1..2\nok 1 - p\n"
                           "ok 2 - t {\n    ok 1 - u\n    1..1\n}\nok 3 - v {\n1..3\n"),
                "skip p::q::r; skip p::q; pass p::s; pass p; pass t::u; pass t; pass v");
    expect_text(listing_of("1..1\n    1..2\n    ok 1 a\nok 1 p\n"),
                "pass p::a; FAIL p {Its subtests did not meet their plan.\n}");
}

Test(tap, takes_one_stream_after_another)
{
    expect_text(listing_of("1..1\nok 1 a\nTAP version 14\nok 1 b\n1..1\n"), "pass a; pass b");
}

Test(tap, refuses_a_stream_that_did_not_end_well)
{
    expect_text(listing_of("1..2\nok 1 a\n"),
                "pass a; error: its plan is for 2, but it has 1 test");
    expect_has(listing_of("1..1\nok\nok\n"), "error: its plan is for 1, but it has 2 tests");
    expect_text(listing_of("ok 1 a\n"), "pass a; error: it has no plan");
    expect_text(listing_of("1..1\nok 1 a\nBail out! no disk\n"),
                "pass a; error: Bail out! no disk");
    expect_has(listing_of("1..1\nok 1 a\n    ok 1 b\n"), "error: it ends within a subtest");
    expect_text(listing_of(""), "error: it is neither JUnit XML nor TAP");
}
