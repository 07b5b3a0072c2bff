"""What the gate at the model's API adds to a request, by its size."""

import statistics
import subprocess
import sys

from tests.benchmarks.rig import is_quick, ms, scratch, table
from tests.support.mock_providers import MockProviders

SCRIPT = """
import os, statistics, time, httpx
from traces import effect

url, client = "{address}/v1/chat/completions", httpx.Client()
tools = [{{"type": "function", "function": {{"name": "lookup"}}}}]
def said(role):
    return {{"role": role, "content": os.urandom(500).hex()}}
messages = [said(role) for _ in range({kilobytes} // 2) for role in ("user", "assistant")]
times = []
for number in range(60):
    time.sleep(1 if number == 1 else 0.005)  # First for the price list to load, then as for a tool.
    messages = [*messages[2:], said("user"), said("assistant")]
    body = {{"model": "gpt-4o", "messages": [*messages, said("user")], "tools": tools}}
    began = time.perf_counter()
    client.post(url, json=body).json()
    times.append(time.perf_counter() - began)
effect(statistics.median(times))
"""


def measure(kilobytes, rounds):
    with scratch() as mihari, MockProviders(iter(lambda: "Fine.", None)) as mock:
        mihari.agent(SCRIPT.format(address=mock.address, kilobytes=kilobytes), prelude="")
        for _ in range(rounds):
            subprocess.run([sys.executable, "agent.py"], cwd=mihari.folder, check=True)
            mihari("run", "agent.py", stderr=subprocess.DEVNULL)
            mock.requests.clear()
        alone, gated = (statistics.median(mihari.effects[n::2]) for n in range(2))
    return f"{kilobytes:,} kB", ms(alone), ms(gated - alone)


def main():
    sizes, rounds = ([100], 1) if is_quick() else ([10, 100, 1000], 7)
    rows = [measure(size, rounds) for size in sizes]
    table("Time added to a request", ["request", "alone", "Mihari adds"], rows)


if __name__ == "__main__":
    main()
