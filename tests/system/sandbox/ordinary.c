/* What works for an ordinary user on the host works in a job, and tells it nothing of the host. */
#include <unistd.h>

#include "common/words.h"
#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_ordinary);

static const char *offline_ok(const char *options, const char *script)
{
    return sh_ok("probe offline -- %s", job(options, checked_script(script)));
}

static void expect_as_outside(const char *options, const char *script, const char *expected)
{
    auto_free char *quoted = words_quote(checked_script(script));
    expect_text(sh_ok("probe offline -- sh -c %s", quoted), expected);
    expect_text(offline_ok(options, script), expected);
}

/* Prints the errno of each expression in its arguments. */
static void put_try(void)
{
    put("try", "#!/usr/bin/python3 -S\n"
               "import errno, os, sys\n"
               "from socket import *\n"
               "for code in sys.argv[1:]:\n"
               "    try: eval(code); print('ok', end=' ')\n"
               "    except OSError as error: print(errno.errorcode[error.errno], end=' ')\n");
}

Test(sandbox_ordinary, sys_describes_the_processors_and_nothing_else)
{
    expect_as_outside("", "lscpu -p; getconf _NPROCESSORS_CONF",
                      sh_ok("lscpu -p; getconf _NPROCESSORS_CONF"));
    expect_text(inside_ok("", "echo /sys/* /sys/devices/*"),
                "/sys/class /sys/devices /sys/devices/system");
    expect_confined("", "cat /sys/class/net/lo/statistics/rx_bytes");
    expect_confined("", "ls /sys/block");
    expect_confined("", "ls /sys/devices/system/cpu/../../virtual");
}

Test(sandbox_ordinary, sys_lists_only_loopback_and_no_battery)
{
    const char *script = "cd /sys/class/net/lo; cat address carrier flags ifindex operstate type";
    expect_text(inside_ok("", script), sh_ok("%s", script));
    expect_text(inside_ok("", "cd /sys/class; ls -m . net power_supply"),
                ".:\nnet, power_supply\n\nnet:\nlo\n\npower_supply:");
    expect_text(inside_ok("--ro /sys/class", "ls /sys/class/net"), sh_ok("ls /sys/class/net"));
}

Test(sandbox_ordinary, the_resolver_offers_both_families_of_loopback)
{
    put_try();
    expect_as_outside("",
                      "./try 'getaddrinfo(\"::1\", 80, flags=AI_ADDRCONFIG)' "
                      "'getaddrinfo(\"127.0.0.1\", 80, flags=AI_ADDRCONFIG)' "
                      "'socket(AF_INET6).connect((\"2001:db8::9\", 81))'",
                      "ok ok ENETUNREACH ");
}

Test(sandbox_ordinary, sys_has_the_mtu_that_the_kernel_gives)
{
    const char *ask = "python3 -Sc 'import fcntl, socket, struct; SIOCGIFMTU = 0x8921; "
                      "answer = fcntl.ioctl(socket.socket(), SIOCGIFMTU, b\"lo\" + bytes(38)); "
                      "print(*struct.unpack_from(\"i\", answer, 16))'";
    expect_text(inside_ok("", "cat /sys/class/net/lo/mtu"), inside_ok("", ask));
}

Test(sandbox_ordinary, runtimes_see_the_limit_on_memory)
{
    const char *script = "java -Xshare:auto -XX:+PrintFlagsFinal -version 2>&1 | "
                         "awk '$2 == \"MaxHeapSize\" {print $4}'; "
                         "node -p 'process.constrainedMemory()'";
    expect_lacks(sh_ok("%s", script), "134217728");
    expect_text(inside_ok("--memory 512M", script), "134217728\n536870912");
    expect_text(inside_ok("--memory 512M --allow-nested", script), "134217728\n536870912");
}

/* Java 25 and .NET ask this before they read the limit. */
Test(sandbox_ordinary, the_directory_of_limits_has_the_type_of_a_cgroup)
{
    const char *script = "stat -fc %T /sys/fs/cgroup /sys/fs/cgroup/ /tmp /proc; "
                         "stat -f /absent 2>&1 | grep -o 'No such file' || true";
    expect_text(inside_ok("--strict --memory 512M", script),
                "cgroup2fs\ncgroup2fs\ntmpfs\nproc\nNo such file");
    expect_text(inside_ok("--memory 512M --allow-nested",
                          "unshare -Urm sh -c 'mount -t tmpfs none /sys/fs/cgroup && "
                          "stat -fc %T /sys/fs/cgroup'"),
                "tmpfs");
}

