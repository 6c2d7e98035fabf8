#include "tests/system/worker/model.h"

#include <stdio.h>

#include "common/contract/task.h"

/* Serves for as long as the command in its arguments runs. */
static const char server[] =
    "import json, os, socketserver, subprocess, sys, threading\n"
    "from http.server import BaseHTTPRequestHandler\n"
    "script = [json.loads(line) for line in open('../script')]\n"
    "os.remove('../script')\n"
    "requests = []\n"
    "def reply(path, text, cut):\n"
    "    message = {'role': 'assistant', 'content': text}\n"
    "    return {\n"
    "        '/v1/messages': {\n"
    "            'content': [{'type': 'thinking', 'thinking': '{'},\n"
    "                        {'type': 'text', 'text': text}],\n"
    "            'stop_reason': 'max_tokens' if cut else 'end_turn',\n"
    "            'usage': {'input_tokens': 2, 'cache_creation_input_tokens': 3,\n"
    "                      'cache_read_input_tokens': 5, 'output_tokens': 5}},\n"
    "        '/v1/chat/completions': {\n"
    "            'choices': [{'message': message, 'finish_reason': 'length' if cut else 'stop'}],\n"
    "            'usage': {'prompt_tokens': 10, 'completion_tokens': 5}},\n"
    "        '/api/chat': {\n"
    "            'message': message, 'done': True, 'done_reason': 'length' if cut else 'stop',\n"
    "            'prompt_eval_count': 10, 'eval_count': 5}}[path]\n"
    "def body_of(path, step):\n"
    "    if 'body' in step: return step['body']\n"
    "    if 'text' in step: return json.dumps(reply(path, step['text'], step.get('cut')))\n"
    "    error = step['error']\n"
    "    return json.dumps({'error': error if path == '/api/chat' else {'message': error}})\n"
    "class Handler(BaseHTTPRequestHandler):\n"
    "    def do_POST(self):\n"
    "        sent = json.loads(self.rfile.read(int(self.headers['Content-Length'])))\n"
    "        requests.append({'path': self.path, 'headers': dict(self.headers), 'body': sent})\n"
    "        step = script.pop(0) if script else {'status': 400, 'error': 'the script is over'}\n"
    "        if 'hang_up' in step: return\n"
    "        body = body_of(self.path, step).encode()\n"
    "        self.send_response_only(step.get('status', 200))\n"
    "        for header in {'Content-Length': len(body), **step.get('headers', {})}.items():\n"
    "            self.send_header(*header)\n"
    "        self.end_headers()\n"
    "        self.wfile.write(body)\n"
    "server = socketserver.TCPServer(('127.0.0.1', 8001), Handler)\n"
    "threading.Thread(target=server.serve_forever, daemon=True).start()\n"
    "status = subprocess.call(sys.argv[1:])\n"
    "with open('../requests', 'w') as log: json.dump(requests, log)\n"
    "os._exit(status)\n";

static void add_to_script(const char *line)
{
    FILE *script = fopen("../script", "ae");
    cr_assert(script);
    fprintf(script, "%s\n", line);
    cr_assert_eq(fclose(script), 0);
}

void model_says(const char *text)
{
    auto_json cJSON *response = json_object();
    json_set_text(response, "text", quoted(text));
    auto_free char *line = json_pack(response);
    add_to_script(line);
}

void model_responds(const char *response)
{
    add_to_script(quoted(response));
}

struct ran model_serve(const char *kind, const char *settings, const char *arguments)
{
    put("../model.py", server);
    return sh("touch ../script && SKEP_PROVIDER_KIND=%s SKEP_PROVIDER_URL=http://127.0.0.1:8001 "
              "SKEP_MODEL=tiny probe offline -- python3 -I ../model.py "
              "env %s $BUILD/libexec/skep/skep-worker-web %s",
              kind, settings, arguments);
}

struct driven model_drive(const char *kind, struct drive drive)
{
    if (!drive.instructions)
        drive.instructions = "Spell the second number in digits.";
    drive_write_task(&drive);
    return drive_collect(model_serve(kind, "", DRIVE_OPTIONS " ollama"));
}

void model_resume(struct drive *drive)
{
    drive->resumed = true;
    drive->checkpoint = json_get(parsed(sh_ok("cat " RESUME_CHECKPOINT)), "resume_checkpoint");
    sh_ok("rm -r .artifacts .events");
}

static const cJSON *requests(void)
{
    return parsed(sh_ok("cat ../requests"));
}

size_t model_calls(void)
{
    return json_count(requests());
}

const char *model_request(int index, const char *path)
{
    return field(requests(), scratch_text("%d.%s", index, path));
}

const char *model_heard(int index)
{
    const cJSON *messages = parsed(model_request(index, "body.messages"));
    return field(messages, scratch_text("%zu.content", json_count(messages) - 1));
}
