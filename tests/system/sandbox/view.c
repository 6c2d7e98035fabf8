/* What a job sees of the host without any grant. */
#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_view);

Test(sandbox_view, hides_host_files)
{
    put("../beside", "secret");
    expect_confined("", "cat ../beside");
    expect_confined("", "ls /sys/kernel");
    expect_confined("", "ls /var/lib");
    expect_confined("", "test -e /etc/shadow");
}

Test(sandbox_view, hides_the_home_directory)
{
    put("../home/.ssh/key", "secret");
    expect_confined("", "cat ../home/.ssh/key");
    expect_confined("", "cat ~/.ssh/key");
}

Test(sandbox_view, a_link_leads_nowhere_outside_the_view)
{
    put("../beside", "secret");
    sh_ok("ln -s \"$SCRATCH/beside\" link");
    expect_confined("", "cat link");
    expect_confined("", "cat /proc/self/root$PWD/../beside");
}

Test(sandbox_view, the_current_directory_is_read_only)
{
    put("file", "content");
    expect_text(inside_ok("", "pwd; cat file"), sh_ok("pwd; cat file"));
    expect_confined("", "echo more >>file");
    expect_confined("", "chmod 600 file");
    expect_confined("", "mkdir new");
    expect_confined("", "rm file");
}

Test(sandbox_view, only_scratch_space_is_mounted_writable)
{
    expect_text(inside_ok("", "awk '$6 ~ /^rw/ {print $5}' /proc/self/mountinfo | sort | xargs"),
                "/dev/pts /dev/shm /proc /skep/home /tmp /var/tmp");
    expect_has(inside("", "touch /usr/new").err, "Read-only file system");
    expect_has(inside("", "touch /etc/passwd").err, "Read-only file system");
}

Test(sandbox_view, mounts_alone_confine_where_there_is_no_landlock)
{
    struct ran ran = sh("probe no-landlock -- %s", job("", "touch new"));
    expect_status(ran, 1);
    expect_has(ran.err, "Read-only file system");
    expect_text(field(entry_named(json_get(last_report(), "layers"), "landlock"), "status"),
                "degraded");
    sh_ok("probe no-landlock -- touch new");
}

Test(sandbox_view, home_and_temporary_files_are_private_and_start_empty)
{
    const char *script = "find ~ /var/tmp /dev/shm -mindepth 1 && mkdir -p ~/.cache/tool && "
                         "touch ~/.cache/tool/file /var/tmp/file /dev/shm/file && mkdir ../made";
    expect_text(inside_ok("", script), "");
    expect_text(inside_ok("", script), "");
    expect_text(sh_ok("test ! -e ../made && ls -A ~"), "");
}

Test(sandbox_view, has_only_harmless_devices)
{
    expect_text(inside_ok("", "find /dev ! -type d ! -type l | sort | xargs"),
                "/dev/full /dev/null /dev/pts/ptmx /dev/random /dev/tty /dev/urandom /dev/zero");
    expect_text(inside_ok("", "echo >/dev/null && head -c 5 /dev/urandom | wc -c"), "5");
}

Test(sandbox_view, never_grants_the_home_directory_implicitly)
{
    put("../home/secret", "secret");
    static const char *const places[] = {"home", "."};
    for (size_t i = 0; i < LENGTH(places); i++) {
        const char *script = scratch_text("cat %s/secret", sh_ok("echo ~"));
        struct ran ran = sh("cd ../%s && %s", places[i], job("", script));
        expect_status(ran, 1);
        expect_has(ran.err, "--ro .");
        expect_text(sh_ok("cd ../%s && %s", places[i], job("--ro .", script)), "secret");
    }
}

Test(sandbox_view, never_grants_the_root_directory_implicitly)
{
    struct ran ran = sh("cd / && %s", job("", "pwd; test -d /var/lib"));
    expect_status(ran, 1);
    expect_text(ran.out, "/skep/home\n");
    expect_has(ran.err, "--ro .");
    expect_text(sh_ok("cd / && %s", job("--ro /", "test -d /var/lib && pwd")), "/");
}

Test(sandbox_view, starts_from_a_deleted_directory)
{
    expect_text(sh_ok("rmdir ../work && %s", job("", "pwd")), "/skep/home");
}