Test(sandbox_ordinary, the_cgroup_that_a_job_sees_is_only_a_picture)
{
    expect_text(inside_ok("--memory 512M --pids 99",
                          "cut -d: -f3 /proc/self/cgroup | sort -u; cat /sys/fs/cgroup/pids.max"),
                "/\n99");
    expect_has(inside("--memory 512M", "echo max >/sys/fs/cgroup/memory.max").err, "Read-only");
    expect_text(inside_ok("--memory 512M --allow-nested",
                          "unshare -Urpf --mount-proc sh -c 'umount /sys/fs/cgroup || "
                          "test -e /sys/fs/cgroup/cgroup.procs || echo covered'"),
                "covered");
}

Test(sandbox_ordinary, another_id_is_not_permitted)
{
    put_try();
    const char *script =
        "touch own; ./try 'os.chown(\"own\", 1, -1)' 'os.lchown(\"own\", -1, 1)' "
        "'os.fchown(os.open(\"own\", 0), 1, 1)' 'os.setuid(0)' 'os.setgid(1)' "
        "'os.setreuid(-1, 1)' 'os.setregid(1, -1)' 'os.setresuid(-1, -1, 1)' "
        "'os.setresgid(-1, 1, -1)' 'os.chown(\"absent\", 1, 1)' 'os.fchown(99, 1, 1)' "
        "'os.chown(\"own\", os.getuid(), os.getgid())' 'os.setuid(os.getuid())'; "
        "fakeroot sh -c 'chown 5:6 own && stat -c %u:%g own'";
    const char *expected = "EPERM EPERM EPERM EPERM EPERM EPERM EPERM EPERM EPERM ENOENT EBADF "
                           "ok ok 5:6";
    if (getuid() != 0)
        expect_text(sh_ok("%s", script), expected);
    expect_text(inside_ok("--rw . --strict", script), expected);
    expect_text(inside_ok("--rw . --allow-nested",
                          "unshare -Ur ./try 'os.chown(\"own\", 0, 0)' 'os.setuid(1)'"),
                "ok EPERM ");
}

Test(sandbox_ordinary, other_addresses_are_neither_ours_nor_reachable)
{
    put_try();
    expect_as_outside("",
                      "./try 'socket().bind((\"203.0.113.9\", 0))' "
                      "'socket(type=SOCK_DGRAM).bind((\"203.0.113.9\", 0))' "
                      "'socket().connect((\"203.0.113.9\", 81))' "
                      "'socket().connect((\"127.0.0.1\", 81))'",
                      "EADDRNOTAVAIL EADDRNOTAVAIL ENETUNREACH ECONNREFUSED ");
    expect_text(field(last_report(), "denials.0.target"), "203.0.113.9:81");
}

Test(sandbox_ordinary, udp_finds_the_jobs_own_address_and_is_refused_at_once)
{
    put_try();
    expect_text(
        offline_ok("",
                   "./try '(s := socket(type=SOCK_DGRAM)).connect((\"203.0.113.9\", 53))' "
                   "'socket().bind((s.getsockname()[0], 0))' 's.send(b\"x\")' 's.recv(1)' "
                   "'s.setsockopt(SOL_IP, IP_ADD_MEMBERSHIP, bytes([239, 1, 1, 1] + [0] * 4))'"),
        "ok ok ok ECONNREFUSED ok ");
    expect_text(field(last_report(), "denials.0.target"), "203.0.113.9:53/udp");
    expect_has(field(last_report(), "denials.0.hint"), "only TCP");
}

Test(sandbox_ordinary, udp_is_no_denial_within_the_job_or_as_a_try_at_http3)
{
    put_try();
    offline_ok("--strict --network site.test",
               "./try '[socket(type=SOCK_DGRAM).sendto(b\"x\", (host, 443)) for host in "
               "(\"localhost\", gethostname(), \"site.test\", \"239.1.1.1\")]' | grep ok");
    offline_ok("--network site.test",
               "./try 'socket(type=SOCK_DGRAM).sendto(b\"x\", (\"site.test\", 80))'");
    expect_text(field(last_report(), "denials.0.target"), "site.test:80/udp");
}

Test(sandbox_ordinary, ping_reaches_only_loopback)
{
    expect_as_outside("",
                      "ping -c1 127.0.0.1 | grep -o '1 received'; "
                      "(ping -c1 203.0.113.9 2>&1 || echo failed) | grep -Eio 'unreachable|failed'"
                      " | tr U u",
                      "1 received\nunreachable\nfailed");
    expect_text(field(last_report(), "denials.0.target"), "203.0.113.9/icmp");
    expect_text(field(last_report(), "denials.1"), "(absent)");
}

Test(sandbox_ordinary, each_job_has_a_machine_id_of_its_own)
{
    const char *script = "grep -xE '[0-9a-f]{32}' /etc/machine-id";
    const char *first = inside_ok("", script);
    expect_lacks(inside_ok("--ro /etc", script), first);
    expect_lacks(sh("cat /etc/machine-id").out, first);
}

