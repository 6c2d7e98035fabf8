"""A mirror of OSV's exports on port 8001, for as long as the command in its arguments runs.

The first part of a path chooses how it behaves. Requests are logged to mirror.log.
"""
import io
import json
import os
import subprocess
import sys
import threading
import urllib.parse
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

EDITION = int(os.environ.get("EDITION", "1"))
DATE = "Mon, 01 Jan 2024 00:00:00 GMT"


def record(ecosystem, number):
    events = [{"introduced": "0"}, {"fixed": f"1.{number}.0"}]
    return json.dumps({"id": f"TEST-{number}", "affected": [{
        "package": {"ecosystem": ecosystem, "name": "left"},
        "ranges": [{"type": "ECOSYSTEM", "events": events}]}]})


def archive(documents):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as out:
        for number, document in enumerate(documents):
            out.writestr(zipfile.ZipInfo(f"{number}.json"), document, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, body=b"", length=None, **headers):
        with open("mirror.log", "a") as log:
            print(status, self.path, self.headers.get("Authorization", "-"), file=log)
        self.send_response(status)
        self.send_header("Content-Length", length or len(body))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        _, route, *rest = urllib.parse.urlsplit(self.path).path.split("/")
        export = archive(record(rest[0], number + 1) for number in range(EDITION))
        tag = f'"{zlib.crc32(export)}"'
        moved = {"moved": "http://127.0.0.1:8002/osv/" + "/".join(rest), "loop": self.path,
                 "local": "file://" + os.path.abspath("local.zip")}
        bodies = {"page": b"<html>Sign in</html>", "half": export[:-30], "empty": archive([]),
                  "broken": archive(['{\n"id": }']), "map": b'{"left": "1.2.0"}'}
        if route in moved:
            self.answer(302, Location=moved[route])
        elif route in bodies:
            self.answer(200, bodies[route])
        elif route == "cut":
            self.answer(200, export[:50], len(export))
        elif route == "stall":
            threading.Event().wait()
        elif route == "missing" or route == "partial" and rest[0] == "npm":
            self.answer(404, b"Not found")
        elif self.headers.get("If-None-Match") == tag or self.headers.get("If-Modified-Since") == DATE:
            self.answer(304)
        elif route == "dated":
            self.answer(200, export, Last_Modified=DATE)
        else:
            self.answer(200, export, ETag=tag)


for port in (8001, 8002):
    server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
open("mirror.log", "w").close()
os._exit(subprocess.call(sys.argv[1:]))
