"""What the tests' snippets of Python are written with."""
import errno
import os
import socket
import time


def dial(port, host="site.test"):
    peer = socket.create_connection((host, port))
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return peer


def knock(host, port):
    """How a connect ends."""
    with socket.socket() as peer:
        return errno.errorcode.get(peer.connect_ex((host, port)), "connected")


def resolves(name):
    try:
        return bool(socket.gethostbyname(name))
    except socket.gaierror:
        return False


def ask(peer, *pieces):
    """Sends the pieces apart, and gives the last line of the reply, or how it failed."""
    try:
        for number, piece in enumerate(pieces):
            time.sleep(0.02 if number else 0)
            peer.sendall(piece)
        reply = peer.recv(1 << 16)
    except ConnectionError:
        return "reset"
    return reply.decode().splitlines()[-1] if reply else "ended"


def visit(port, host="site.test"):
    """Asks on a new connection. A reset may come so soon that the connect reports it."""
    try:
        return ask(dial(port, host), b"ping\n")
    except ConnectionResetError:
        return "reset"


def get(host, target="/", headers=""):
    return f"GET {target} HTTP/1.1\r\nHost: {host}\r\n{headers}\r\n".encode()


def shake_hands(name, host="site.test"):
    import ssl
    context = ssl.create_default_context(cafile="ca.pem")
    context.check_hostname = False
    try:
        with context.wrap_socket(dial(443, host), server_hostname=name) as peer:
            return ask(peer, get(host))
    except (ConnectionError, ssl.SSLEOFError):
        return "reset"


def pause():
    """Lets the test look at the gate from outside."""
    open("paused", "w").close()
    while not os.path.exists("resume"):
        time.sleep(0.01)
