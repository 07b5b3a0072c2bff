"""Runs every benchmark, each in a process of its own, and prints Markdown."""

import subprocess
import sys
from pathlib import Path

for file in sorted(Path(__file__).parent.glob("[a-z]*.py")):
    if file.stem != "rig":
        command = [sys.executable, "-m", f"tests.benchmarks.{file.stem}", *sys.argv[1:]]
        subprocess.run(command, check=True)
