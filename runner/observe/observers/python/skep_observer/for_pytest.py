"""Observes pytest, with a plugin that no option or variable has to name.

The workers of pytest-xdist send their reports to the first process, so only that one is observed.
"""
from __future__ import annotations

import functools
import os
import traceback
from contextlib import suppress
from typing import Any, Generator

from .report import Report, files_behind, from_top


def describe(result: Any) -> str:
    sections = [f"--- {title} ---\n{text}" for title, text in result.sections]
    return "\n".join([str(result.longreprtext), *sections])


class Plugin:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.root = ""
        self.files: dict[str, str] = {}  # by the first part of a node's id
        self.statuses: dict[str, str] = {}  # of the tests that are running
        self.outputs: dict[str, list[str]] = {}
        self.raised_in: dict[str, set[str]] = {}  # where a skip came from

    def add(self, node: str, status: str, output: str = "") -> None:
        path, separator, rest = node.partition("::")
        if path not in self.files:
            self.files[path] = from_top(os.path.join(self.root, path))
        self.report.add(self.files[path] + separator + rest, status, self.files[path], output,
                        raised_in=self.raised_in.get(node, ()) if status == "skipped" else (),
                        unexpected=status == "failed" and output.startswith("[XPASS(strict)]"))

    def note_skip(self, result: Any) -> None:
        """All that a report from another process says of where it came from."""
        if result.skipped and isinstance(result.longrepr, tuple):
            self.raised_in.setdefault(result.nodeid, set()).add(from_top(result.longrepr[0]))

    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        raised = call.excinfo
        outcome = yield
        with suppress(Exception):
            result = outcome.get_result()
            # A test that is marked as failing may do so anywhere.
            if result.skipped and not (hasattr(result, "wasxfail") and item.get_closest_marker("xfail")):
                errors = [each.value for each in (raised, call.excinfo) if each]
                self.raised_in.setdefault(item.nodeid, set()).update(*map(files_behind, errors))

    def pytest_sessionfinish(self, session: Any) -> None:
        with suppress(Exception):
            self.report.stopped = bool(session.shouldfail or session.shouldstop or session.exitstatus == 2)

    def pytest_load_initial_conftests(self) -> Generator[None, Any, None]:
        outcome = yield
        with suppress(Exception):
            if outcome.excinfo:
                file = from_top(outcome.excinfo[1].path)
                self.report.add(file, "failed", file, "".join(traceback.format_exception(*outcome.excinfo)))

    def pytest_sessionstart(self, session: Any) -> None:
        with suppress(Exception):
            self.root = str(getattr(session.config, "rootpath", None) or session.config.rootdir)

    def pytest_itemcollected(self, item: Any) -> None:
        """The id of a file outside the root directory does not say where that file is."""
        with suppress(Exception):
            path = item.nodeid.partition("::")[0]
            if path not in self.files:
                self.files[path] = from_top(getattr(item, "path", None) or item.fspath)

    def pytest_collectreport(self, report: Any) -> None:
        with suppress(Exception):
            if report.failed:
                self.add(report.nodeid, "failed", describe(report))
            elif report.skipped:
                self.note_skip(report)
                self.add(report.nodeid, "skipped")

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        with suppress(Exception):
            self.add(nodeid, "started")

    def pytest_runtest_logreport(self, report: Any) -> None:
        with suppress(Exception):
            self.follow(report)

    def follow(self, result: Any) -> None:
        node = result.nodeid
        self.note_skip(result)
        # Plugins that retry a test begin it again, or give the attempt an outcome of their own.
        if result.when == "setup" or result.outcome not in ("passed", "failed", "skipped"):
            self.statuses.pop(node, None)
            self.outputs.pop(node, None)
        if result.failed:
            self.statuses[node] = "failed"
            self.outputs.setdefault(node, []).append(describe(result))
        elif self.statuses.get(node) != "failed" and result.when == "call":
            expected_to_fail = hasattr(result, "wasxfail")
            self.statuses[node] = "passed" if result.passed and not expected_to_fail else "skipped"
        if result.failed or result.when == "teardown":
            self.add(node, self.statuses.get(node, "skipped"), "\n".join(self.outputs.get(node, ())))


def observe(module: Any) -> None:
    get_config = module.get_config
    module.hookimpl(hookwrapper=True)(Plugin.pytest_load_initial_conftests)
    module.hookimpl(hookwrapper=True)(Plugin.pytest_runtest_makereport)
    module.hookimpl(tryfirst=True)(Plugin.pytest_sessionstart)

    @functools.wraps(get_config)
    def get_observed_config(*arguments: Any, **options: Any) -> Any:
        config = get_config(*arguments, **options)
        with suppress(Exception):
            report = Report.begin()
            if report:
                config.add_cleanup(report.close)
                config.pluginmanager.register(Plugin(report), "skep-observer")
        return config

    module.get_config = get_observed_config
