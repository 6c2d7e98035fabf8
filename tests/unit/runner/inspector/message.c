#include "runner/inspector/message.h"

#include "runner/inspector/failure.h"
#include "tests/support/shell.h"

static bool is_sound(const struct message *message)
{
    auto_error struct error err = {0};
    bool sound = message_finish(message, &err) == 0;
    cr_assert_eq(inspector_failed(&err), !sound);
    return sound;
}

static void put_sample(struct message *message)
{
    auto_strings struct strings list = {0};
    strings_split(&list, "a b/c", ' ');
    message_put_number(message, -7);
    message_put_bytes(message, "x\0y", 3);
    message_put_text(message, NULL);
    message_put_strings(message, &list);
}

static bool reads_as_sample(struct message *message)
{
    auto_strings struct strings list = {0};
    size_t length;
    int64_t number = message_take_number(message, -7, 0);
    const char *bytes = message_take_bytes(message, &length);
    const char *none = message_take_text_or_null(message);
    message_take_paths(message, 2, &list);
    if (!is_sound(message))
        return false;
    cr_assert(number == -7 && length == 3 && memcmp(bytes, "x\0y", 3) == 0 && !none);
    cr_assert(list.count == 2 && text_is(list.items[1], "b/c"));
    return true;
}

Test(inspector_message, gives_back_its_fields_only_if_it_is_whole_and_has_no_more)
{
    auto_message struct message whole = {0};
    put_sample(&whole);
    for (size_t length = 0; length < whole.bytes.length; length++) {
        auto_message struct message cut = {0};
        buffer_add(&cut.bytes, whole.bytes.data, length);
        cr_assert_not(reads_as_sample(&cut), "cut at %zu", length);
    }
    cr_assert(reads_as_sample(&whole));
    message_put_flag(&whole, true);
    cr_assert_not(is_sound(&whole));
}

Test(inspector_message, a_number_out_of_bounds_spoils_all_that_follows)
{
    auto_message struct message message = {0};
    message_put_number(&message, 11);
    message_put_text(&message, "sound");
    cr_assert_eq(message_take_number(&message, 1, 10), 1);
    expect_text(message_take_text(&message), "");
    cr_assert_not(is_sound(&message));
}

Test(inspector_message, a_text_holds_no_nul_and_is_no_number)
{
    auto_message struct message nul = {0};
    auto_message struct message number = {0};
    message_put_bytes(&nul, "a\0b", 3);
    message_put_number(&number, 0);
    message_take_text(&nul);
    message_take_text_or_null(&number);
    cr_assert_not(is_sound(&nul));
    cr_assert_not(is_sound(&number));
}

Test(inspector_message, a_path_stays_beneath_where_it_starts)
{
    static const struct {
        const char *path;
        bool sound;
    } cases[] = {{"a", true},  {"a/b", true}, {"...", true},     {".a/..b", true},
                 {"", false},  {"/a", false}, {"a/", false},     {"a//b", false},
                 {".", false}, {"..", false}, {"a/../b", false}, {"a/./b", false}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        auto_message struct message message = {0};
        message_put_text(&message, cases[i].path);
        expect_text(message_take_path(&message), cases[i].sound ? cases[i].path : "");
        cr_assert_eq(is_sound(&message), cases[i].sound, "%s", cases[i].path);
    }
}
