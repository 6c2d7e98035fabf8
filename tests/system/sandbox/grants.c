/* --ro, --rw and --cow. */
#include <stdlib.h>

#include "tests/system/sandbox/confined.h"

#define RENAME "/usr/bin/python3 -Sc 'import os, sys; os.rename(*sys.argv[1:])' "

SANDBOX_SUITE(sandbox_grants);

Test(sandbox_grants, ro_shows_a_directory_and_keeps_it_unchanged)
{
    put("../data/file", "content");
    expect_text(inside_ok("--ro ../data", "cat ../data/file"), "content");
    expect_confined("--ro ../data", "echo more >>../data/file");
}

Test(sandbox_grants, ro_of_a_file_leaves_its_neighbours_hidden)
{
    put("../data/file", "content");
    put("../data/other", "secret");
    expect_text(inside_ok("--ro ../data/file", "cat ../data/*"), "content");
    expect_confined("--ro ../data/file", "cat ../data/other");
}

Test(sandbox_grants, a_path_that_starts_with_dots_works_through_a_link)
{
    put("../real/data/file", "content");
    sh_ok("ln -s real ../link");
    expect_text(inside_ok("--ro ../link/data", "cat ../link/data/file"), "content");
}

Test(sandbox_grants, an_absolute_path_works_through_a_link)
{
    put("../real/data/file", "content");
    sh_ok("ln -s real ../link");
    expect_text(inside_ok("--ro \"$SCRATCH/link/data\"", "cat ../link/data/file"), "content");
}

Test(sandbox_grants, rw_writes_reach_the_host_as_the_operators)
{
    put("old/file", "content\n");
    inside_ok("--rw .", "mkdir new && " RENAME "old/file new/file && echo more >>new/file && "
                        "ln new/file hard && rmdir old");
    expect_text(sh_ok("ls -m; cat new/file"), "hard, new\ncontent\nmore");
    expect_text(sh_ok("stat -c %%u:%%g new"), sh_ok("echo $(id -u):$(id -g)"));
}

Test(sandbox_grants, rw_of_a_file_opens_only_that_file)
{
    put("file", "old");
    put("other", "old");
    inside_ok("--rw file", "echo new >file");
    expect_text(sh_ok("cat file"), "new");
    expect_confined("--rw file", "echo new >other");
}

Test(sandbox_grants, the_innermost_grant_decides)
{
    sh_ok("mkdir -p locked/open");
    const char *grants = "--rw locked/open --ro locked --rw .";
    inside_ok(grants, "touch file locked/open/file");
    sh_ok("test -e file -a -e locked/open/file");
    expect_confined(grants, "touch locked/file");
}

Test(sandbox_grants, a_hard_link_cannot_make_a_read_only_file_writable)
{
    put("file", "content");
    sh_ok("mkdir out");
    expect_confined("--rw out", "ln file out/link");
}

Test(sandbox_grants, cow_discards_every_change)
{
    put("changed", "old\n");
    put("folder/removed", "old\n");
    expect_text(inside_ok("--cow .", "echo new >>changed && rm -r folder && mkdir folder && "
                                     "touch added && cat changed && find . -type f | sort"),
                "old\nnew\n./added\n./changed");
    expect_text(sh_ok("cat changed; find . -type f | sort"), "old\n./changed\n./folder/removed");
}

#define OLD_TMPFS "probe old-tmpfs -- "

Test(sandbox_grants, cow_on_an_old_kernel_uses_the_disk_and_leaves_nothing_there)
{
    put("folder/file", "old\n");
    put(".env", "secret\n");
    sh_ok("mkdir ../out");
    const char *script = "rm -r folder; mkdir folder; echo new >folder/made; touch ../out/ready; "
                         "until test -e ../out/end; do sleep 0.01; done; cat .env folder/*";
    const char *command = job("--cow . --rw ../out", script);
    const char *left = "ls ../state/cow/*/upper-0/folder/made | wc -l";
    sh(OLD_TMPFS "%s & " AWAIT("../out/ready") "kill -KILL $!; wait; rm ../out/ready", command);
    expect_text(sh_ok("%s", left), "1");
    /* The first of these removes what the killed job left, and the second spares the first. */
    expect_text(sh_ok(OLD_TMPFS "%s & " AWAIT("../out/ready") OLD_TMPFS
                      "skep exec --cow . -- true; %s; touch ../out/end; wait $!",
                      command, left),
                "1\nnew");
    expect_text(sh_ok("ls -A ../state/cow; cat folder/*"), "old");
}

Test(sandbox_grants, cow_on_an_old_kernel_obeys_the_disk_limit_and_may_hold_the_state)
{
    const char *command = job("--cow . --disk 1M", "head -c 3M /dev/zero >large; sleep 150");
    expect_has(sh(OLD_TMPFS "%s", command).err, "raise --disk");
    expect_text(sh_ok(OLD_TMPFS "%s", job("--cow ..", "touch new; ls -m . ../state")),
                ".:\nnew\n\n../state:");
}

