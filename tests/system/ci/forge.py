"""Serves ./remote.git over HTTP and HTTPS while a command runs. Every request needs bo:sesame."""
import base64
import http.server
import os
import ssl
import subprocess
import sys
import threading

CREDENTIALS = "Basic " + base64.b64encode(b"bo:sesame").decode()


class Forge(http.server.BaseHTTPRequestHandler):
    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in headers:
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != CREDENTIALS:
            self.answer(401, [("WWW-Authenticate", 'Basic realm="forge"')])
            return
        path, _, query = self.path.partition("?")
        request = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": os.getcwd(),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REMOTE_USER": "bo",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        reply = subprocess.run(["git", "http-backend"], input=body, env=request, stdout=subprocess.PIPE)
        head, _, content = reply.stdout.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.answer(int(headers.pop("Status", "200")[:3]), headers.items(), content)

    do_POST = do_GET

    def log_message(self, *_):
        pass


def main():
    plain, secure = (http.server.ThreadingHTTPServer(("127.0.0.1", port), Forge) for port in (8080, 8443))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("forge.pem", "forge.key")
    secure.socket = context.wrap_socket(secure.socket, server_side=True)
    for server in plain, secure:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    return subprocess.call(sys.argv[1:])


sys.exit(main())
