#include "castes/document/phrases.h"
#include "castes/document/sources.h"
#include "common/pasted.h"
#include "tests/support/shell.h"

static void enter(void)
{
    scratch_enter();
    put("a.md", "a");
    put("d/b.md", "b");
    put("my notes, old.md", "c");
}

TestSuite(document_lists, .init = enter, .fini = scratch_leave);

/* "file|file / phrase|phrase", or the error. */
static const char *reading_of(const char *instructions)
{
    auto_free char *text = pasted_plain(instructions);
    struct marker_list lists[] = {{.names = {"Files", "File"}},
                                  {.names = {"Must include"}, .of_phrases = true}};
    cleanup(source_files_free) struct source_files files = {0};
    auto_strings struct strings paths = {0};
    auto_strings struct strings phrases = {0};
    auto_error struct error err = {0};
    bool failed = marker_lists_read(text, lists, 2, &err) < 0 ||
                  source_files_read(&lists[0], ".", &files, &err) < 0 ||
                  phrases_read(&lists[1], &phrases, &err) < 0;
    marker_list_free(&lists[0]);
    marker_list_free(&lists[1]);
    if (failed) {
        cr_assert(err.usage && err.fix, "%s", err.cause);
        return scratch_text("%s", err.cause);
    }
    array_each (file, &files)
        strings_add(&paths, file->path);
    auto_free char *read = strings_join(&paths, "|");
    auto_free char *required = strings_join(&phrases, "|");
    return scratch_text("%s / %s", read, required);
}

Test(document_lists, are_read_however_they_are_typed)
{
    const char *forms[] = {
        "Files: a.md d/b.md\nMust include: rate limit; 429",
        "\uFEFF FILES :\u00a0a.md ,d/b.md \r\n\r\nMUST  INCLUDE:\trate  limit ;429;\r\n",
        "files:\ra.md\rd/b.md\rmust-include:\rrate limit\r429\r",
        "Write it. Files: a.md and d/b.md. Must include: rate limit; and 429.",
        "Write from these files: a.md; d/b.md\nIt must include: \"rate limit\", \"429\"",
        "Files: a.md d/b.md. The draft must include: rate limit; 429",
        "Must include: rate limit; 429. Use these files: a.md d/b.md",
        "Must include: rate limit; 429 Files: ./a.md d\\b.md a.md",
        "**Files:** `a.md`, `d/b.md`\n**Must include**: “rate limit”; **429**",
        "# Files:\n\n- a.md\n\n- [b](d/b.md)\n\n# Must include:\n\n1. rate limit\n2) 429\n\nbe so",
        "- Files: a.md,\n  d/b.md\n- Must include: rate limit;\n  429",
        "File: a.md\nFile: d/b.md\nMust include: rate limit\nMust include: 429",
        "Files：a.md\nd/b.md\nKeep it short.\nMust include: rate limit\n429\n\nBe kind.",
        "Files:\n\na.md\n\nd/b.md\n\nBe brief.\nMust include:\n• rate limit\n• 429\n\n# Tone\nkind",
        "Use these files:\nFiles: a.md d/b.md\n\n- be brief\nMust include: rate limit; 429",
        "Write. Files: a.md\nFiles: d/b.md\nMust include: rate limit; 429",
    };
    for (size_t i = 0; i < LENGTH(forms); i++)
        cr_expect_str_eq(reading_of(forms[i]), "a.md|d/b.md / rate limit|429", "%s gives %s",
                         forms[i], reading_of(forms[i]));
}

Test(document_lists, keep_separators_that_belong_to_an_item)
{
    expect_text(reading_of("Files:\nmy notes, old.md\na.md"), "my notes, old.md|a.md / ");
    expect_text(reading_of("Files: a.md \"my notes, old.md\""), "a.md|my notes, old.md / ");
    expect_text(reading_of("Files: a.md, \"my notes, old.md\""), "a.md|my notes, old.md / ");
    expect_text(reading_of("Must include: Hello, world; \"a; b.\"; 1,000; 'tis Bo's"),
                " / Hello, world|a; b.|1,000|'tis Bo's");
    expect_text(reading_of("Must include:\n- Hello, world\n- --force"), " / Hello, world|--force");
    expect_text(reading_of("Must include: say “a; b” twice; 3\" nail; c"),
                " / say “a; b” twice|3\" nail|c");
    expect_text(reading_of("Must include:\nx\nRate limit Files: a.md"), "a.md / x|Rate limit");
    expect_text(reading_of("Profiles: none\nRead this file: it helps"), " / ");
}

Test(document_lists, name_the_line_of_what_is_unclear)
{
    put("a.md d/b.md", "");
    const char *cases[][2] = {
        {"x\nFiles: a.md d/b.md", "line 2 of the instructions: \"a.md d/b.md\" is the name of one"},
        {"Files: a.md\nkeep it short", "line 2 of the instructions: there is no file \"keep\""},
        {"Files:\n\nMust include: a", "line 1 of the instructions: nothing follows Files:"},
        {"x\r\nMust include:", "line 2 of the instructions: nothing follows Must include:"},
        {"Must include: a, b", "line 1 of the instructions: \"a, b\" may be one phrase"},
        {"Must include: a\nkeep it short", "line 2 of the instructions: \"keep it short\" may be"},
        {"Must include:\na\nAll rights reserved.", "line 3 of the instructions: \"All rights"},
        {"Must include:\n\na b\n\nc d", "line 5 of the instructions: \"c d\" may be"},
        {"Files: ../a.md", "not among the repository's files"},
        {"Files: .git/config", "not among the repository's files"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        expect_has(reading_of(cases[i][0]), cases[i][1]);
}

Test(document_lists, a_file_that_is_not_utf8_is_refused)
{
    put_bytes("wide", "\xff\xfe\xe9\0", 4);
    put("old", "one\ncaf\xe9");
    expect_has(reading_of("Files: wide"), "wide is not UTF-8 text, at its line 1");
    expect_has(reading_of("Files: old"), "old is not UTF-8 text, at its line 2");
}

Test(document_lists, a_byte_order_mark_is_dropped_and_links_are_followed)
{
    put("plain", "é");
    put("marked", "\uFEFFé");
    sh_ok("mv marked d; ln -s d/marked link");
    struct marker_list list = {.items = &(struct list_line){.text = "plain link"}, .count = 1};
    cleanup(source_files_free) struct source_files files = {0};
    auto_error struct error err = {0};
    cr_assert_eq(source_files_read(&list, ".", &files, &err), 0, "%s", err.cause);
    cr_assert_eq(files.count, 2);
    array_each (file, &files)
        expect_text(file->text, "é");
}

Test(document_lists, a_phrase_is_matched_as_whole_words)
{
    auto_strings struct strings phrases = {0};
    auto_strings struct strings missing = {0};
    strings_split(&phrases, "rate limit|été|it's|Привет|世界|--force|API|v1.2|C++|*|界世", '|');
    phrases_missing(&phrases, "**Rate**\n`limit`: ÉTÉ, it’s привет 你好世界 --force, rapid v1.25 C",
                    &missing);
    auto_free char *list = strings_join(&missing, "|");
    expect_text(list, "API|v1.2|C++|界世");
}
