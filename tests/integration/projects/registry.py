"""Runs a command beside an npm registry on 127.0.0.1:8080, which calls itself registry.test.

The first argument is a folder of tarballs. Each request adds its status and path to $SCRATCH/served.
If $SCRATCH/token exists, a request must bear its content.
"""
import base64
import hashlib
import http.server
import json
import os
import subprocess
import sys
import tarfile
import threading
from pathlib import Path
from urllib.parse import unquote

SCRATCH = Path(os.environ["SCRATCH"])


def read_manifest(tarball):
    with tarfile.open(tarball) as archive:
        member = next(entry for entry in archive if entry.name == "package/package.json")
        return json.load(archive.extractfile(member))


def describe_other_platforms(manifest):
    """A lock file must list these packages, though npm never fetches them."""
    for name, version in manifest.get("optionalDependencies", {}).items():
        system, processor = name.split("/")[1].split("-")
        entry = {"name": name, "version": version, "os": [system], "cpu": [processor],
                 "dist": {"tarball": f"http://registry.test/{name}/-/absent.tgz"}}
        yield name, {"name": name, "versions": {version: entry}, "dist-tags": {"latest": version}}


def load_pages(folder):
    pages, packages, others = {}, {}, {}
    for tarball in sorted(folder.glob("*.tgz")):
        manifest, content = read_manifest(tarball), tarball.read_bytes()
        name, version = manifest["name"], manifest["version"]
        path = f"/{name}/-/{tarball.name}"
        digest = base64.b64encode(hashlib.sha512(content).digest()).decode()
        manifest["dist"] = {"tarball": f"http://registry.test{path}", "integrity": f"sha512-{digest}"}
        package = packages.setdefault(name, {"name": name, "versions": {}})
        package["versions"][version] = manifest
        package["dist-tags"] = {"latest": version}
        pages[path] = content
        others.update(describe_other_platforms(manifest))
    packages = others | packages
    return pages | {f"/{name}": json.dumps(package).encode() for name, package in packages.items()}


class Registry(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    pages = load_pages(Path(sys.argv[1]))

    def do_GET(self):
        path, token = unquote(self.path), SCRATCH / "token"
        allowed = not token.exists() or self.headers["Authorization"] == f"Bearer {token.read_text()}"
        status = 401 if not allowed else 200 if path in self.pages else 404
        body = self.pages[path] if status == 200 else b"{}"
        with open(SCRATCH / "served", "a") as served:
            print(status, path, file=served)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 8080), Registry)
threading.Thread(target=server.serve_forever, daemon=True).start()
sys.exit(subprocess.call(sys.argv[2:]))
