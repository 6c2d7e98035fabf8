"""Observes unittest, and the runners that are built on its suites, such as Django's.

A project may have a class of results that calls nothing of unittest's. So this listens on the one
object that the outermost suite is run with.
"""
from __future__ import annotations

import functools
import os
import re
import sys
import traceback
import unittest
import weakref
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any, Iterator, NamedTuple

from .report import Report, files_behind, from_top


class Test(NamedTuple):
    name: str
    file: str


def cases_of(suite: Any) -> Iterator[Any]:
    """Leaves out a suite that makes its tests as it goes, which looking would use up."""
    if not isinstance(suite, unittest.BaseTestSuite):
        yield suite
    elif type(suite).__iter__ is unittest.BaseTestSuite.__iter__:
        for member in suite:
            yield from cases_of(member)


def file_of_module(name: str) -> str:
    path = getattr(sys.modules.get(name), "__file__", None)
    return from_top(path) if path else name


def file_of_unloaded(case: Any) -> str:
    """The loader stands a test in for a module that failed or skipped, and names it after that."""
    module = str(case._testMethodName)
    stem = os.path.join(*module.split("."))
    mentioned = re.findall(r'File "(.*)", line', str(getattr(case, "_exception", "")))
    for ending in stem + ".py", os.path.join(stem, "__init__.py"):
        paths = [path for path in mentioned if path.endswith(os.sep + ending)]
        for path in paths + [os.path.join(folder, ending) for folder in sys.path]:
            if os.path.isfile(path):
                return from_top(path)
    return module


def identify(case: Any) -> Test:
    kind = type(case)
    if kind.__module__ == "unittest.loader":
        file = file_of_unloaded(case)
        return Test(file, file)
    title = re.sub(r" at 0x[0-9a-f]+", "", case.id())
    if hasattr(case, "_dt_test") and case._dt_test.filename:
        file = from_top(case._dt_test.filename)
    elif isinstance(case, unittest.FunctionTestCase):
        file = file_of_module(getattr(case, "_testFunc").__module__)
    else:
        file = file_of_module(kind.__module__)
    start = f"{kind.__module__}.{kind.__qualname__}."
    if title.startswith(start):
        title = "::".join([*kind.__qualname__.split("."), title[len(start):]])
    return Test(f"{file}::{title}", file)


def describe(error: Any) -> str:
    with suppress(Exception):
        kind, value, frames = error
        while frames and "__unittest" in frames.tb_frame.f_globals:
            frames = frames.tb_next
        return "".join(traceback.format_exception(kind, value, frames))
    return ""


class Listener:
    """Its methods are named after those of a result, and are called after them."""

    def __init__(self, report: Report, suite: Any) -> None:
        self.report = report
        self.known: dict[int, tuple[weakref.ref[Any], Test]] = {}  # a suite frees each case as it goes
        self.counts: Counter[str] = Counter()
        self.scopes: defaultdict[str, list[Test]] = defaultdict(list)  # by class, and by module
        self.statuses: dict[Test, str] = {}
        self.outputs: defaultdict[Test, list[str]] = defaultdict(list)
        for case in cases_of(suite):
            with suppress(Exception):
                self.test_of(case)

    def test_of(self, case: Any) -> Test:
        if type(case).__name__ == "_SubTest":
            case = case.test_case
        if id(case) not in self.known or self.known[id(case)][0]() is not case:
            test = identify(case)
            self.counts[test.name] += 1
            if self.counts[test.name] > 1 and test.name != test.file:
                test = Test(f"{test.name} #{self.counts[test.name]}", test.file)
            self.known[id(case)] = weakref.ref(case), test
            kind = type(case)
            for scope in kind.__module__, f"{kind.__module__}.{kind.__qualname__}":
                self.scopes[scope].append(test)
        return self.known[id(case)][1]

    def tests_of(self, case: Any) -> list[Test]:
        """The fixture of a class or a module is reported as, say, "setUpClass (module.Class)"."""
        if type(case).__name__ == "_ErrorHolder":
            tests = self.scopes[case.description.partition(" (")[2][:-1]]
            return [test for test in tests if self.statuses.get(test) != "skipped"] or tests
        return [self.test_of(case)]

    def set(self, case: Any, status: str, output: str = "", **more: Any) -> None:
        for test in self.tests_of(case):
            if status == "failed":
                self.outputs[test].append(output)
            elif status == "started":
                self.outputs.pop(test, None)
            elif test in self.outputs:
                continue
            self.statuses[test] = status
            self.report.add(test.name, status, test.file, "\n".join(self.outputs.get(test, ())), **more)

    def startTest(self, test: Any) -> None:
        self.set(test, "started")

    def stopTest(self, test: Any) -> None:
        if self.statuses.get(self.test_of(test)) == "started" and not sys.exc_info()[0]:
            self.set(test, "skipped")

    def addSuccess(self, test: Any) -> None:
        self.set(test, "passed")

    def addSkip(self, test: Any, reason: Any) -> None:
        self.set(test, "skipped", raised_in=files_behind(sys.exc_info()[1]))

    def addExpectedFailure(self, test: Any, err: Any) -> None:
        self.set(test, "skipped")

    def addUnexpectedSuccess(self, test: Any) -> None:
        self.set(test, "failed", "It passed, but is expected to fail.",
                 unexpected=not self.outputs.get(self.test_of(test)))

    def addFailure(self, test: Any, err: Any) -> None:
        self.set(test, "failed", describe(err))

    def addError(self, test: Any, err: Any) -> None:
        self.set(test, "failed", describe(err))

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.set(test, "failed", f"{subtest.id()}\n{describe(err)}")


def listen(result: Any, name: str, listener: Listener) -> None:
    method = getattr(result, name)

    def observed(*arguments: Any, **options: Any) -> Any:
        value = method(*arguments, **options)
        with suppress(Exception):
            getattr(listener, name)(*arguments, **options)
        return value

    setattr(result, name, observed)


def observe(module: Any) -> None:
    run = module.TestSuite.run
    events = [name for name in vars(Listener) if name.startswith(("start", "stop", "add"))]

    @functools.wraps(run)
    def run_observed(self: Any, result: Any, *arguments: Any, **options: Any) -> Any:
        report, own = None, {}
        with suppress(Exception):
            report = Report.begin()
            if report:
                own = dict(vars(result))
                listener = Listener(report, self)
                for name in events:
                    if hasattr(result, name):
                        listen(result, name, listener)
        try:
            return run(self, result, *arguments, **options)
        finally:
            with suppress(Exception):
                if report:
                    report.stopped = bool(getattr(result, "shouldStop", False))
                    report.close()
                    for name in events:
                        vars(result).pop(name, None)
                    vars(result).update({name: own[name] for name in events if name in own})

    module.TestSuite.run = run_observed
