/* Hosts that restrict what the sandbox needs, and `skep doctor`. */
#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_host);

static const cJSON *check_named(struct ran doctor, const char *name)
{
    return entry_named(json_get(parsed(doctor.out), "checks"), name);
}

static void expect_refusal(const char *surroundings, const char *step, const char *fix)
{
    struct ran ran = sh("probe %s -- %s", surroundings, job("--rw .", "touch ran"));
    expect_status(ran, 125);
    expect_has(ran.err, step);
    expect_has(ran.err, fix);
    expect_text(field(last_report(), "error.step"), step);
    sh_ok("test ! -e ran && probe %s -- touch ran", surroundings);

    ran = sh("probe %s -- skep doctor", surroundings);
    expect_status(ran, 3);
    expect_has(ran.out, scratch_text("failed    %s", step));
    expect_has(ran.out, fix);

    ran = sh("probe %s -- skep doctor --json", surroundings);
    expect_status(ran, 3);
    expect_text(field(parsed(ran.out), "ok"), "false");
    expect_has(field(check_named(ran, step), "fix"), fix);
}

Test(sandbox_host, a_filter_against_user_namespaces_stops_the_job_with_the_fix)
{
    expect_refusal("forbid-userns", "namespaces", "seccomp");
}

Test(sandbox_host, a_limit_of_no_user_namespaces_stops_the_job_with_the_fix)
{
    expect_refusal("no-namespaces", "namespaces", "user.max_user_namespaces");
}

Test(sandbox_host, a_masked_proc_stops_the_job_with_the_fix)
{
    expect_refusal("masked-proc", "proc", "systempaths=unconfined");
}

Test(sandbox_host, a_job_cannot_start_another_without_the_flag)
{
    struct ran ran = inside("--ro \"$BUILD\"", "skep exec -- echo ran");
    expect_status(ran, 125);
    expect_text(ran.out, "");
    expect_has(ran.err, "--allow-nested");
}

Test(sandbox_host, under_an_outer_listener_confines_and_says_what_it_cannot_report)
{
    const char *script = "probe call mount keyctl bpf clone3";
    expect_lacks(sh_ok("probe listener -- %s", script), "EPERM");
    struct ran ran = sh("probe listener -- %s", job("", script));
    expect_status(ran, 0);
    expect_text(ran.out, "EPERM\nEPERM\nEPERM\nENOSYS\n");
    expect_has(ran.err, "not recorded");
    expect_text(field(check_named(sh("probe listener -- skep doctor --json"), "seccomp"), "status"),
                "degraded");
}

Test(sandbox_host, under_an_outer_listener_calls_are_still_judged_by_their_arguments)
{
    put("plain", "");
    const char *script = "probe call unshare clone tiocsti-high fchmodat openat | grep -c ^ok";
    expect_text(sh("probe listener -- %s", job("--rw .", script)).out, "0\n");
    expect_lacks(sh_ok("probe listener -- %s", job("", "probe call tiocsti-high")), "EBADF");
    expect_text(sh_ok("probe listener -- probe call clone tiocsti-high fchmodat openat unshare"),
                "ok\nEBADF\nok\nok\nok");
}

Test(sandbox_host, under_an_outer_listener_strict_fails)
{
    struct ran ran = sh("probe listener -- %s", job("--strict", "true"));
    expect_status(ran, 1);
    expect_has(ran.err, "--strict");
}

Test(sandbox_host, a_job_has_the_cores_of_its_caller)
{
    const char *look = "grep Cpus_allowed_list /proc/self/status";
    expect_text(sh_ok("skep exec -- %s", look), sh_ok("%s", look));
    const char *one = sh_ok("%s | grep -o '[0-9]*$'", look);
    expect_text(sh_ok("taskset -c %s skep exec -- %s | cut -f 2", one, look), one);
}

Test(sandbox_host, doctor_passes_each_step_on_a_healthy_host)
{
    expect_has(sh_ok("skep doctor"), "skep can run jobs here.");
    struct ran ran = sh("skep doctor --json");
    expect_status(ran, 0);
    expect_text(field(parsed(ran.out), "ok"), "true");
    static const char *const steps[] = {"state", "namespaces", "identity", "network",    "mounts",
                                        "proc",  "privileges", "seccomp",  "confinement"};
    for (size_t i = 0; i < LENGTH(steps); i++)
        expect_text(field(check_named(ran, steps[i]), "status"), "ok");
}

Test(sandbox_host, doctor_calls_a_missing_landlock_degraded)
{
    struct ran ran = sh("probe no-landlock -- skep doctor --json");
    expect_status(ran, 0);
    expect_text(field(check_named(ran, "landlock"), "status"), "degraded");
    expect_has(field(check_named(ran, "landlock"), "fix"), "lsm=");
}

Test(sandbox_host, doctor_fails_without_a_usable_state_directory)
{
    put("file", "");
    struct ran ran = sh("skep --home file/state doctor --json");
    expect_status(ran, 3);
    expect_text(field(check_named(ran, "state"), "status"), "failed");
}
