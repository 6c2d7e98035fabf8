/* --allow-nested: what a job can then do, and what it still cannot. */
#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_nested);

#define NESTED "--allow-nested "
#define AS_INNER_ROOT "unshare --map-root-user --mount "
#define BWRAP "bwrap --unshare-user --unshare-pid --unshare-net --ro-bind / / "

Test(sandbox_nested, without_the_flag_the_denial_names_it)
{
    expect_confined("", "unshare --user true");
    expect_text(field(last_report(), "denials.0.hint"), "--allow-nested");
}

Test(sandbox_nested, a_job_makes_namespaces_and_mounts)
{
    expect_text(inside_ok(NESTED "--strict",
                          AS_INNER_ROOT "--net --pid --fork --mount-proc sh -c "
                                        "'mount -t tmpfs none /tmp && echo $$ $(id -u)'"),
                "1 0");
}

Test(sandbox_nested, bubblewrap_runs)
{
    put("file", "read\n");
    expect_text(inside_ok(NESTED "--strict --rw .",
                          BWRAP "--proc /proc --dev /dev --tmpfs /tmp --bind . /tmp/a/b "
                                "--ro-bind file /tmp/file sh -c 'cat /tmp/file >/tmp/a/b/copy'"),
                "");
    expect_text(sh_ok("cat copy"), "read");
}

Test(sandbox_nested, listening_for_devices_fails_without_a_denial)
{
    put("listen.py", "from socket import *\n"
                     "socket(AF_NETLINK, SOCK_RAW, 15)  # NETLINK_KOBJECT_UEVENT\n");
    expect_confined(NESTED, "/usr/bin/python3 listen.py");
    expect_text(field(last_report(), "denials"), "[]");
}

Test(sandbox_nested, skep_runs_with_an_overlay)
{
    put("file", "old");
    expect_text(inside_ok(NESTED "--ro \"$BUILD\"",
                          "skep exec --cow . -- sh -c 'echo new >file; cat file'; cat file"),
                "new\nold");
}

Test(sandbox_nested, the_report_says_what_is_given_up)
{
    inside_ok(NESTED, "true");
    const cJSON *layers = json_get(last_report(), "layers");
    expect_text(field(entry_named(layers, "landlock"), "status"), "degraded");
    expect_has(field(entry_named(layers, "nesting"), "detail"), "/proc/cmdline");
    expect_text(field(last_report(), "policy.allow_nested"), "true");
}

Test(sandbox_nested, a_read_only_mount_stays_so)
{
    const char *script = AS_INNER_ROOT "sh -c 'mount --rbind . /mnt || mount --rbind . /var/tmp; "
                                       "for m in /mnt /var/tmp; do mount -o remount,bind,rw $m; "
                                       "done; touch made || touch /var/tmp/made'";
    expect_confined(NESTED, script);
}

Test(sandbox_nested, a_cover_cannot_be_lifted)
{
    put("secret", "token");
    const char *script =
        AS_INNER_ROOT "sh -c 'umount secret; umount -l secret; "
                      "grep token secret || "
                      "{ mount --bind . /var/tmp && grep token /var/tmp/secret; }'";
    expect_confined(NESTED "--hide secret", script);
}

Test(sandbox_nested, no_file_gets_a_set_id_bit)
{
    put("plain", "");
    expect_text(inside_ok(NESTED "--rw .", AS_INNER_ROOT "probe call fchmodat openat openat2"),
                "EPERM\nEPERM\nENOSYS");
    expect_text(sh_ok("find . -perm /6000"), "");
    put("queue.py", "import ctypes, os\n"
                    "made = ctypes.CDLL('librt.so.1').mq_open(b'/a', os.O_CREAT, 0o4700, None)\n"
                    "raise SystemExit(made < 0)\n");
    expect_confined(NESTED, AS_INNER_ROOT "--ipc /usr/bin/python3 -I queue.py");
}

Test(sandbox_nested, no_file_gets_a_capability)
{
    put("set.py", "import os, struct, sys\n"
                  "open('made', 'w')\n"
                  "os.setxattr('made', 'security.capability',\n"
                  "            struct.pack(f'<{len(sys.argv) + 3}I', int(sys.argv[1]) << 24, 1,\n"
                  "                        *[0] * (len(sys.argv) + 1)))\n");
    expect_confined(NESTED "--rw .", AS_INNER_ROOT "/usr/bin/python3 set.py 2");
    expect_text(field(last_report(), "denials.0.target"), "setxattr");
    expect_confined(NESTED "--rw .", AS_INNER_ROOT "/usr/bin/python3 set.py 3 with-root-id");
    expect_text(field(last_report(), "denials.0.target"), "setxattr");
}

Test(sandbox_nested, the_rest_of_the_filter_holds)
{
    expect_text(inside_ok(NESTED, AS_INNER_ROOT "probe call bpf keyctl userfaultfd tiocsti vsock"),
                "EPERM\nEPERM\nEPERM\nEPERM\nEAFNOSUPPORT");
    expect_has(field(last_report(), "denials.0.hint"), "no flag allows this");
}

Test(sandbox_nested, lookups_give_away_nothing_of_pid_1)
{
    put("look.py", "import ctypes, os, struct, sys\n"
                   "how = struct.pack('QQQ', os.O_PATH, 0, 0x10)  # RESOLVE_IN_ROOT\n"
                   "root = os.open('/', os.O_PATH)\n"
                   "found = ctypes.CDLL(None).syscall(437, root, sys.argv[1].encode(), how, 24)\n"
                   "raise SystemExit(found < 0)\n");
    inside_ok(NESTED, "/usr/bin/python3 look.py /../etc/passwd");
    expect_confined(NESTED, "/usr/bin/python3 look.py /proc/self/mem");
    expect_status(inside(NESTED, "/usr/bin/python3 look.py /proc/self/root"), 1);
}
