/* What ordinary programs rely on. Each runs under --strict, so it must also cause no denial. */
#include "tests/system/sandbox/confined.h"

SANDBOX_SUITE(sandbox_programs);

static const char *python(const char *program)
{
    put("program.py", program);
    return inside_ok("--strict", "/usr/bin/python3 program.py");
}

Test(sandbox_programs, can_trace_their_children)
{
    expect_text(inside_ok("--strict", "probe call trace-child"), "ok");
}

Test(sandbox_programs, can_open_terminals)
{
    expect_text(
        python("import os\n"
               "master, terminal = os.openpty()\n"
               "os.write(master, b'typed\\n')\n"
               "print(os.ttyname(terminal), open(os.ttyname(terminal)).readline(), end='')"),
        "/dev/pts/0 typed");
}

Test(sandbox_programs, can_use_unix_sockets_and_their_options)
{
    expect_text(python("from socket import *\n"
                       "for name in '/tmp/socket', '\\0abstract':\n"
                       "    server, client = socket(AF_UNIX), socket(AF_UNIX)\n"
                       "    server.bind(name); server.listen(); client.connect(name)\n"
                       "    client.setsockopt(SOL_SOCKET, SO_PASSCRED, 1)\n"
                       "    send_fds(client, [b'x'], [0])\n"
                       "    print(len(recv_fds(server.accept()[0], 1, 1)[1]),\n"
                       "          len(client.getsockopt(SOL_SOCKET, SO_PEERCRED, 12)))\n"),
                "1 12\n1 12");
}

Test(sandbox_programs, can_use_shared_memory_locks_and_threads)
{
    expect_text(python("import multiprocessing\n"
                       "with multiprocessing.Lock(), multiprocessing.get_context('fork').Pool(2) "
                       "as pool:\n"
                       "    print(pool.map(abs, [-1, -2]))\n"),
                "[1, 2]");
}

Test(sandbox_programs, can_run_what_they_wrote)
{
    expect_text(inside_ok("--strict", "for place in /tmp ~; do "
                                      "cp /bin/echo $place/echo; $place/echo ran; done"),
                "ran\nran");
}
