#include "tests/system/worker/site.h"

/* Serves for as long as the command in its arguments runs. */
static const char server[] =
    "import gzip, mimetypes, os, socket, ssl, subprocess, sys, threading, urllib.parse\n"
    "from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer\n"
    "log = open('../site.log', 'w', buffering=1)\n"
    "together = threading.Barrier(4, timeout=20)\n"
    "class Handler(BaseHTTPRequestHandler):\n"
    "    def answer(self, status, body=b'', length=None, **headers):\n"
    "        self.send_response_only(status)\n"
    "        self.send_header('Content-Length', length or len(body))\n"
    "        for name, value in headers.items():\n"
    "            self.send_header(name.replace('_', '-'), value)\n"
    "        self.end_headers()\n"
    "        self.wfile.write(body)\n"
    "    def send_file(self, name, pack=bytes, **headers):\n"
    "        if not os.path.isfile('../site/' + name):\n"
    "            return self.answer(404, b'No bees here.')\n"
    "        body = pack(open('../site/' + name, 'rb').read())\n"
    "        self.answer(200, body, Content_Type=mimetypes.guess_type(name)[0], **headers)\n"
    "    def do_GET(self):\n"
    "        log.write(f'GET {self.server.server_address[1]} {self.path}\\n{self.headers}')\n"
    "        route, _, rest = self.path[1:].partition('/')\n"
    "        if route == 'to': self.answer(302, Location=urllib.parse.unquote(rest))\n"
    "        elif route == 'loop': self.answer(301, Location='loop')\n"
    "        elif route == 'stall': threading.Event().wait()\n"
    "        elif route == 'gzip': self.send_file(rest, gzip.compress, Content_Encoding='gzip')\n"
    "        elif route == 'swell':\n"
    "            self.answer(200, gzip.compress(bytes(9 << 20)), Content_Encoding='gzip')\n"
    "        elif route == 'cut': self.answer(200, b'Bees', length=100)\n"
    "        elif route == 'together': self.answer(200, b'%d' % together.wait())\n"
    "        else: self.send_file(route.partition('?')[0])\n"
    "class Server(ThreadingHTTPServer):\n"
    "    request_queue_size = 64\n"
    "    def handle_error(self, *_): pass\n"
    "    def server_bind(self): self.socket.bind(self.server_address)\n"
    "    def verify_request(self, *_):\n"
    "        return log.write(f'connection {self.server_address[1]}\\n')\n"
    "servers = [Server(('127.0.0.1', port), Handler) for port in (8001, 8002, 8443)]\n"
    "if os.path.exists('../site.pem'):\n"
    "    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)\n"
    "    context.load_cert_chain('../site.pem', '../site.key')\n"
    "    servers[2].socket = context.wrap_socket(servers[2].socket, server_side=True)\n"
    "for server in servers:\n"
    "    threading.Thread(target=server.serve_forever, daemon=True).start()\n"
    "status = subprocess.call(sys.argv[1:])\n"
    "# Connections are accepted in order, so after this the log has all of the command's.\n"
    "with socket.create_connection(('127.0.0.1', 8002)) as last:\n"
    "    last.shutdown(socket.SHUT_WR)\n"
    "    last.recv(1)\n"
    "os._exit(status)\n";

void site_certify(void)
{
    sh_ok("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=site "
          "-addext subjectAltName=IP:127.0.0.1 -keyout ../site.key -out ../site.pem");
}

struct driven site_research(struct drive drive)
{
    drive.caste = "researcher";
    drive_write_task(&drive);
    put("../site.py", server);
    return drive_collect(sh("probe offline -- python3 -I ../site.py "
                            "$BUILD/libexec/skep/skep-worker-web " DRIVE_OPTIONS));
}