Test(sandbox_ordinary, the_time_zone_and_locale_are_the_operators)
{
    sh_ok(
        "cp /usr/share/zoneinfo/Asia/Tokyo ../zone; mkdir ../locales; echo secret >../locales/key\n"
        "localedef -i de_DE -f ISO-8859-1 ../locales/de_DE");
    unsetenv("LC_ALL");
    setenv("LC_TIME", "de_DE", 1);
    setenv("LOCPATH", scratch_text("%s/locales", getenv("SCRATCH")), 1);
    setenv("TZ", scratch_text(":%s/zone", getenv("SCRATCH")), 1);
    expect_as_outside("", "date -d @0 '+%A %H'", "Donnerstag 09");
    setenv("TZ", "America/Lima", 1);
    expect_as_outside("", "date -d @0 '+%A %H'", "Mittwoch 19");
    expect_has(field(last_report(), "policy.locale"), "TZ=America/Lima");
    expect_text(inside_ok("--env TZ=UTC", "date -d @0 +%H"), "00");
    setenv("TZ", scratch_text("%s/locales/key", getenv("SCRATCH")), 1);
    expect_confined("", "cat $TZ");
}

Test(sandbox_ordinary, a_variable_is_no_grant)
{
    sh_ok("mkdir -p ../data/xx; cd ../data; cp /usr/share/zoneinfo/UTC .\n"
          "cp /usr/share/zoneinfo/Asia/Tokyo Own; echo secret | tee key >xx/LC_CTYPE\n"
          "ln -s data/key ../locale-archive; ln -s data/Own ../zone");
    const char *data = scratch_text("%s/data", getenv("SCRATCH"));
    setenv("TZDIR", data, 1);
    setenv("LOCPATH", data, 1);
    setenv("LC_PAPER", "xx", 1);
    setenv("LOCALE_ARCHIVE", scratch_text("%s/locale-archive", getenv("SCRATCH")), 1);
    setenv("TZ", "Own", 1);
    expect_as_outside("", "date -d @0 +%H", "09");
    expect_confined("",
                    "grep -s secret $LOCPATH/key $LOCPATH/xx/LC_CTYPE $LOCALE_ARCHIVE | grep .");
    setenv("TZ", "America/Lima", 1);
    expect_text(inside_ok("", "date -d @0 +%H"), "19");
    setenv("TZ", scratch_text("%s/zone", getenv("SCRATCH")), 1);
    expect_as_outside("", "date -d @0 +%H", "09");
    expect_confined("--hide ../data", "cat $TZ");
}

Test(sandbox_ordinary, the_operators_authorities_are_trusted_without_their_keys)
{
    sh_ok("mkdir ../ca; cd ../ca; openssl req -x509 -newkey ed25519 -nodes -subj /CN=company "
          "-keyout key -out ../work/ca.crt; cat key ../work/ca.crt >both.pem; openssl rehash .");
    static const char *const names[] = {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS",
                                        "REQUESTS_CA_BUNDLE"};
    for (size_t i = 0; i < LENGTH(names); i++)
        setenv(names[i], scratch_text("%s/ca/both.pem", getenv("SCRATCH")), 1);
    expect_as_outside("--network site.test --env-allow SSL_CERT_FILE",
                      "openssl verify ca.crt; openssl verify -CAfile $NODE_EXTRA_CA_CERTS ca.crt; "
                      "openssl verify -CAfile $REQUESTS_CA_BUNDLE ca.crt",
                      "ca.crt: OK\nca.crt: OK\nca.crt: OK");
    expect_confined("--network site.test", "grep PRIVATE $SSL_CERT_FILE");
    expect_confined("--network site.test --hide ../ca", "openssl verify ca.crt");
    unsetenv("SSL_CERT_FILE");
    setenv("SSL_CERT_DIR", scratch_text("%s/ca", getenv("SCRATCH")), 1);
    expect_as_outside("--network site.test", "openssl verify ca.crt", "ca.crt: OK");
}

Test(sandbox_ordinary, variables_that_name_one_file_of_authorities_share_it)
{
    const char *system = "/etc/ssl/certs/ca-certificates.crt";
    sh_ok("cp %s ../own.pem", system);
    setenv("SSL_CERT_FILE", scratch_text("%s/own.pem", getenv("SCRATCH")), 1);
    setenv("PIP_CERT", scratch_text("%s", getenv("SSL_CERT_FILE")), 1);
    setenv("CURL_CA_BUNDLE", system, 1);
    expect_text(inside_ok("--network site.test", "realpath -e $PIP_CERT $CURL_CA_BUNDLE"),
                scratch_text("/skep/trust/SSL_CERT_FILE\n%s", system));
    expect_confined(scratch_text("--network site.test --hide %s", system),
                    "grep -c BEGIN ${CURL_CA_BUNDLE:-/dev/null}");
}
