"""How much later a Python that uses no model starts inside a session than outside."""

import statistics
import subprocess
import sys

from tests.benchmarks.commands import compile_as_installed
from tests.benchmarks.rig import is_quick, ms, scratch, table

TIMER = """
import subprocess, sys, time
for _ in range(11):
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", sys.argv[1]], check=True)
    print(time.perf_counter() - began)
"""


def main():
    compile_as_installed()
    rows = []
    with scratch() as mihari:
        for code in ("pass", "import subprocess, json", "import httpx", "import requests"):
            command, outside, inside = [sys.executable, "-c", TIMER, code], [], []
            for _ in range(1 if is_quick() else 7):
                outside += map(float, subprocess.check_output(command).split())
                inside += map(float, mihari("exec", "--", *command).out.split())
            alone, watched = statistics.median(outside), statistics.median(inside)
            rows.append((f"`{code}`", ms(alone), ms(watched), f"{(watched - alone) * 1000:.1f} ms"))
    table("A Python that uses no model", ["code", "alone", "in a session", "added"], rows)


if __name__ == "__main__":
    main()
