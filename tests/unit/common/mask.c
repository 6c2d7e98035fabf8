#include "common/mask.h"

#include <stdlib.h>
#include <string.h>

#include "tests/support/shell.h"

Test(mask, takes_the_longest_secret_at_each_place)
{
    const struct strings secrets = {(char *[]){"abcd", "abcdef", NULL}, 2};
    auto_free char *masked = mask_text(&secrets, "abc abcd abcde abcdef aabcd abc");
    expect_text(masked, "abc [masked] [masked]e [masked] a[masked] abc");
}

Test(mask, any_split_of_a_stream_gives_the_same_text)
{
    const struct strings secrets = {(char *[]){"abab", "ababba", "bbb", NULL}, 3};
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        char text[41] = {0};
        for (size_t i = 0; i + 1 < sizeof(text); i++)
            text[i] = "ab "[rand_r(&seed) % 5 / 2];
        struct mask mask = {.secrets = &secrets};
        auto_buffer struct buffer out = {0};
        for (size_t at = 0, size; text[at]; at += size) {
            size = strnlen(text + at, 1 + (size_t)rand_r(&seed) % 5);
            mask_add(&mask, text + at, size, &out);
        }
        mask_end(&mask, &out);
        auto_free char *whole = mask_text(&secrets, text);
        expect_text(buffer_text(&out), whole);
        cr_assert_not(mask_finds(&secrets, "", 0) || strstr(whole, "abab") || strstr(whole, "bbb"));
        cr_assert_eq(mask.found, mask_finds(&secrets, text, strlen(text)));
    }
}

Test(mask, knows_a_secret_in_json_and_line_by_line)
{
    auto_strings struct strings secrets = {0};
    secrets_add(&secrets, "-----BEGIN A PRIVATE THING-----\n0123456789abcdef0123456789\nend\n");
    secrets_add(&secrets, "say \"x\"");
    auto_free char *masked =
        mask_text(&secrets, "> 0123456789abcdef0123456789 end \"say \\\"x\\\"\"");
    expect_text(masked, "> [masked] end \"[masked]\"");
}

#define TOKEN "tk9~?>Zq/+ &%41x?>~7Lm"

static bool finds(const struct strings *secrets, const char *text)
{
    cleanup(mask_reset) struct mask search = {.secrets = secrets};
    for (const char *at = text; *at; at++)
        mask_search(&search, at, 1);
    auto_free char *masked = mask_text(secrets, text);
    cr_assert_eq(search.found, mask_finds(secrets, text, strlen(text)), "%s", text);
    cr_assert_eq(search.found, !text_is(masked, text), "%s", text);
    return search.found;
}

Test(mask, finds_what_real_encoders_make_of_a_secret_at_every_offset, .init = scratch_enter,
     .fini = scratch_leave)
{
    auto_strings struct strings secrets = {0}, samples = {0};
    secrets_add(&secrets, TOKEN);
    strings_split(&samples,
                  sh_ok("for n in $(seq 0 17); do\n"
                        "  for tool in 'base64 -w0' 'base64 -w12' 'basenc --base64url -w16' \\\n"
                        "      'basenc --base16 -w10' 'od -An -tx1'; do\n"
                        "    printf '%%*s%%s:tail' $n '' '%s' | $tool; printf '|'\n"
                        "  done\n"
                        "done",
                        TOKEN),
                  '|');
    cr_assert_eq(samples.count, 90);
    strings_each (sample, &samples)
        cr_assert(finds(&secrets, sample), "%s", sample);
}

Test(mask, finds_a_secret_however_a_url_escapes_it)
{
    auto_strings struct strings secrets = {0};
    secrets_add(&secrets, TOKEN);
    auto_free char *masked = mask_text(&secrets, "a=tk9~%3F%3EZq%2F%2B%20%26%2541x%3F%3E~7Lm "
                                                 "b=%74k9%7e%3f%3eZq/%2b+%26%2541x%3f%3e%7e7Lm");
    expect_text(masked, "a=[masked] b=[masked]");
}

Test(mask, finds_a_secret_however_json_escapes_it_and_leaves_json, .init = scratch_enter,
     .fini = scratch_leave)
{
    static const char *const values[] = {"<k9&Zq+7Lm>", "\"q/\\u\\\\\t\\\"7Lm", "/a1b2c3d4",
                                         "\xf0\x9f\x90\x9d"
                                         "caf\xc3\xa9-\xe2\x82\xac"
                                         "42"};
    put("spell.py", "import json, random, sys\n"
                    "def units(c): return '\\\\u' + c.encode('utf-16-be').hex('|', 2)\n"
                    "def spell(c):\n"
                    "    return random.choice([json.dumps(c, ensure_ascii=False)[1:-1],\n"
                    "        json.dumps(c)[1:-1].replace('/', '\\\\/'), units(c),\n"
                    "        units(c).upper().replace('U', 'u')]).replace('|', '\\\\u')\n"
                    "random.seed(1)\n"
                    "for depth in [0, 1, 2] * 20:\n"
                    "    text = '\"=' + ''.join(map(spell, sys.argv[1])) + ' end\"'\n"
                    "    for _ in range(depth): text = json.dumps(text)\n"
                    "    print(text)\n");
    for (size_t i = 0; i < LENGTH(values); i++) {
        auto_strings struct strings secrets = {0}, samples = {0};
        secrets_add(&secrets, values[i]);
        strings_split(&samples, sh_ok("python3 -X utf8 spell.py '%s'", values[i]), '\n');
        cr_assert_eq(samples.count, 60);
        strings_each (sample, &samples) {
            auto_free char *masked = mask_text(&secrets, sample);
            cr_assert(finds(&secrets, sample), "%s", sample);
            expect_has(masked, "\"=[masked] end");
        }
    }
}

