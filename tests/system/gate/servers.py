"""servers.py COMMAND...: the servers of `probe toy-internet`, for as long as a command runs.

Whatever reaches one of them becomes a line of $SCRATCH/seen.
"""
import contextlib
import hashlib
import os
import select
import socket
import struct
import subprocess
import sys
import threading

SCRATCH = os.environ["SCRATCH"]
SEEN = os.open(f"{SCRATCH}/seen", os.O_WRONLY | os.O_CREAT | os.O_APPEND | os.O_TRUNC, 0o644)
ACCEPTING = threading.Lock()
LISTENERS = {}
ZONE = {
    "site.test": ["203.0.113.10"],
    "www.site.test": ["203.0.113.11"],
    "other.test": ["203.0.113.12"],
    "xn--bcher-kva.test": ["203.0.113.13"],
    "proxy.test": ["10.9.0.8"],
    "private.test": ["10.9.0.5"],
    "loopback.test": ["127.0.0.1"],
    "link.test": ["169.254.7.7"],
    "own.test": ["192.0.2.7"],
    "mixed.test": ["127.0.0.1", "203.0.113.14"],
    "spare.test": ["198.51.100.1", "203.0.113.15"],  # the first has no route
}


def note(line):
    os.write(SEEN, f"{line}\n".encode())


def answer_queries(server):
    while True:
        query, asker = server.recvfrom(512)
        labels, at = [], 12
        while query[at]:
            labels.append(query[at + 1:at + 1 + query[at]].decode())
            at += 1 + query[at]
        name = ".".join(labels)
        note(f"query {name}")
        if name == "silent.test":
            continue
        addresses = ZONE.get(name, []) if query[at + 1:at + 3] == b"\0\1" else []
        flags = 0x8180 if name in ZONE else 0x8183
        answer = query[:2] + struct.pack("!5H", flags, 1, len(addresses), 0, 0) + query[12:at + 5]
        for address in addresses:
            answer += struct.pack("!3HIH", 0xC00C, 1, 1, 0, 4) + socket.inet_aton(address)
        server.sendto(answer, asker)


def read_head(stream):
    """The method, target and headers of the next request, or None."""
    words, headers = stream.readline().decode().split(), {}
    while line := stream.readline().decode().strip():
        name, _, value = line.partition(":")
        headers[name.lower()] = value.strip()
    return (words[0], words[1], headers) if len(words) == 3 else None


def read_body(stream, headers):
    if "transfer-encoding" not in headers:
        return stream.read(int(headers.get("content-length", 0)))
    chunks = []
    while size := int(stream.readline(), 16):
        chunks.append(stream.read(size))
        stream.readline()
    stream.readline()
    return b"".join(chunks)


def respond(peer, status, body=b"", headers=""):
    head = f"HTTP/1.1 {status}\r\n{headers}Content-Length: {len(body)}\r\n\r\n"
    peer.sendall(head.encode() + body)


def serve_git(peer, method, target, headers, body):
    path, _, query = target.partition("?")
    environment = dict(os.environ, GIT_PROJECT_ROOT=SCRATCH, GIT_HTTP_EXPORT_ALL="1",
                       REQUEST_METHOD=method, PATH_INFO=path, QUERY_STRING=query,
                       CONTENT_TYPE=headers.get("content-type", ""))
    output = subprocess.check_output(["git", "http-backend"], input=body, env=environment)
    head, _, body = output.partition(b"\r\n\r\n")
    respond(peer, "200 OK", body, head.decode() + "\r\n")


def serve_http(peer):
    stream = peer.makefile("rb")
    while head := read_head(stream):
        method, target, headers = head
        note(f"request {headers.get('host')} {target}")
        if "expect" in headers:
            peer.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = read_body(stream, headers)
        closing = headers.get("connection") == "close"
        # Or a client would race to reuse the connection.
        warning = "Connection: close\r\n" if closing else ""
        if target.startswith("/repo/"):
            serve_git(peer, method, target, headers, body)
        elif target == "/away":
            respond(peer, "302 Found", headers="Location: http://other.test/\r\n")
        elif target == "/digest":
            respond(peer, "200 OK", hashlib.sha256(body).hexdigest().encode())
        elif target == "/headers":
            respond(peer, "200 OK", " ".join(headers).encode(), warning)
        else:
            greeting = "hello from {} {}\n".format(*peer.getsockname())
            respond(peer, "200 OK", greeting.encode(), warning)
        if closing:
            return


