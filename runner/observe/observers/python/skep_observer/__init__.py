"""The observers of Python's test runners. Importing this package switches them on."""
import sys

# Compiled as imports.py compiles the rest, and for the same reason.
with open(__path__[0] + "/imports.py", "rb") as source:
    imports = sys.modules[__name__ + ".imports"] = type(sys)(__name__ + ".imports")
    exec(compile(source.read(), "<skep>", "exec"), vars(imports))
