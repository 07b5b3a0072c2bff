"""A night's lookups, a tenth of them looping: Mihari beside a plain loop over the bare SDK.

    python -m tests.benchmarks.batch [--quick] [compare | soak]

The model is scripted. It waits before each reply, and on a 404 it retries whatever it is told.
"""

import argparse
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from tests.benchmarks.rig import table
from tests.support.bench import PRELUDE, Bench
from tests.support.isolation import isolated_environment

AGENT = """
@tool
def lookup(id: str) -> str:
    "Look up an order."
    return "ERROR: 404 Not Found" if id.endswith("0") else f"{id} has shipped"

async def step(messages):
    order = messages[0]["content"][0]["text"].split()[-1]
    looping = order.endswith("0")
    return call("lookup", id=order) if looping or len(messages) == 1 else "It has shipped."

class Slow(Scripted):
    async def stream(self, messages, *args, **kwargs):
        effect(messages[0]["content"][0]["text"])
        await asyncio.sleep(float(os.environ["LATENCY"]))
        async for event in super().stream(messages, *args, **kwargs):
            yield event

def agent():
    return Agent(model=Slow(step, log=False), tools=[lookup], callback_handler=None)
"""
PLAIN_LOOP = """
import json, sys
from concurrent.futures import ThreadPoolExecutor
from agent import agent

def run(prompt):
    result = agent()(prompt, limits={"turns": 25})
    return {"answer": str(result).strip() if result.stop_reason == "end_turn" else None}

with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(json.dumps(list(pool.map(run, open("tasks.txt").read().splitlines()))))
"""


@contextlib.contextmanager
def night(runner, tasks, jobs, latency):
    """Start the tasks in a folder of their own. Gives the process and that folder."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "agent.py").write_text(PRELUDE + AGENT)
        (folder / "plain.py").write_text(PLAIN_LOOP)
        (folder / "tasks.txt").write_text("".join(f"Look up {1000 + n}\n" for n in range(tasks)))
        batch = ["-m", "mihari", "batch", "agent.py:agent", "tasks.txt", "--allow", "lookup"]
        command = [*batch, "--json", "--jobs"] if runner == "Mihari" else ["plain.py"]
        environment = isolated_environment(folder) | {"LATENCY": str(latency)}
        with (
            (folder / "results.json").open("w") as results,
            psutil.Popen(
                [sys.executable, *command, str(jobs)],
                cwd=folder,
                env=environment,
                stdout=results,
                stderr=subprocess.DEVNULL,
            ) as process,
        ):
            yield process, folder


def measure(runner, tasks, jobs, latency):
    began = time.monotonic()
    with night(runner, tasks, jobs, latency) as (process, folder):
        process.wait()
        seconds = time.monotonic() - began
        results = json.loads((folder / "results.json").read_text())
        calls = [
            json.loads(line) for line in (folder / "logs" / "effects").read_text().splitlines()
        ]
    ended = sum(each.get("status") not in ("pending", "waiting", "running") for each in results)
    answered = sum(bool(each["answer"]) for each in results)
    on_loops = sum(prompt.endswith("0") for prompt in calls)
    return [runner, jobs, ended, answered, on_loops, len(calls), f"{seconds:.0f} s"]


def compare(tasks, latency):
    def both_ways(runner):
        return [measure(runner, tasks, jobs, latency) for jobs in (1, 4)]

    with ThreadPoolExecutor(2) as side_by_side:  # The plain loop sleeps nearly all the time.
        plain, mihari = side_by_side.map(both_ways, ["Plain loop, limit of 25", "Mihari"])
    heads = ["Runner", "Jobs", "Ended", "With an answer", "Model calls on loops", "In all", "Time"]
    title = f"{tasks} tasks, a tenth of them looping, at {latency:g} s a model call"
    table(title, heads, plain + mihari)


def soak(tasks, jobs=2):
    began, memory = time.monotonic(), {}
    with night("Mihari", tasks, jobs, 0) as (process, folder):
        while process.poll() is None:
            with contextlib.suppress(OSError, psutil.Error):
                begun = len(list((folder / "home" / "sessions").glob("[!.]*")))
                memory.setdefault(begun, process.memory_info().rss / 1e6)
            time.sleep(0.1)
        seconds = time.monotonic() - began
        results = json.loads((folder / "results.json").read_text())
        left = len(Bench(folder, folder / "logs").processes())
    ended = sum(each["status"] in ("done", "halted") for each in results)
    marks = [min(n for n in memory if n >= tasks * share) for share in (0.1, 0.5, 0.9)]
    heads = ["Ended", "Time", *(f"Runner's memory at task {n}" for n in marks), "Processes left"]
    row = [ended, f"{seconds:.0f} s", *(f"{memory[n]:.1f} MB" for n in marks), left]
    table(f"{tasks} tasks, {jobs} at a time, with no model latency", heads, [row])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["compare", "soak"])
    parser.add_argument("--quick", action="store_true", help="10 tasks, on a quick model")
    options = parser.parse_args()
    if options.part != "soak":
        compare(*((10, 0.05) if options.quick else (120, 1.0)))
    if options.part != "compare":
        soak(10 if options.quick else 640)


if __name__ == "__main__":
    main()
