"""Drives many script jobs through the HTTP port of Temporal's development server, on loopback.

    temporal-fleet.py submit COUNT REPO COMMAND
    temporal-fleet.py collect COUNT     waits for them, checks them, and prints a tally
"""
import datetime
import http.client
import json
import sys
from typing import Any, Optional

SERVER = http.client.HTTPConnection("127.0.0.1", 7243)


def call(path: str, body: Optional[dict[str, Any]] = None) -> Any:
    SERVER.request("POST" if body else "GET", f"/api/v1/namespaces/default/activities/{path}",
                   json.dumps(body) if body else None)
    reply = SERVER.getresponse()
    text = reply.read()
    if reply.status != 200:
        sys.exit(f"{path}: {reply.status} {text!r}")
    return json.loads(text)


def submit(count: int, repo: str, command: str) -> None:
    for number in range(count):
        order = {"repo": repo, "caste": "script",
                 "instructions": f"Language: sh\n{command}; echo job-{number}"}
        call(f"job-{number}", {"activityType": {"name": "skep.run"}, "taskQueue": {"name": "skep"},
                               "startToCloseTimeout": "60s", "heartbeatTimeout": "10s",
                               "requestId": str(number), "input": [order]})


def collect(count: int) -> None:
    for number in reversed(range(count)):
        while "outcome" not in call(f"job-{number}/outcome"):
            pass
    jobs = [call(f"job-{number}?includeOutcome=true") for number in range(count)]
    for number, job in enumerate(jobs):
        results = job["outcome"].get("result", [])
        if len(results) != 1 or not results[0]["summary"].endswith(f"status 0: job-{number}"):
            sys.exit(f"job-{number} ended as {job['outcome']}")
    results = [job["outcome"]["result"][0] for job in jobs]
    if len({result["task_id"] for result in results}) != count:
        sys.exit("two jobs share a run")
    times = [datetime.datetime.fromisoformat(job["info"][key]).timestamp()
             for job in jobs for key in ("lastStartedTime", "closeTime")]
    print(json.dumps({"workers": sorted({result["worker"] for result in results}),
                      "retried": sum(job["info"]["attempt"] > 1 for job in jobs),
                      "seconds": max(times) - min(times)}))


if sys.argv[1] == "submit":
    submit(int(sys.argv[2]), *sys.argv[3:])
else:
    collect(int(sys.argv[2]))
