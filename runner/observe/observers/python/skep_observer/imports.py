"""Waits for a test runner to be imported, and then observes it.

Every interpreter of the pin loads this, so it imports nothing that Python has not loaded already.
"""
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PACKAGE = "skep_observer"

# A runner's module, and ours whose `observe` is then called with it.
OBSERVERS = {
    "_pytest.config": "for_pytest",
    "unittest": "for_unittest",
    "venv": "for_venv",
}


def observe(module: "Any") -> None:
    try:
        __import__(f"{PACKAGE}.{OBSERVERS[module.__name__]}", fromlist=["observe"]).observe(module)
    except Exception:
        pass


def observe_once_loaded(loader: "Any") -> None:
    def exec_module(module: "Any") -> None:
        del loader.exec_module
        loader.exec_module(module)
        observe(module)

    # Not a loader that serves other modules too.
    if type(loader).__name__ in ("SourceFileLoader", "SourcelessFileLoader"):
        loader.exec_module = exec_module


class Importer:
    """Loads our own modules, and adds a step to the loading of a runner's."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name.startswith(PACKAGE + "."):
            module_spec: Any = type(sys.__spec__)
            return module_spec(name, self)
        if name not in OBSERVERS or self not in sys.meta_path:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1:]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec:
                observe_once_loaded(spec.loader)
                return spec
        return None

    def create_module(self, spec: "Any") -> None:
        return None

    def exec_module(self, module: "Any") -> None:
        """Code that names no file stays out of a project's coverage."""
        folder = sys.modules[PACKAGE].__path__[0]
        with open(f"{folder}/{module.__name__.rpartition('.')[2]}.py", "rb") as source:
            exec(compile(source.read(), "<skep>", "exec"), vars(module))


sys.meta_path.insert(0, Importer())
for loaded in [sys.modules[name] for name in OBSERVERS if name in sys.modules]:
    observe(loaded)
