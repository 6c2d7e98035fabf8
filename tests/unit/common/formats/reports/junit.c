#include <string.h>

#include "common/utf8.h"
#include "tests/unit/common/formats/reports/listing.h"

#define SUITE(cases) "<testsuite name='s'>" cases "</testsuite>"

SCRATCH_SUITE(junit);

Test(junit, gives_each_result_and_a_failures_output)
{
    expect_text(
        listing_of(SUITE("<testcase name='a' file='t.py'><system-out>x</system-out></testcase>"
                         "<testcase name='b'><system-err>said</system-err>"
                         "<failure message='1 &lt; 2'><![CDATA[at <b>]]></failure></testcase>"
                         "<testcase name='c'><error/></testcase>"
                         "<testcase name='d'><skipped/></testcase>"
                         "<testcase name='e' status='notrun'/>"
                         "<testcase name='f'><skipped type='todo'/><failure/></testcase>"
                         "<testcase name='g'><error/><skipped/></testcase>")),
        "pass s::a @t.py; FAIL s::b {1 < 2\nat <b>\nsaid\n}; FAIL s::c; skip s::d; skip s::e; "
        "skip s::f; FAIL s::g");
}

Test(junit, counts_the_last_attempt)
{
    expect_text(listing_of("<testsuite name='s' failures='2'><testcase name='a'><flakyFailure>"
                           "<system-out>x</system-out></flakyFailure></testcase><testcase name='b'>"
                           "<failure>1</failure><rerunFailure>2</rerunFailure></testcase>"
                           "</testsuite>"),
                "pass s::a; FAIL s::b {1\n}");
}

Test(junit, names_a_test_by_its_suites_unless_its_class_is_enough)
{
    expect_text(listing_of("<testsuites name='all'><testsuite name='/abs/phpunit.xml' file='f'>"
                           "<testsuite name='in'><testcase classname='test' name='a'/>"
                           "<testcase classname='p.C$D' name='b'/>"
                           "<testcase classname='in' name='c'/>"
                           "<testcase classname='it is. so' name='it is. so'/>"
                           "</testsuite></testsuite><testcase name='top'/></testsuites>"),
                "pass in::test::a @f; pass p.C$D::b @f; pass in::c @f; pass in::it is. so @f; "
                "pass top");
}

Test(junit, fails_a_suite_that_could_not_run)
{
    expect_text(listing_of("<testsuite name='s' errors='1'/>"), "FAIL s");
    expect_text(listing_of(SUITE("<error>no module</error><testcase name='a'/>")),
                "FAIL s {no module\n}; pass s::a");
    expect_text(listing_of("<testsuite name='s' errors='0'/>"), "");
}

Test(junit, refuses_a_report_that_is_cut_short_anywhere)
{
    const char *whole = SUITE("<testcase name='a'/><testcase name='b'><failure/></testcase>");
    for (size_t length = 0; length < strlen(whole); length++) {
        expect_has(listing_of_bytes(whole, length), "error: ");
        expect_lacks(listing_of_bytes(whole, length), "pass s::b");
    }
}

Test(junit, refuses_entities_and_other_documents)
{
    expect_text(listing_of("<!DOCTYPE t [<!ENTITY e SYSTEM 'secret'>]>" SUITE("&e;")),
                "error: line 1: it has declarations of its own");
    expect_has(listing_of("<html/>"), "error: line 1: it does not start with <testsuites>");
    auto_buffer struct buffer deep = {0};
    for (int i = 0; i < 100; i++)
        buffer_add_text(&deep, "<testsuite>");
    expect_has(listing_of(deep.data), "nested too deeply");
}

Test(junit, takes_any_encoding_and_the_escapes_of_a_terminal)
{
    static const char wide[] = "\xff\xfe<\0t\0e\0s\0t\0s\0u\0i\0t\0e\0/\0>\0";
    expect_text(listing_of_bytes(wide, sizeof(wide) - 1), "");
    expect_text(listing_of("<?xml version='1.0' encoding='windows-1252'?>\r\n" SUITE(
                    "<testcase name='\x80'/>")),
                "pass s::€");
    expect_text(listing_of(UTF8_BOM "\n<?xml version='1.0'?>" SUITE(
                    "<testcase name='é'><failure>\033[1m&#x1B;&#0;&#65;\xff</failure></testcase>")),
                "FAIL s::é {" UTF8_REPLACEMENT "[1m" UTF8_REPLACEMENT UTF8_REPLACEMENT
                "A" UTF8_REPLACEMENT "\n}");
}
