"""The report of one test runner, in the format of common/formats/test_events.h."""
from __future__ import annotations

import os
from json import dumps
from typing import Iterable

WORKSPACE = "/skep/workspace/"
OBSERVERS = "/skep/observers/"
REPORTS = "/skep/reports/"
IN_TEST = "SKEP_IN_TEST"
IN_CTEST = "CTEST_INTERACTIVE_DEBUG_MODE"
RUNNER = "(runner)"
LONGEST_OUTPUT = 32768

# The lists that the launcher adds to, with their separators.
VARIABLES = {"PATH": ":", "PYTHONPATH": ":", "NODE_OPTIONS": " "}


def from_top(path: object) -> str:
    """Spells a path from the top of the repository. One that lies elsewhere stays absolute."""
    whole = os.path.abspath(str(path))
    if not whole.startswith(WORKSPACE):
        whole = os.path.realpath(whole)
    return whole[len(WORKSPACE):] if whole.startswith(WORKSPACE) else whole


def files_behind(error: BaseException | None) -> set[str]:
    """The repository's files that an exception came through, or one that it was raised for."""
    files = set()
    for _ in range(10):
        if error is None:
            break
        frames = error.__traceback__
        while frames:
            files.add(from_top(frames.tb_frame.f_code.co_filename))
            frames = frames.tb_next
        error = error.__context__
    return {file for file in files if not os.path.isabs(file)}


def lineage() -> list[str]:
    """Names this process and those above it, each by its id and its time of birth."""
    names = []
    process = str(os.getpid())
    try:
        while process != "0":
            with open(f"/proc/{process}/stat", "rb") as stat:
                fields = stat.read().rpartition(b")")[2].decode().split()
            names.append(f"{process}-{fields[19]}")
            process = fields[1]
    except OSError:
        pass
    return names


class Report:
    """From its making to `close`, no other runner in this process or beneath it is observed."""

    current: Report | None = None

    @classmethod
    def begin(cls) -> Report | None:
        """Gives None to a runner that a test has started."""
        if cls.current or IN_TEST in os.environ or IN_CTEST in os.environ:
            return None
        # A test may start one with an environment of its own making.
        processes = lineage()
        if not processes or any(os.path.exists(f"{REPORTS}{name}.running") for name in processes):
            return None
        cls.current = cls(processes[0])
        return cls.current

    def __init__(self, process: str) -> None:
        # Tests replace these, and must not see them called.
        self.calls = os.open, os.write, os.close, os.getpid, os.unlink
        self.process = os.getpid()
        self.path = f"{REPORTS}{process}.events"
        self.unwritten = b""
        self.sign = f"{REPORTS}{process}.running"
        self.append(self.sign, b"")
        self.environment = {name: os.environ[name] for name in VARIABLES
                            if OBSERVERS in os.environ.get(name, "")}
        for name, value in self.environment.items():
            kept = [entry for entry in value.split(VARIABLES[name]) if OBSERVERS not in entry]
            if kept:
                os.environ[name] = VARIABLES[name].join(kept)
            else:
                del os.environ[name]
        os.environ[IN_TEST] = "1"
        self.stopped = False  # at a failure, with tests left to run
        self.add(RUNNER, "started", "")

    def append(self, path: str, data: bytes) -> bytes:
        """Gives what it could not write. It keeps no descriptor, as tests close or count those."""
        open_file, write, close, getpid, _ = self.calls
        if getpid() != self.process:
            return b""
        try:
            descriptor = open_file(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)
            try:
                return data[write(descriptor, data):]
            finally:
                close(descriptor)
        except OSError:
            return data

    def add(self, name: str, status: str, file: str, output: str = "", *,
            raised_in: Iterable[str] = (), unexpected: bool = False) -> None:
        if len(output) > LONGEST_OUTPUT:
            output = f"{output[:LONGEST_OUTPUT // 2]}\n[...]\n{output[-LONGEST_OUTPUT // 2:]}"
        name, file, output = map(dumps, (name, file, output))
        more = ',"unexpected":true' if unexpected else ""
        if raised_in:
            more += ',"raised_in":' + dumps("\n".join(sorted(raised_in)))
        line = f'{{"name":{name},"status":"{status}","file":{file},"output":{output}{more}}}\n'
        self.unwritten = self.append(self.path, self.unwritten + line.encode())

    def close(self) -> None:
        Report.current = None
        self.add(RUNNER, "skipped" if self.stopped else "passed", "")
        os.environ.pop(IN_TEST, None)
        os.environ.update(self.environment)
        *_, getpid, unlink = self.calls
        try:
            if getpid() == self.process:
                unlink(self.sign)
        except OSError:
            pass
