#!/usr/bin/python3 -IS
"""Clients of the test's server that hold on to connections. Each returns once the server copes."""
import select
import socket
import sys
import time


def connect():
    return socket.create_connection(("127.0.0.1", 8765))


def trickle():
    silent, slow = connect(), connect()
    slow.sendall(b"GET / HTTP/1.1\r\nHost: localhost\r\nX: ")
    try:
        while not select.select([slow], [], [], 0.2)[0]:
            slow.sendall(b"x")
    except OSError:
        pass
    assert silent.recv(1) == b""


def crowd(run, token):
    def follow():
        client = connect()
        client.sendall(
            f"GET /api/runs/{run}/events?follow=1 HTTP/1.1\r\n"
            f"Host: localhost\r\nAuthorization: Bearer {token}\r\n\r\n".encode()
        )
        return client, int(client.recv(12).split()[1])

    streams = []
    while (answer := follow())[1] == 200:
        streams.append(answer[0])
    print(len(streams), "streams, then", answer[1])
    for client in streams + [connect() for _ in range(300)]:
        client.close()
    while follow()[1] != 200:
        time.sleep(0.05)


globals()[sys.argv[1]](*sys.argv[2:])