def serve_https(peer):
    import ssl
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{SCRATCH}/site.pem", f"{SCRATCH}/site.key")
    with context.wrap_socket(peer, server_side=True) as secured:
        serve_http(secured)


def serve_ssh(peer):
    subprocess.call(["/usr/sbin/sshd", "-i", "-f", f"{SCRATCH}/sshd_config"],
                    stdin=peer, stdout=peer)


def copy(source, sink):
    try:
        while data := source.recv(1 << 16):
            sink.sendall(data)
    except OSError:
        pass  # Tests end connections rudely on purpose.
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def serve_echo(peer):
    copy(peer, peer)


def serve_count(peer):
    """Answers only once the client has finished."""
    count = len(peer.makefile("rb").read())
    note(f"counted {count}")
    peer.sendall(b"%d bytes" % count)


def serve_greeting(peer):
    """Speaks first, and finishes before the client has begun."""
    peer.sendall(b"220 ready")
    peer.shutdown(socket.SHUT_WR)
    note(f"heard {peer.makefile().read()}")


def serve_reset(peer):
    peer.recv(1)
    peer.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def serve_proxy(peer):
    """Takes every name for 203.0.113.99, so an answer shows that it came this way."""
    method, target, headers = read_head(peer.makefile("rb", buffering=0))
    note(f"proxy {method} {target} {headers.pop('proxy-authorization', 'anonymous')}")
    if "other.test" in target:
        return respond(peer, "403 Forbidden")
    port = int(target.rpartition(":")[2]) if method == "CONNECT" else 80
    with socket.create_connection(("203.0.113.99", port)) as server:
        if method == "CONNECT":
            peer.sendall(b"HTTP/1.1 200 Connected\r\n\r\n")
        else:
            lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
            server.sendall(f"{method} /{target.split('/', 3)[3]} HTTP/1.1\r\n{lines}\r\n".encode())
        threading.Thread(target=copy, args=(peer, server)).start()
        copy(server, peer)


def attend(service, peer):
    with peer:
        try:
            service(peer)
        except ConnectionError:
            note("broken")


def accept_waiting(listener, service):
    with ACCEPTING, contextlib.suppress(BlockingIOError):
        while True:
            peer = listener.accept()[0]
            note("connection {} {}".format(*peer.getsockname()))
            # Not a daemon, so that its notes are written before we exit.
            threading.Thread(target=attend, args=(service, peer), daemon=False).start()


def accept(listener, service):
    while select.select([listener], [], []):
        accept_waiting(listener, service)


def listen(address, port, service):
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    listener = socket.create_server((address, port), family=family, backlog=1024)
    listener.setblocking(False)
    LISTENERS[listener] = service
    threading.Thread(target=accept, args=(listener, service), daemon=True).start()


def main():
    resolver = socket.socket(type=socket.SOCK_DGRAM)
    resolver.bind(("127.0.0.1", 53))
    threading.Thread(target=answer_queries, args=(resolver,), daemon=True).start()
    for port, service in {22: serve_ssh, 80: serve_http, 443: serve_https, 3128: serve_proxy,
                          7001: serve_echo, 7002: serve_count, 7003: serve_greeting,
                          7004: serve_reset, 8080: serve_http}.items():
        listen("0.0.0.0", port, service)
    listen("127.0.0.1", 9001, serve_http)
    listen("127.0.0.1", 9002, serve_http)
    if os.path.exists("/proc/net/if_inet6"):
        listen("::", 8080, serve_http)
    status = subprocess.call(sys.argv[1:])
    # The command may have ended before its last connection was accepted.
    for listener, service in LISTENERS.items():
        accept_waiting(listener, service)
    return status


sys.exit(main())
