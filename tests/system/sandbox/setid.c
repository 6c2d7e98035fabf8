/* A job never makes a setuid or setgid file: under root, it would belong to root on the host. */
#include "tests/system/sandbox/confined.h"

#define FRESH "rm -f made plain; touch plain; "
#define FIND_SET_ID "find . -type f -perm /6000"

SANDBOX_SUITE(sandbox_setid);

static void expect_no_set_id(const char *call, const char *error)
{
    sh_ok(FRESH "true");
    expect_text(inside_ok("--rw .", scratch_text(FRESH "probe call %s", call)), error);
    expect_text(sh_ok(FIND_SET_ID), "");
    cr_assert_str_neq(sh_ok(FRESH "probe call %s >&2; " FIND_SET_ID, call), "",
                      "%s sets no bit outside either", call);
}

Test(sandbox_setid, not_by_changing_a_mode)
{
    expect_no_set_id("fchmod", "EPERM");
    expect_no_set_id("fchmodat", "EPERM");
    expect_no_set_id("fchmodat-setgid", "EPERM");
    expect_text(field(last_report(), "denials.0.target"), "fchmodat");
}

Test(sandbox_setid, not_by_creating_a_file)
{
    expect_no_set_id("openat", "EPERM");
    expect_no_set_id("mknodat", "EPERM");
    expect_no_set_id("openat2", "ENOSYS");
}

Test(sandbox_setid, not_by_a_file_without_a_name)
{
    expect_text(inside_ok("--rw .", "probe call tmpfile"), "EPERM");
    cr_assert_str_neq(sh_ok("probe call tmpfile"), "EPERM");
}

/* The answer is EPERM if the build's libseccomp knows this call, and otherwise ENOSYS. */
Test(sandbox_setid, not_by_fchmodat2)
{
    cr_assert_str_neq(inside_ok("--rw .", FRESH "probe call fchmodat2"), "ok");
    expect_text(sh_ok(FIND_SET_ID), "");
    cr_assert_str_neq(sh_ok("probe call fchmodat2"), "EPERM");
}

#ifdef __x86_64__
Test(sandbox_setid, not_by_the_older_calls)
{
    expect_no_set_id("chmod", "EPERM");
    expect_no_set_id("open", "EPERM");
    expect_no_set_id("creat", "EPERM");
    expect_no_set_id("mknod", "EPERM");
}
#endif

Test(sandbox_setid, other_modes_can_be_set)
{
    inside_ok("--rw . --strict", "mkdir folder && chmod 1777 folder");
    expect_text(sh_ok("stat -c %%a folder"), "1777");
}

Test(sandbox_setid, a_directory_that_inherits_the_setgid_bit_can_keep_it)
{
    sh_ok("chmod g+s .");
    inside_ok("--strict --rw .", "mkdir a && chmod o-rx a && cp -a a b");
    expect_text(sh_ok("stat -c %%a a b"), "2750\n2750");
    expect_confined("--rw .", "touch file && chmod g+s file");
    expect_confined("--rw .", "mkdir -p c && chmod 00755 c && chmod g+s c");
}

/* Pid 1 looks at the paths of these calls, and has the caller's descriptor 9 of a host directory.
 */
Test(sandbox_setid, pid_1_lends_no_way_through_its_own_descriptors)
{
    put("try.py", "import errno, os, sys\n"
                  "def attempt(call, *arguments):\n"
                  "    try: call(*arguments)\n"
                  "    except OSError as why: return errno.errorcode[why.errno]\n"
                  "os.symlink(sys.argv[1], 'link')\n"
                  "for way in sys.argv[1], 'link', '/proc/self/../..' + sys.argv[1]:\n"
                  "    attempt(os.chmod, way + '/shared', 0o2777)\n"
                  "    print(attempt(os.chown, way + '/shared', 7, 7) ==\n"
                  "          attempt(os.chown, way + '/absent', 7, 7))\n"
                  "for short in '/', '/proc/self', '/proc/self/fd':\n"
                  "    attempt(os.rename, short, 'moved')\n");
    sh_ok("mkdir ../shared; chmod 2700 ../shared");
    expect_text(sh_ok("%s 9<..", job("--cow .", "/usr/bin/python3 -S try.py /proc/1/fd/9")),
                "True\nTrue\nTrue");
    expect_text(sh_ok("stat -c %%a ../shared"), "2700");
    expect_text(sh_ok("/usr/bin/python3 -S try.py /proc/self/fd/9 9<..; stat -c %%a ../shared"),
                "False\nFalse\nFalse\n2777");
}

Test(sandbox_setid, a_directory_keeps_the_setgid_bit_by_its_descriptors_name)
{
    sh_ok("mkdir -p a/b; chmod 2700 a a/b");
    inside_ok("--strict --rw .", "chmod 2750 /proc/self/fd/9 /proc/self/fd/9/b 9<a");
    expect_text(sh_ok("stat -c %%a a a/b"), "2750\n2750");
}

Test(sandbox_setid, a_program_that_has_the_bit_cannot_be_rewritten)
{
    const char *script = "/usr/bin/python3 -Sc 'import mmap; file = open(\"a/program\", \"r+b\"); "
                         "mmap.mmap(file.fileno(), 0)[0] = 65'";
    put("a/program", "text");
    inside_ok("--rw .", script);
    sh_ok("chmod u+s a/program");
    expect_confined("--rw .", script);
    expect_confined("--rw .", "ln a/program link");
}
