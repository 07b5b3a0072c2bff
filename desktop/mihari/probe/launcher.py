"""Run by path in the agent's own Python, for an agent that is loaded by name."""

import os
import sys

if __name__ == "__main__":
    here = os.path.dirname(os.path.realpath(__file__))
    # Left on the path, this folder's `strands` would hide the real one.
    sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]
    if "_mihari.process" not in sys.modules:
        sys.exit("Mihari needs Python 3.10 or newer, and one that reads PYTHONPATH.")
    sys.modules["_mihari.process"].run_by_name()