Test(mask, finds_a_secret_among_colours_and_line_breaks_that_json_has_escaped)
{
    auto_strings struct strings secrets = {0};
    secrets_add(&secrets, "correct-horse-42");
    cr_assert(finds(&secrets, "correct-\\u001b[01;31m\\u001b[Khorse\\u001b[m\\u001b[K-42"));
    cr_assert(finds(&secrets, "Y29ycmVj\\\\r\\\\ndC1ob3JzZS00Mg\\u003d\\u003d"));
    cr_assert_not(finds(&secrets, "\\u0064orrect-horse-42 \\ud800 \\u0000 \\u006"));
}

Test(mask, holds_back_no_more_than_the_longest_spelling)
{
    const struct strings secrets = {(char *[]){"abcdefgh", NULL}, 1};
    auto_buffer struct buffer text = {0}, out = {0};
    for (const char *letter = "abcdefg"; *letter; letter++)
        buffer_format(&text, "%c\033[%0100dm", *letter, 1);
    cleanup(mask_reset) struct mask mask = {.secrets = &secrets};
    mask_add(&mask, text.data, text.length, &out);
    cr_assert_leq(mask.held.length, strlen(secrets.items[0]) * MASK_LONGEST_SPELLING);
}

Test(mask, finds_base64_that_is_wrapped_and_indented_or_quoted)
{
    auto_strings struct strings secrets = {0};
    secrets_add(&secrets, "correct-horse-42");
    auto_free char *masked =
        mask_text(&secrets, "Y29ycmVjdC1o\r\n    b3JzZS00Mg==, \"Y29ycmVj\\ndC1ob3JzZS00Mg==\"");
    expect_text(masked, "[masked], \"[masked]\"");
}

Test(mask, does_not_hold_back_a_line_that_ends_as_a_secret_starts)
{
    auto_strings struct strings secrets = {0};
    auto_buffer struct buffer out = {0};
    secrets_add(&secrets, "yellow-submarine-7");
    cleanup(mask_reset) struct mask mask = {.secrets = &secrets};
    mask_add(&mask, "ready\n", 6, &out);
    expect_text(buffer_text(&out), "ready\n");
}

Test(mask, knows_the_password_in_a_url_or_a_connection_string)
{
    const char *const values[] = {
        "postgres://app:Zx81%40q%2Fw7Lm@db/app?sslmode=require",
        "redis://a:1/0,redis://:Zx81%40q%2Fw7Lm@b",
        "jdbc:mysql://db/app?user=app&password=Zx81%40q%2Fw7Lm&ssl=true",
        "host=db password=Zx81@q/w7Lm user=app",
        "host=db password = 'Zx81@q/w7Lm'",
        "Server=db;User Id=app;Password=Zx81@q/w7Lm;Encrypt=true",
        "Driver={x};PWD={Zx81@q/w7Lm}",
        "cache:6380,password=Zx81@q/w7Lm,ssl=True",
        "app:Zx81@q/w7Lm@tcp(db:3306)/app",
    };
    for (size_t i = 0; i < LENGTH(values); i++) {
        auto_strings struct strings secrets = {0};
        secrets_add_passwords(&secrets, values[i]);
        cr_assert(finds(&secrets, "it is Zx81@q/w7Lm."), "%s", values[i]);
        cr_assert(finds(&secrets, values[i]), "%s", values[i]);
        cr_assert_not(finds(&secrets, "app db postgres password=other"), "%s", values[i]);
    }
}

Test(mask, a_password_that_is_a_word_is_found_only_as_a_password)
{
    auto_strings struct strings secrets = {0};
    secrets_add_passwords(&secrets, "postgres://app:sunshine@db/app");
    auto_free char *masked = mask_text(&secrets, "sunshine at postgres://app:sunshine@db/app");
    expect_text(masked, "sunshine at postgres://[masked]@db/app");
}

Test(mask, stock_passwords_and_plain_urls_are_no_secrets)
{
    const char *const values[] = {"postgres://postgres:postgres@localhost/db",
                                  "mysql://root:my-secret-pw@db",
                                  "amqp://shop:shop@mq",
                                  "host=db password=Password123!",
                                  "https://registry.test:8443/@scope/name",
                                  "ssh://git@forge.test/a.git",
                                  "https://forge.test/a:b@c",
                                  "OLDPWD=/home/someone/src"};
    for (size_t i = 0; i < LENGTH(values); i++) {
        auto_strings struct strings secrets = {0};
        secrets_add_passwords(&secrets, values[i]);
        cr_assert_eq(secrets.count, 0, "%s", values[i]);
    }
}
