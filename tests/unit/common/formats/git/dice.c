#include "tests/unit/common/formats/git/dice.h"

#include <fcntl.h>
#include <string.h>

#include "common/file.h"
#include "tests/support/shell.h"

#ifndef DICE_SEED
#define DICE_SEED 1
#endif

struct dice dice_new(void)
{
    return (struct dice){DICE_SEED};
}

size_t dice_roll(struct dice *dice, size_t sides)
{
    dice->state = dice->state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(dice->state >> 33) % sides;
}

void dice_text(struct dice *dice, const char *const *pieces, size_t count, size_t most,
               struct buffer *out)
{
    for (size_t left = 1 + dice_roll(dice, most); left > 0; left--) {
        for (const char *at = pieces[dice_roll(dice, count)]; *at; at++)
            buffer_add(out, *at == '@' ? "" : at, 1);
    }
}

void dice_pattern(struct dice *dice, struct buffer *out)
{
    static const char *const usual[] = {"a", "a", "b", "*", "*", "**", "/", "/", "**/", "?", ".c"};
    static const char *const odd[] = {
        "a",  "b",   "*",    "**",   "***",   "/",     "\\",          "\\/",   "[",     "]",
        "[",  "]",   "!",    "^",    "-",     " ",     "\\ ",         "#",     "@",     "\r",
        "[:", ":]",  "[ab]", "[!a]", "[a-c]", "[b-a]", "[[:alpha:]]", "[^/]",  "[]-b]", "[:digit:]",
        "?",  "\\*", "\xc3", "\t",   "[a-]",  "[\\]]", "[[:bogus:]]", "**\\/",
    };
    if (dice_roll(dice, 2))
        dice_text(dice, usual, LENGTH(usual), 6, out);
    else
        dice_text(dice, odd, LENGTH(odd), 4, out);
}

char *dice_path(struct dice *dice)
{
    static const char *const usual[] = {"a", "a", "b", ".c"};
    static const char *const odd[] = {"a", "b", "A", "1",  " ",  "*",  "[",       "]",
                                      "-", "!", "#", "\\", "\r", "\t", "\xc3\xa9"};
    struct buffer path = {0};
    buffer_add_text(&path, dice_roll(dice, 3) ? "" : "a/");
    for (size_t left = 1 + dice_roll(dice, 3); left > 0; left--) {
        if (dice_roll(dice, 3))
            dice_text(dice, usual, LENGTH(usual), 2, &path);
        else
            dice_text(dice, odd, LENGTH(odd), 2, &path);
        buffer_add_text(&path, left > 1 ? "/" : "");
    }
    return buffer_take(&path);
}

void ask_git(const char *command, const struct strings *paths, struct strings *fields)
{
    auto_buffer struct buffer question = {0};
    auto_buffer struct buffer answer = {0};
    strings_each (path, paths)
        buffer_add(&question, path, strlen(path) + 1);
    put_bytes(".git/question", buffer_text(&question), question.length);
    sh_ok("{ %s; } <.git/question >.git/answer", command);
    cr_assert_eq(file_read(AT_FDCWD, ".git/answer", GIB, &answer), 0);
    for (size_t at = 0; at < answer.length; at += strlen(answer.data + at) + 1)
        strings_add(fields, answer.data + at);
}
