"""How much later a Python that uses no model starts inside a session than outside."""

import json
import sys

from tests.benchmarks.commands import compile_as_installed
from tests.benchmarks.rig import is_quick, ms, scratch, table

# It alternates the two, and starts each by `posix`, where Mihari doesn't put the probe back.
TIMER = """
import json, os, posix, statistics, sys, time
alone = {k: v for k, v in os.environ.items() if k != "PYTHONPATH" and "MIHARI" not in k}
alone["PYTHONPATH"] = os.environ["PYTHONPATH"].partition(os.pathsep)[2]
times = [], []
for round in range(2 * int(sys.argv[2])):
    began = time.perf_counter()
    command = [sys.executable, "-c", sys.argv[1]]
    os.waitpid(posix.posix_spawn(sys.executable, command, (alone, os.environ)[round % 2]), 0)
    times[round % 2].append(time.perf_counter() - began)
print(json.dumps([statistics.median(each) for each in times]))
"""


def main():
    compile_as_installed()
    rows = []
    with scratch() as mihari:
        for code in ("pass", "import subprocess, json", "import httpx", "import requests"):
            timed = mihari(
                "exec", "--", sys.executable, "-c", TIMER, code, 3 if is_quick() else 101
            )
            alone, inside = json.loads(timed.out)
            rows.append((f"`{code}`", ms(alone), ms(inside), f"{(inside - alone) * 1000:.1f} ms"))
    table("A Python that uses no model", ["code", "alone", "in a session", "added"], rows)


if __name__ == "__main__":
    main()
