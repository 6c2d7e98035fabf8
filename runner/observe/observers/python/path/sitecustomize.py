"""Loads the observer where only PYTHONPATH can, and then the sitecustomize that this one hides.

Any Python may run this, so it uses nothing that Python 2 lacks.
"""
import os
import sys

here = os.path.dirname(__file__)
sys.path[:] = [entry for entry in sys.path if entry != here]
if sys.version_info >= (3, 7) and "SKEP_IN_TEST" not in os.environ:
    sys.path.append(os.path.dirname(here))
    __import__("skep_observer")
    sys.path.pop()

# Python 2 empties a module that nothing refers to. If there is no other, site expects the error.
this = sys.modules.pop("sitecustomize")
__import__("sitecustomize")
