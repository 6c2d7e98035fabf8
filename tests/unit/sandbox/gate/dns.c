#include "sandbox/gate/dns.h"

#include <string.h>

#include "tests/support/shell.h"
#include "tests/unit/sandbox/gate/samples.h"

SCRATCH_SUITE(gate_dns);

static const char *name_in(const struct buffer *message, size_t length)
{
    struct dns_query query;
    if (!dns_read_query((const uint8_t *)message->data, length, &query))
        return "invalid";
    auto_free char *name = query.name;
    return scratch_text("%s", name);
}

static const char *name_of(const char *labels)
{
    auto_buffer struct buffer message = {0};
    sample_query(labels, DNS_TYPE_A, &message);
    return name_in(&message, message.length);
}

Test(gate_dns, a_name_is_read_with_its_odd_bytes_escaped)
{
    expect_text(name_of("\4Site\4test"), "Site.test");
    expect_text(name_of("\11site.test"), "site\\046test");
    expect_text(name_of("\3\033\\\xff"), "\\027\\092\\255");
    expect_text(name_of(""), ".");
}

Test(gate_dns, pointers_and_overlong_names_are_invalid)
{
    const char *label = scratch_text("\77%063d", 0);
    cr_assert_eq(strlen(name_of(scratch_text("%s%s%s\75%061d", label, label, label, 0))), 253);
    expect_text(name_of(scratch_text("%s%s%s\76%062d", label, label, label, 0)), "invalid");
    expect_text(name_of(scratch_text("\100%064d", 0)), "invalid");
    expect_text(name_of("\xc0\14"), "invalid");
}

Test(gate_dns, only_a_whole_query_with_one_question_is_read)
{
    auto_buffer struct buffer message = {0};
    sample_query("\4site\4test", DNS_TYPE_A, &message);
    for (size_t length = 0; length < message.length; length++)
        expect_text(name_in(&message, length), "invalid");
    static const unsigned char changes[][2] = {{2, 0x80}, {2, 0x28}, {4, 1}, {5, 1}, {5, 3}};
    for (size_t i = 0; i < LENGTH(changes); i++) {
        unsigned char *byte = (unsigned char *)message.data + changes[i][0];
        *byte ^= changes[i][1];
        expect_text(name_in(&message, message.length), "invalid");
        *byte ^= changes[i][1];
    }
}

Test(gate_dns, an_answer_repeats_the_question_and_nothing_after_it)
{
    auto_buffer struct buffer message = {0};
    auto_buffer struct buffer answer = {0};
    sample_query("\1x", DNS_TYPE_A, &message);
    buffer_add_text(&message, "an option");
    const uint8_t *bytes = (const uint8_t *)message.data;
    struct dns_query query;
    cr_assert(dns_read_query(bytes, message.length, &query));
    free_at(&query.name);
    dns_write_answer(bytes, &query, true, (const uint8_t[]){198, 18, 1, 2}, &answer);
    dns_write_answer(bytes, &query, true, NULL, &answer);
    dns_write_answer(bytes, &query, false, NULL, &answer);
    static const char expected[] = "\x12\x34\x85\x80\0\1\0\1\0\0\0\0\1x\0\0\1\0\1"
                                   "\xc0\14\0\1\0\1\0\0\x0e\x10\0\4\xc6\x12\1\2"
                                   "\x12\x34\x85\x80\0\1\0\0\0\0\0\0\1x\0\0\1\0\1"
                                   "\x12\x34\x85\x83\0\1\0\0\0\0\0\0\1x\0\0\1\0\1";
    cr_assert_eq(answer.length, sizeof(expected) - 1);
    cr_assert_arr_eq(answer.data, expected, answer.length);
}
