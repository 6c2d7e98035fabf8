#!/usr/bin/python3 -IS
"""api.py [CMD...]: a scripted model API on loopback. With CMD, it lasts only while that runs.

$SCRATCH/script is a Python list with one turn for each call; the last one repeats.

    {"say": TEXT}   {"run": COMMAND}   {"write": PATH, "text": TEXT}   {"status": N, "error": TEXT}

In a chat completion, "cut": True ends a reply at the token limit.
For Anthropic's API, a turn may also have {"think": TEXT}.
Each call is appended to $SCRATCH/calls, as a line of JSON.
"""
import ast
import http.server
import json
import os
import subprocess
import sys
import threading

PORT = 8401
WORKSPACE = "/skep/workspace/"
SCRATCH = os.environ["SCRATCH"]
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


def anthropic_events(turn, number, model):
    if "say" in turn:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": turn["say"]}
    else:
        if "run" in turn:
            name, arguments = "Bash", {"command": turn["run"]}
        else:
            name = "Write"
            arguments = {"file_path": WORKSPACE + turn["write"], "content": turn["text"]}
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model,
               "content": [], "stop_reason": None, "usage": usage}
    blocks = [(block, [delta])]
    if "think" in turn:
        blocks.insert(0, ({"type": "thinking", "thinking": "", "signature": ""},
                          [{"type": "thinking_delta", "thinking": turn["think"]},
                           {"type": "signature_delta", "signature": "c2lnbmVk"}]))
    events = [{"type": "message_start", "message": message}]
    for index, (block, deltas) in enumerate(blocks):
        events.append({"type": "content_block_start", "index": index, "content_block": block})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    return events + [
        {"type": "message_delta", "usage": {"output_tokens": OUTPUT_TOKENS},
         "delta": {"stop_reason": "end_turn" if "say" in turn else "tool_use"}},
        {"type": "message_stop"},
    ]


def responses_events(turn, number):
    if "say" in turn:
        item = {"type": "message", "role": "assistant", "id": f"msg_{number}",
                "content": [{"type": "output_text", "text": turn["say"]}]}
    else:
        command = turn.get("run")
        if not command:
            added = "".join(f"+{line}\n" for line in turn["text"].splitlines())
            command = (f"apply_patch <<'END'\n*** Begin Patch\n*** Add File: {turn['write']}\n"
                       f"{added}*** End Patch\nEND\n")
        item = {"type": "function_call", "call_id": f"call_{number}", "name": "exec_command",
                "arguments": json.dumps({"cmd": command})}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS,
             "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def chat_reply(turn):
    text = turn.get("say", "")
    if "write" in turn:
        text += f"\n\n{turn['write']}\n```\n{turn['text']}```"
    return {"choices": [{"message": {"role": "assistant", "content": text},
                         "finish_reason": "length" if turn.get("cut") else "stop"}],
            "usage": {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}}


class Api(http.server.BaseHTTPRequestHandler):
    answered = 0

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        key = self.headers["x-api-key"] or self.headers["Authorization"]
        with open(f"{SCRATCH}/calls", "a") as calls:
            print(json.dumps({"path": self.path, "key": key, "body": body}), file=calls)
        with open(f"{SCRATCH}/script") as script:
            turns = ast.literal_eval(script.read())
        if len(sys.argv) == 1:
            with open(f"{SCRATCH}/calls") as calls:
                Api.answered = len(calls.readlines()) - 1
        turn = turns[min(Api.answered, len(turns) - 1)]
        Api.answered += 1
        if "error" in turn:
            error = {"type": "authentication_error", "message": turn["error"]}
            self.answer(turn["status"], "application/json",
                        json.dumps({"type": "error", "error": error}))
        elif self.path.startswith("/v1/messages"):
            self.stream(anthropic_events(turn, Api.answered, body["model"]))
        elif self.path == "/v1/responses":
            self.stream(responses_events(turn, Api.answered))
        else:
            self.answer(200, "application/json", json.dumps(chat_reply(turn)))

    def stream(self, events):
        text = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
        self.answer(200, "text/event-stream", text)

    def answer(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def main():
    server = http.server.ThreadingHTTPServer(("127.0.0.1", PORT), Api)
    if len(sys.argv) == 1:
        return server.serve_forever()
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{PORT}"
    os.environ["OPENAI_BASE_URL"] = f"http://127.0.0.1:{PORT}/v1"
    return subprocess.call(sys.argv[1:])


sys.exit(main())
