"""The time that supervision adds to an iteration, beside what the SDK's own saving adds."""

import statistics
import subprocess
import sys

from tests.benchmarks.rig import is_quick, ms, scratch, table

SIZES = [(25, 200), (25, 2000), (25, 2000, "gpt-4o"), (25, 20_000), (50, 2000), (100, 2000)]
AGENT = """
import statistics, uuid
from strands.session import SnapshotSessionManager
from strands.storage import LocalFileStorage

ITERATIONS, SIZE, stamps = {iterations}, {size}, []

@tool
def page(n: int):
    "Read a page."
    return os.urandom(SIZE // 2).hex()

def think(messages):
    stamps.append(time.perf_counter())
    if len(stamps) <= ITERATIONS:
        return ["Reading on.", call("page", n=len(stamps))]
    effect((stamps[-1] - stamps[1]) / (len(stamps) - 2))
    return "Done."

saving = {{}}
if sys.argv[1:] == ["snapshot"]:
    storage = LocalFileStorage(uuid.uuid4().hex)
    manager = SnapshotSessionManager("id", storage=storage, save_latest_on="message")
    saving = dict(session_manager=manager)
agent = Agent(model=Scripted(think, model_id={model!r}, log=False), tools=[page], **saving)
if __name__ == "__main__":
    agent("go")
"""


def measure(iterations, size, model="unpriced", *, rounds):
    with scratch() as mihari:
        agent = mihari.agent(AGENT.format(iterations=iterations, size=size, model=model))
        for _ in range(rounds):
            for mode in ("bare", "snapshot"):
                command = [sys.executable, "agent.py", mode]
                subprocess.run(command, cwd=mihari.folder, stdout=subprocess.DEVNULL, check=True)
            options = "--allow", "page", "--max-iterations", 1000
            mihari("run", agent, "go", *options, stderr=subprocess.DEVNULL)
        bare, snapshot, supervised = (statistics.median(mihari.effects[n::3]) for n in range(3))
    added, baseline = supervised - bare, snapshot - bare
    return (
        f"{iterations} × {size:,} B, {model}",
        ms(bare),
        ms(baseline),
        ms(added),
        f"{added / baseline:.2f}",
    )


def main():
    quick = is_quick()
    sizes = [(25, 2000)] if quick else SIZES
    table(
        "Time added to an iteration",
        ["iterations × result", "bare SDK", "snapshots add", "Mihari adds", "ratio"],
        [measure(*size, rounds=1 if quick else 9) for size in sizes],
    )


if __name__ == "__main__":
    main()