Test(sandbox_grants, cow_works_on_a_single_file)
{
    put("tool", "#!/bin/sh\necho old\n");
    expect_text(inside_ok("--cow tool", "echo echo new >>tool && ./tool"), "old\nnew");
    expect_text(sh_ok("./tool"), "old");
}

Test(sandbox_grants, rw_inside_cow_still_reaches_the_host)
{
    sh_ok("mkdir out");
    inside_ok("--cow . --rw out", "touch lost out/kept");
    expect_text(sh_ok("find . -type f"), "./out/kept");
}

Test(sandbox_grants, a_path_may_hold_any_character)
{
    static const char *const names[] = {"../a b,c:d\\e=\"f'\n\303\251\377", "../two..dots"};
    static const char *const options[] = {"--ro", "--rw", "--cow"};
    for (size_t i = 0; i < LENGTH(names); i++) {
        put(scratch_text("%s/file", names[i]), "content");
        setenv("ODD", names[i], 1);
        for (size_t j = 0; j < LENGTH(options); j++) {
            const char *grant = scratch_text("--env-allow ODD %s \"$ODD\"", options[j]);
            expect_text(inside_ok(grant, "cat \"$ODD/file\""), "content");
            expect_text(field(last_report(), "exit_code"), "0");
        }
    }
}

Test(sandbox_grants, files_that_only_their_owner_may_use_work)
{
    put("../private/file", "content");
    sh_ok("chmod -R go= ../private");
    expect_text(inside_ok("--ro ../private", "cat ../private/file"), "content");
    inside_ok("--cow ../private", "echo lost >>../private/file");
    inside_ok("--rw ../private", "echo kept >>../private/file");
    expect_text(sh_ok("cat ../private/file"), "contentkept");
}

SANDBOX_SUITE(root_sandbox_grants);

Test(root_sandbox_grants, files_written_belong_to_the_owner_of_the_path)
{
    sh_ok("mkdir -m 700 ../roots ../others && chown 4444:5555 ../others");
    inside_ok("--rw ../roots --rw ../others", "touch ../roots/file ../others/file");
    expect_text(sh_ok("stat -c %%u:%%g ../roots/file ../others/file"), "0:0\n4444:5555");
}

/* Only root may look at pid 1's descriptors. Once it has refused the chown, it has settled. */
Test(root_sandbox_grants, pid_1_keeps_no_directory_of_the_hosts)
{
    sh_ok("mkdir ../held");
    const char *script = "chown 7 .; touch ready; until test -e end; do sleep 0.01; done";
    expect_text(
        sh_ok("%s 9<../held & " AWAIT("ready") "for pid in $! $(pgrep -P $!); do\n"
                                               "  find /proc/$pid/fd -lname '*/held' | wc -l\n"
                                               "done; touch end; wait $!",
              job("--rw .", script)),
        "1\n0");
}

Test(root_sandbox_grants, a_users_directory_gives_no_right_to_roots_files_in_it)
{
    put("../others/roots", "secret");
    sh_ok("chmod 600 ../others/roots && chown 4444:4444 ../others");
    expect_confined("--rw ../others", "cat ../others/roots");
}

Test(root_sandbox_grants, a_device_under_a_granted_path_does_not_open)
{
    sh_ok("mkdir devices");
    const char *prepare = "unshare --mount sh -ec 'mount -t tmpfs tmpfs devices; "
                          "mknod -m 666 devices/zero c 1 5; exec \"$@\"' -";
    sh_ok("%s head -c 1 devices/zero", prepare);
    expect_has(sh("%s %s", prepare, job("--rw .", "head -c 1 devices/zero")).err,
               "Permission denied");
}

Test(root_sandbox_grants, a_mount_under_a_granted_path_is_shown_and_searched)
{
    sh_ok("mkdir disk");
    const char *prepare =
        "unshare --mount sh -ec 'mount -t tmpfs tmpfs disk; echo plain >disk/file; "
        "echo secret | tee .env >disk/.env; exec \"$@\"' -";
    const char *script = "cat disk/file .env disk/.env";
    expect_text(sh_ok("%s %s", prepare, script), "plain\nsecret\nsecret");
    expect_text(sh_ok("%s %s", prepare, job("--allow-nested", script)), "plain");
    expect_text(field(entry_named(json_get(last_report(), "layers"), "shields"), "status"),
                "degraded");
}

Test(root_sandbox_grants, without_sys_admin_a_private_path_is_refused_with_the_fix)
{
    const char *weakened = "setpriv --bounding-set -sys_admin skep exec";
    put("file", "content");
    expect_text(sh_ok("%s -- cat file", weakened), "content");
    struct ran ran = sh("%s --rw . -- touch new", weakened);
    expect_status(ran, 125);
    expect_has(ran.err, "CAP_SYS_ADMIN");
}
