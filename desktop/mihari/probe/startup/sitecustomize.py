"""Brings the probe into every Python of the agent's process tree, by being first on PYTHONPATH.

This must parse on any Python 3, and it leaves the user's own `sitecustomize` to run as usual.
"""

import os
import sys

_HERE = os.path.dirname(__file__)


def _start_probe() -> None:
    package = sys.modules["_mihari"] = type(sys)("_mihari")
    package.__path__ = [os.path.dirname(_HERE)]
    __import__("_mihari.boot", fromlist=["start"]).start()


def _run_users_own() -> None:
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", ours)


sys.path[:] = [entry for entry in sys.path if entry != _HERE]
if sys.version_info >= (3, 7):  # noqa: UP036
    _start_probe()
_run_users_own()
