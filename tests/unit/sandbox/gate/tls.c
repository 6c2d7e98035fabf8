#include "sandbox/gate/tls.h"

#include "tests/support/shell.h"
#include "tests/unit/sandbox/gate/samples.h"

SCRATCH_SUITE(gate_tls);

static const char *name_in(const struct buffer *hello, size_t length)
{
    auto_free char *name = NULL;
    enum reading reading = tls_read_hello((const uint8_t *)hello->data, length, &name);
    return reading == READING_DONE      ? scratch_text("%s", name ? name : "none")
           : reading == READING_INVALID ? "invalid"
                                        : "incomplete";
}

static const char *name_of(const char *names, size_t record_size)
{
    auto_buffer struct buffer hello = {0};
    sample_hello(names, record_size, &hello);
    return name_in(&hello, hello.length);
}

Test(gate_tls, the_name_is_found_however_the_hello_is_cut_into_records)
{
    for (size_t size = 1; size < 100; size++)
        expect_text(name_of("site.test", size), "site.test");
}

Test(gate_tls, a_hello_may_have_no_name_but_not_two)
{
    expect_text(name_of("", KIB), "none");
    expect_text(name_of("site.test other.test", KIB), "invalid");
}

Test(gate_tls, every_beginning_of_a_hello_is_incomplete)
{
    auto_buffer struct buffer hello = {0};
    sample_hello("site.test", 20, &hello);
    for (size_t length = 0; length < hello.length; length++)
        expect_text(name_in(&hello, length), "incomplete");
}

Test(gate_tls, wrong_types_wrong_lengths_and_a_nul_in_the_name_are_invalid)
{
    /* Record type, message type, message length, session length; then, from the end, the name's
     * last byte, its length, its type and the list's length. */
    static const int changes[][2] = {{0, 23}, {5, 2},   {8, 50},  {43, 200},
                                     {-1, 0}, {-10, 4}, {-12, 1}, {-13, 99}};
    for (size_t i = 0; i < LENGTH(changes); i++) {
        auto_buffer struct buffer hello = {0};
        sample_hello("site.test", KIB, &hello);
        char *from = changes[i][0] < 0 ? hello.data + hello.length : hello.data;
        from[changes[i][0]] = (char)changes[i][1];
        expect_text(name_in(&hello, hello.length), "invalid");
    }
}

Test(gate_tls, on_the_port_of_https_a_records_version_does_not_matter)
{
    cr_assert_eq(tls_read_opening((const uint8_t *)"\x16", 1, 22), READING_INCOMPLETE);
    cr_assert_eq(tls_read_opening((const uint8_t *)"\x15\3", 2, 22), READING_DONE);
    cr_assert_eq(tls_read_opening((const uint8_t *)"\x16\2", 2, 22), READING_INVALID);
    cr_assert_eq(tls_read_opening((const uint8_t *)"\x16\2", 2, 443), READING_DONE);
    cr_assert_eq(tls_read_opening((const uint8_t *)"S", 1, 443), READING_INVALID);
}
