/* A job's loopback. Every command here runs in a namespace that has no other interface. */
#include "tests/system/sandbox/confined.h"

#define PYTHON "/usr/bin/python3 -S "

SANDBOX_SUITE(sandbox_network);

/* `serve.py ADDRESS COMMAND...` listens while the command runs; `reach.py ADDRESS` connects. */
static void put_programs(void)
{
    put("address.py",
        "import socket, sys\n"
        "name = sys.argv[1]\n"
        "family = {'@': socket.AF_UNIX, ':': socket.AF_INET6}.get(name[0], socket.AF_INET)\n"
        "address = '\\0' + name if name[0] == '@' else (name, 8080)\n"
        "end = socket.socket(family)\n");
    put("serve.py", "from address import *\n"
                    "import os\n"
                    "end.bind(address); end.listen()\n"
                    "sys.exit(os.spawnvp(os.P_WAIT, sys.argv[2], sys.argv[2:]))\n");
    put("reach.py", "from address import *\n"
                    "import errno\n"
                    "print(errno.errorcode.get(end.connect_ex(address), 'reached'))\n");
}

static const char *serve_and_reach(const char *address)
{
    return scratch_text(PYTHON "serve.py %s " PYTHON "reach.py %s", address, address);
}

static void expect_unreachable(const char *address)
{
    put_programs();
    expect_text(sh_ok("probe offline -- %s", serve_and_reach(address)), "reached");
    expect_text(sh_ok("probe offline -- " PYTHON "serve.py %s %s", address,
                      job("", scratch_text(PYTHON "reach.py %s", address))),
                "ECONNREFUSED");
}

Test(sandbox_network, the_hosts_loopback_is_unreachable)
{
    expect_unreachable("127.0.0.1");
}

Test(sandbox_network, the_hosts_abstract_sockets_are_unreachable)
{
    expect_unreachable("@service");
}

Test(sandbox_network, a_job_can_serve_itself_by_address_and_by_name)
{
    put_programs();
    static const char *const addresses[] = {"127.0.0.1", "localhost", "$(uname -n)"};
    for (size_t i = 0; i < LENGTH(addresses); i++)
        expect_text(sh_ok("probe offline -- %s", job("--strict", serve_and_reach(addresses[i]))),
                    "reached");
}

Test(sandbox_network, ipv6_loopback_works_as_it_does_outside)
{
    put_programs();
    struct ran outside = sh("probe offline -- %s", serve_and_reach("::1"));
    struct ran ran = sh("probe offline -- %s", job("--strict", serve_and_reach("::1")));
    expect_status(ran, outside.status);
    expect_text(ran.out, sh("test -e /proc/net/if_inet6 && echo reached").out);
}

Test(sandbox_network, a_host_without_ipv6_starts_jobs)
{
    put_programs();
    const char *host = "probe offline -- probe no-ipv6 --";
    cr_assert_neq(sh("%s %s", host, serve_and_reach("::1")).status, 0);
    expect_text(sh_ok("%s %s", host, job("--strict", serve_and_reach("127.0.0.1"))), "reached");
    expect_text(sh_ok("%s %s", host, job("--network site.test", serve_and_reach("127.0.0.1"))),
                "reached");
}

Test(sandbox_network, two_jobs_can_use_one_port)
{
    put_programs();
    const char *second = serve_and_reach("127.0.0.1");
    expect_has(sh("probe offline -- " PYTHON "serve.py 127.0.0.1 %s", second).err, "in use");
    const char *first = PYTHON "serve.py 127.0.0.1 sh -c 'touch bound; " AWAIT("finished") "'";
    put("../both", scratch_text("%s &\n" AWAIT("bound") "%s\ntouch finished; wait $!\n",
                                job("--rw .", first), job("", second)));
    expect_text(sh_ok("probe offline -- sh ../both"), "reached");
}
