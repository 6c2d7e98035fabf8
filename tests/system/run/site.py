"""Runs a command beside a web server on 127.0.0.1:8080. The first argument is its one page."""
import _thread
import os
import socket
import sys

page, *command = sys.argv[1:]


def answer(client):
    head = client.makefile("rb")
    path = head.readline().split()[1].decode()
    while line := head.readline().decode().strip():
        if line.lower().startswith("host:"):
            with open(os.environ["SCRATCH"] + "/served", "a") as served:
                print(line.split()[1], file=served)
    status = f"302 Found\r\nLocation: {path[4:]}" if path.startswith("/to/") else "200 OK"
    client.sendall(
        f"HTTP/1.0 {status}\r\nContent-Type: text/plain\r\n"
        f"Content-Length: {len(page)}\r\n\r\n{page}".encode()
    )


def serve(listener):
    while True:
        with listener.accept()[0] as client:
            try:
                answer(client)
            except (OSError, IndexError):
                pass


_thread.start_new_thread(serve, (socket.create_server(("127.0.0.1", 8080)),))
_, ending = os.waitpid(os.posix_spawn(command[0], command, os.environ), 0)
os._exit(os.waitstatus_to_exitcode(ending))
