"""Waits for a test runner to be imported, and then observes it.

Every interpreter of the pin loads this, so it imports nothing that Python has not loaded already.
"""
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# A runner's module, and ours whose `observe` is then called with it.
OBSERVERS = {
    "_pytest.config": "for_pytest",
}


def observe(module: "Any") -> None:
    try:
        __import__(__name__ + "." + OBSERVERS[module.__name__], fromlist=["observe"]).observe(module)
    except Exception:
        pass


class Finder:
    """Finds a runner's module as the other finders would, and adds a step to its loading."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in OBSERVERS or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1:]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                self.follow(spec.loader)
                return spec
        return None

    @staticmethod
    def follow(loader: "Any") -> None:
        def exec_module(module: "Any") -> None:
            del loader.exec_module
            loader.exec_module(module)
            observe(module)

        # Not a loader that serves other modules too.
        if type(loader).__name__ in ("SourceFileLoader", "SourcelessFileLoader"):
            loader.exec_module = exec_module


for loaded in [sys.modules[name] for name in OBSERVERS if name in sys.modules]:
    observe(loaded)
sys.meta_path.insert(0, Finder())
