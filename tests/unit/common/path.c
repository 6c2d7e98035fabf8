#include "common/path.h"

#include <stdlib.h>

#include "tests/support/shell.h"

SCRATCH_SUITE(common_path);

static void expect_path(char *actual, const char *expected)
{
    auto_free char *owned = actual;
    expect_text(owned, expected);
}

Test(common_path, joins_and_parts_at_one_slash)
{
    expect_path(path_join("a", "b"), "a/b");
    expect_path(path_join("/", "b"), "/b");
    expect_path(path_join("", "b"), "b");
    expect_path(path_parent("/a"), "/");
    expect_path(path_parent("a"), "");
    expect_text(path_name("a/b"), "b");
}

Test(common_path, within_compares_whole_names)
{
    expect_text(path_within("/a/b/c", "/a"), "b/c");
    expect_text(path_within("/a", "/a"), "");
    expect_text(path_within("/a", "/"), "a");
    cr_assert_null(path_within("/ab", "/a"));
}

Test(common_path, tidies_by_name_alone)
{
    expect_path(path_tidy("/a//./b/../c/"), "/a/c");
    expect_path(path_tidy("/../a"), "/a");
    expect_path(path_tidy("../a/../../b"), "../../b");
    expect_path(path_tidy("a/.."), "");
}

Test(common_path, resolves_links_as_far_as_the_path_exists)
{
    sh_ok("mkdir real; ln -s real link");
    expect_path(path_resolve("link/not/yet"), scratch_text("%s/real/not/yet", getenv("SCRATCH")));
}

Test(common_path, search_finds_only_programs_in_absolute_folders)
{
    put("plain/tool", "text");
    put("folder/tool/x", "");
    put("good/tool", "#!/bin/sh\n");
    auto_strings struct strings found = {0};
    path_search("tool", sh_ok("echo good::$PWD/plain:$PWD/folder:$PWD/good"), &found);
    expect_path(strings_join(&found, " "), sh_ok("echo $PWD/good/tool"));
}
