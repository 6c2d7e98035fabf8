/* Who a job is, and what it shares with the process that started it. */
#include <unistd.h>

#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_identity);

Test(sandbox_identity, is_not_root_inside_or_on_the_host)
{
    const char *ids = inside_ok("", "echo '' $(id -u) $(id -G) ''; "
                                    "awk '{print \"\", $2, \"\"}' /proc/self/[ug]id_map");
    expect_lacks(ids, " 0 ");
    const char *mapped = inside_ok("", "awk '{print $2, $3}' /proc/self/uid_map");
    expect_text(mapped, scratch_text("%s 1", field(last_report(), "policy.host_uid")));
}

Test(sandbox_identity, has_a_name_a_group_and_a_home)
{
    expect_text(inside_ok("", "whoami; id -gn; getent passwd $(id -u) | cut -d: -f6; echo $HOME"),
                "skep\nskep\n/skep/home\n/skep/home");
}

Test(sandbox_identity, has_no_capability_in_any_set)
{
    const char *script = "grep -q '^Cap.*:.0*[1-9a-f]' /proc/self/status";
    expect_confined("", script);
    expect_text(inside_ok("", "grep -c '^Cap.*:.0*$' /proc/1/status"), "5");
}

Test(sandbox_identity, cannot_gain_privileges)
{
    expect_text(inside_ok("", "grep -E '^(NoNewPrivs|Seccomp):' /proc/self/status"),
                "NoNewPrivs:\t1\nSeccomp:\t2");
    expect_text(inside_ok("--rw .", "awk '$6 !~ /nosuid/' /proc/self/mountinfo"), "");
}

Test(sandbox_identity, inherits_no_descriptor)
{
    put("../secret", "secret");
    const char *opened = "3<../secret 4<.. 9>>../secret";
    const char *script = "ls -m /proc/$$/fd; true";
    expect_has(sh_ok("exec %s; %s", opened, script), "3, 4");
    expect_text(sh_ok("%s %s", job("", script), opened), "0, 1, 2");
}

Test(sandbox_identity, leads_its_own_session)
{
    const char *script = "test $(cut -d' ' -f6 /proc/$$/stat) != $$";
    expect_confined("", script);
}

Test(sandbox_identity, shares_no_namespace)
{
    static const char *const kinds[] = {"user", "mnt", "pid", "net", "ipc", "uts", "cgroup"};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        const char *script = scratch_text("readlink /proc/self/ns/%s", kinds[i]);
        cr_assert_str_neq(inside_ok("", script), sh_ok("%s", script));
    }
}

Test(sandbox_identity, cannot_see_or_signal_a_host_process)
{
    expect_text(inside_ok("", "set -- /proc/[0-9]*; echo $#"), "2");
    expect_confined("", scratch_text("kill -0 %d", getpid()));
}

Test(sandbox_identity, cannot_look_into_pid_1)
{
    static const char *const looks[] = {"cat environ", "head -c 0 mem", "readlink exe", "ls fd",
                                        "ls root/"};
    for (size_t i = 0; i < LENGTH(looks); i++) {
        inside_ok("", scratch_text("cd /proc/$$ && %s", looks[i]));
        struct ran ran = inside("", scratch_text("cd /proc/1 && %s", looks[i]));
        cr_assert(ran.status == 1 || ran.status == 2, "%s: %d", ran.command, ran.status);
    }
    expect_text(inside_ok("", "probe call trace-child trace-init"), "ok\nEPERM");
}

/* Landlock forbids all of that too, and must not be the only thing that does. */
Test(sandbox_identity, pid_1_is_closed_without_landlock)
{
    expect_text(sh_ok("probe no-landlock -- %s", job("", "probe call trace-child trace-init")),
                "ok\nEPERM");
}

Test(sandbox_identity, cannot_end_pid_1)
{
    expect_text(inside_ok("", "kill -TERM 1; kill -STOP 1; kill -KILL 1; probe call keyctl"),
                "EPERM");
}

SANDBOX_SUITE(root_sandbox_identity);

Test(root_sandbox_identity, sheds_roots_groups)
{
    const char *script = "grep ^Groups /proc/self/status | tr -cd 0-9";
    expect_text(sh_ok("setpriv --groups 42 %s", script), "42");
    expect_text(sh_ok("setpriv --groups 42 %s", job("", script)), "");
}

Test(root_sandbox_identity, refuses_to_start_where_the_only_user_is_the_hosts_root)
{
    struct ran ran = sh("unshare --map-root-user skep exec -- echo ran");
    expect_status(ran, 125);
    expect_text(ran.out, "");
    expect_has(ran.err, "a job is never root");
}

Test(root_sandbox_identity, root_under_another_number_is_still_refused)
{
    struct ran ran = sh("unshare --map-user=1000 --map-group=1000 %s", job("--rw .", "touch ran"));
    expect_status(ran, 125);
    expect_has(ran.err, "a job is never root");
    sh_ok("test ! -e ran && unshare --map-user=1000 --map-group=1000 touch ran");
}
