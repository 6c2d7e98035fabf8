#!/usr/bin/python3 -IS
"""A contract worker whose instructions are Python, run with this file's names in scope.

Unless they end it themselves, it then reports success. To report something else, they change
`result`, add to `artifacts`, or call `finish`.
"""
import hashlib
import json
import os
import sys
import time

with open(sys.argv[sys.argv.index("--task-file") + 1], encoding="utf-8") as file:
    task = json.load(file)
out = sys.argv[sys.argv.index("--out") + 1]
log = f".events/{task['task_id']}.ndjson"
header = {key: task[key] for key in ("contract_version", "task_id", "trace_id")}
artifacts = []
result = {
    "summary": "all done",
    "changed_files": [],
    "commands": [],
    "verification": {"outcome": "passed", "details": "trust me"},
}
last_seq = 0
resumed = bool(task.get("resume_of"))


def write(path, content, mode="wb"):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, mode) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def sh(command):
    assert os.system(command) == 0, command


def line(kind, payload=None, **fields):
    global last_seq
    last_seq += 1
    event = {
        "event_id": f"00000000-0000-4000-8000-{last_seq:012x}",
        "seq": last_seq,
        "ts": "2030-01-01T00:00:00Z",
        "type": kind,
        "payload": payload or {},
    }
    return json.dumps({**header, **event, **fields}) + "\n"


def append(text):
    write(log, text, "ab")


def emit(kind, payload=None, **fields):
    append(line(kind, payload, **fields))


def artifact(path, kind="file", sha256=None):
    if not sha256:
        with open(path, "rb") as file:
            sha256 = hashlib.sha256(file.read()).hexdigest()
    artifacts.append({"kind": kind, "path": path, "sha256": sha256})


def change():
    """The usual edit, truthfully claimed."""
    write("a.txt", "changed\n")
    result["changed_files"].append("a.txt")


def edit(command):
    """Any edit, truthfully claimed."""
    sh(command)
    result["changed_files"] = [line[3:-1] for line in os.popen("git status -s -uall -- :!.events")]


def reach(host):
    return os.system(f"curl -fso /dev/null {host}") == 0


def need(host):
    if not reach(host):
        finish("failed")


def ask(*commands):
    emit("approval.requested", {"action": "shell.run", "reason": "needed", "commands": commands})
    finish("pending_approval")


def terabyte(path):
    with open(path, "ab") as file:
        file.truncate(1 << 40)


def linger():
    """Leaves a process, in a session of its own, that holds gate/lock for as long as it lives."""
    sh('exec 9< "$GATE/lock" && flock -s 9 && { setsid sleep 300 & }')


def wait():
    """Says so, and then waits for the test to make gate/open."""
    emit("command.start", {"command": "at the gate", "purpose": "wait"})
    while not os.path.exists(os.environ["GATE"] + "/open"):
        time.sleep(0.02)


def terminal(status="completed"):
    emit("task.terminal", {"status": status, "summary": result["summary"]})


def write_result(status="completed"):
    artifact(log, "event_log")
    write(out, json.dumps({**header, "status": status, "artifacts": artifacts, **result}))


def finish(status="completed"):
    terminal(status)
    write_result(status)
    sys.exit()


sys.stdout.reconfigure(line_buffering=True)
emit("task.start", {"worker_version": "1.0", "manifest_fingerprint": "none"})
exec(task["instructions"])
finish()
