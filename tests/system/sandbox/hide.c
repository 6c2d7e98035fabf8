/* --hide. */
#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_hide);

Test(sandbox_hide, hides_a_file_under_every_kind_of_grant)
{
    put(".env", "secret");
    expect_confined("--hide .env", "grep secret .env");
    expect_confined("--hide .env --rw .", "grep secret .env");
    expect_confined("--hide .env --cow .", "grep secret .env");
}

Test(sandbox_hide, hides_a_directory_and_the_grants_in_it)
{
    put("keys/inner/key", "secret");
    expect_confined("--hide keys", "ls keys/inner");
    expect_confined("--hide keys --ro keys/inner", "cat keys/inner/key");
}

Test(sandbox_hide, hides_what_a_link_leads_to)
{
    put("real", "secret");
    sh_ok("ln -s real link");
    expect_confined("--hide link", "grep secret link");
    expect_confined("--hide link", "grep secret real");
}

Test(sandbox_hide, hides_part_of_the_system)
{
    expect_confined("--hide /usr/bin/git", "git --version");
}

Test(sandbox_hide, leaves_no_placeholder_behind)
{
    put("file", "content");
    put("folder/file", "content");
    sh_ok("ln -s file link && ln -s nowhere dangling && ln -s loop loop");
    const char *list = "find . -printf '%p %y %s %m\\n' | sort";
    const char *before = sh_ok("%s", list);
    const char *during =
        inside_ok("--rw . --hide file --hide folder --hide link --hide dangling "
                  "--hide loop --hide absent --hide no/such/path --hide file/below",
                  "ls -m");
    expect_text(during, "dangling, file, folder, link, loop");
    expect_text(sh_ok("%s", list), before);
}

Test(sandbox_hide, a_hidden_file_cannot_be_changed_or_uncovered)
{
    put("file", "secret");
    expect_confined("--rw . --hide file", "echo more >>file");
    expect_confined("--rw . --hide file", "ln file link");
    expect_confined("--rw . --hide file", "mv file moved");
}

Test(sandbox_hide, renaming_a_parent_uncovers_nothing_in_an_overlay)
{
    put("config/key", "secret");
    expect_confined("--cow . --hide config/key", "mv config moved; grep -r secret .");
}

Test(sandbox_hide, renaming_a_parent_uncovers_nothing_for_the_next_job)
{
    put("config/key", "secret");
    inside_ok("--rw . --hide config/key", "mv config moved || true");
    expect_confined("--rw . --hide config/key", "grep -r secret .");
}

Test(sandbox_hide, locking_a_parent_uncovers_nothing_for_the_next_job)
{
    put("config/key", "the key\n");
    inside_ok("--rw . --hide config/key", "chmod 0 config");
    struct ran ran = inside("--rw . --hide config/key", "chmod 755 config; cat config/key");
    expect_lacks(ran.out, "the key");
    expect_text(sh_ok("chmod 755 config; cat config/key"), "the key");
}
