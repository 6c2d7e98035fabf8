#include "common/words.h"

#include <stdlib.h>

#include "tests/support/shell.h"

SCRATCH_SUITE(common_words);

static const char *split(const char *line)
{
    auto_strings struct strings words = {0};
    auto_error struct error err = {0};
    if (words_split(line, &words, &err) < 0)
        return scratch_text("%s", err.cause);
    auto_free char *joined = strings_join(&words, "|");
    return scratch_text("%s", joined);
}

Test(common_words, obeys_quotes_and_expands_nothing)
{
    expect_text(split(" a\t'b c' \"d\\\"\\e\" f\\ g '' \\\n $HOME *"), "a|b c|d\"\\e|f g||$HOME|*");
}

Test(common_words, refuses_an_open_quote_or_no_words)
{
    expect_has(split("a 'b"), "left open");
    expect_has(split("a \"b\\"), "left open");
    expect_has(split("a\\"), "left open");
    expect_has(split(" \n"), "empty");
}

Test(common_words, joined_words_come_back_from_us_and_from_a_shell)
{
    static const char alphabet[] = "ab '\"\\$`\n\t*?~#;&(!=";
    unsigned seed = 2;
    auto_strings struct strings words = {0};
    while (words.count < 500) {
        char word[8] = {0};
        for (int i = rand_r(&seed) % (int)sizeof(word); i-- > 0;)
            word[i] = alphabet[(size_t)rand_r(&seed) % (sizeof(alphabet) - 1)];
        strings_add(&words, word);
    }
    auto_free char *line = words_join(words.items);
    auto_free char *expected = strings_join(&words, "|");
    expect_text(split(line), expected);
    expect_text(sh_ok("printf '%%s|' %s", line), scratch_text("%s|", expected));
}
