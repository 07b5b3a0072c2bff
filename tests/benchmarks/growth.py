"""A supervisor's memory and a journal's size, over one very long prompt."""

import json
import subprocess
import time

import psutil

from mihari.session.journal import journal_of
from tests.benchmarks.rig import is_quick, scratch, table
from tests.support.bench import eventually

AGENT = """
import json
done = held = 0

@tool
def page(n: int):
    "Read a page."
    return os.urandom(1000).hex()

def weigh(event: MessageAddedEvent):
    global held
    held += len(json.dumps(event.message))

def think(messages):
    global done
    done += 1
    if done in {marks}:
        effect([done, held])
        wait_for(str(done))
    return ["Reading on.", call("page", n=done)] if done < {marks}[-1] else "Done."

agent = Agent(model=Scripted(think, log=False), tools=[page], hooks=[weigh])
"""


def main():
    marks = [10, 100] if is_quick() else [100, 1000, 5000, 10_000]
    rows = []
    with scratch() as mihari:
        agent = mihari.agent(AGENT.format(marks=json.dumps(marks)))
        options = "--allow", "page", "--max-iterations", 20_000
        running = mihari.start("run", agent, "go", *options, stderr=subprocess.DEVNULL)
        began = time.monotonic()
        for index, mark in enumerate(marks):
            eventually(lambda index=index: len(mihari.effects) > index, timeout=3600)
            memory = psutil.Process(running.pid).memory_info().rss
            size, held = journal_of(mihari.latest).stat().st_size, mihari.effects[index][1]
            took = f"{time.monotonic() - began:.0f} s"
            megabytes = (f"{number / 1e6:.1f} MB" for number in (memory, held, size))
            rows.append((f"{mark:,}", took, *megabytes, f"{size / held:.2f}"))
            mihari.release(str(mark))
        mihari.finish(running)
    header = ["iterations", "time", "supervisor", "messages", "journal", "journal ÷ messages"]
    table("A long prompt", header, rows)


if __name__ == "__main__":
    main()
