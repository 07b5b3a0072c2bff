"""Run by path in the agent's own Python, where Mihari is not installed."""

import sys

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit("Mihari needs Python 3.10 or newer to run an agent. Choose one with --python.")

import importlib.util
import os

if __name__ == "__main__":
    here = os.path.dirname(os.path.realpath(__file__))
    # Left on the path, this folder's `strands` would hide the real one.
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    spec = importlib.util.spec_from_file_location("_mihari", os.path.join(here, "__init__.py"))
    assert spec
    sys.modules["_mihari"] = importlib.util.module_from_spec(spec)
    importlib.import_module("_mihari.main").main()
