"""Every other command, at a usual size and at ten times that; and refusals just beyond a limit.

Memory is that of the command's largest process, which is the agent wherever one runs.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from mihari import places
from mihari.agents import remembered
from mihari.batch import journal as batch_journal
from mihari.batch import orders
from mihari.batch import records as b
from mihari.batch.task_file import TaskFile
from mihari.session.store import Store
from tests.benchmarks.commands import MIHARI, compile_as_installed, store_copies
from tests.benchmarks.rig import is_quick, ms, scratch, table
from tests.support.strands_folders import write_folders

# A small process of its own, since a child's peak memory starts at its parent's.
GAUGE = """
import resource, subprocess, sys, time
began = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=sys.stderr)
took, peak = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(code, took, peak * (1 if sys.platform == "darwin" else 1024))
"""
AGENT = """
from strands.agent.conversation_manager import NullConversationManager

@tool
def page(n: int, page_token: str = "", size: int = 1000):
    "Read a page."
    return os.urandom(size).hex()

@tool
def send():
    "Send the notes."

def think(messages):
    parts = (part for each in reversed(messages) for part in each["content"])
    order, n = next(part["text"] for part in parts if "text" in part).split()
    done = steps_taken(messages)
    if order == "read" and done <= int(n):
        pages = [call("page", n=5 * done + i, page_token=os.urandom(8).hex()) for i in range(5)]
        return pages if done < int(n) else call("send")
    if order == "print":
        print("x" * int(n))
    return call("page", n=0, size=int(n) // 2) if order == "return" and not done else "Done."

agent = Agent(
    model=Scripted(think, log=False),
    tools=[page, send],
    conversation_manager=NullConversationManager(),
)
"""
DEFINITION = 'provider = "ollama"\nmodel = "qwen3:8b"\n'


def timed(*words, code=0, says=""):
    """Seconds and bytes."""
    command = [sys.executable, "-S", "-c", GAUGE, MIHARI, *map(str, words)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True)
    status, seconds, peak = map(float, done.stdout.split())
    assert status == code and says in done.stderr, (words, status, done.stderr[-2000:])
    return seconds, peak


def figures(seconds, peak):
    return f"{ms(seconds)}, {peak / 1e6:.0f} MB"


def written(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content, encoding="utf-8")
    return path


def one_session(mihari, calls):
    options = "--allow", "page", "--max-iterations", calls, "--no-wait"
    mihari("run", mihari.agent(AGENT), f"read {calls // 5}", *options)
    id = mihari.latest.name
    yield "show", timed("show", id)
    yield "show --json", timed("show", id, "--json")
    yield "show --find", timed("show", id, "--find", "send")
    yield "export", timed("export", id)
    yield "rename", timed("rename", id, "Notes")
    yield "set", timed("set", id, "--max-cost", 9)
    yield "answer", timed("answer", id, "allow")
    mihari.finished()
    yield "resume", timed("resume", id, "say 0")
    waiting = mihari.start("resume", id, "read 0", stderr=subprocess.DEVNULL)
    mihari.questions()
    for command, *more in (["pause"], ["unpause"], ["tell", "say 0"]):
        yield command, timed(command, id, *more)
    mihari("stop", id)
    mihari.finish(waiting)
    yield "branch", timed("branch", id, "say 0", "--before", calls // 5, "--of-prompt", 1)


def many_sessions(mihari, count):
    mihari("run", "demo:lookup")
    store_copies(mihari.latest, count)
    tasks = written(mihari.folder / "tasks.txt", "Look it up.\n" * count)
    order = orders.new_batch(Store(), "demo:lookup", TaskFile(tasks), b.Terms())
    begun = [b.Assigned(task, id, begun=True) for task, id in enumerate(Store().ids(), 1)]
    batch = Path(order.folder)
    batch_journal.create(batch, order.new, order.prompts, begun)
    yield "batches", timed("batches")
    yield "batches show", timed("batches", "show", batch.name)
    yield "batches export", timed("batches", "export", batch.name, mihari.folder / "out.csv")
    yield "rules AGENT --allow", timed("rules", "demo:lookup", "--allow", "other")
    yield "clear", timed("clear", "--older-than", "1ms", says="Nothing was moved")
    if sys.platform == "linux":  # Only that trash can be moved aside.
        os.environ["HOME"] = str(mihari.folder)
        yield "clear --yes", timed("clear", "--older-than", "1ms", "--yes", says=f"trash: {count}")
        for folder in Path(os.environ["XDG_DATA_HOME"]).glob("Trash/files/*"):
            folder.rename(Store().root / folder.name)
        yield "list, once restored from the trash", timed("list", says=begun[0].session)
        yield "delete", timed("delete", begun[0].session)


def dry_run(mihari, count):
    rows = "".join(f"{n},Customer {n}\n" for n in range(count))
    tasks = written(mihari.folder / "tasks.csv", "order,name\n" + rows)
    words = "batch", mihari.agent(AGENT), tasks, "--prompt", "Look up {order} for {name}"
    yield "batch, up to its first task", timed(*words, code=2, says="Every tool would ask")


def audit(mihari, count):
    calls = [{"tool": "page", "args": {"n": n}, "result": os.urandom(200).hex()} for n in range(20)]
    runs = "".join(json.dumps({"id": n, "calls": calls}) + "\n" for n in range(count))
    yield "audit", timed("audit", written(mihari.folder / "runs.jsonl", runs))


def strands_folder(mihari, count):
    write_folders(mihari.folder)
    [first] = (mihari.folder / "files").iterdir()
    for n in range(1, count):
        shutil.copytree(first, first.with_name(f"session_{n}"))
    yield "--sessions FOLDER list", timed("--sessions", first.parent, "list")
    yield "--sessions FOLDER show", timed("--sessions", first.parent, "show", "order")


def saved_agents(mihari, count):
    for n in range(count):
        file = written(places.home() / "agents" / f"agent-{n}.toml", DEFINITION)
        remembered.change(str(file), add={"allow": [f"tool_{each}" for each in range(20)]})
    yield "agents", timed("agents", says=f"agent-{count - 1}")
    yield "rules", timed("rules")


SUBJECTS = [
    (one_session, 100, "calls"),
    (many_sessions, 200, "sessions"),
    (dry_run, 2000, "tasks"),
    (audit, 100, "runs of 20 calls"),
    (strands_folder, 20, "Strands sessions"),
    (saved_agents, 10, "agents"),
]


def at_size(subject, size):
    with scratch() as mihari:
        return dict(subject(mihari, size))


def growth(quick):
    for subject, size, unit in SUBJECTS:
        size = size // 10 if quick else size
        usual = at_size(subject, size)
        larger = {} if quick else at_size(subject, 10 * size)
        for name in usual:
            cells = [figures(*each[name]) if each else "" for each in (usual, larger)]
            yield name, f"{size:,} {unit}", *cells


def refusals(mihari):
    def sized(name, size):
        os.truncate(written(mihari.folder / name, ""), size + 1)
        return mihari.folder / name

    def tasks(content):
        return "batch", agent, written(mihari.folder / "tasks.txt", content)

    agent = mihari.agent(AGENT)
    run = "run", "--allow", "page", agent
    yield "none: the run of the next two", timed(*run, "return 2")
    yield "a result, 32 MB", timed(*run, "return 32000002", says="limit of 32 MB")
    yield "printed output, 20 MB", timed(*run, "print 20000001", says="printed 20 MB")
    definition = sized("agent.toml", 1_000_000)
    yield "a definition, 1 MB", timed("run", definition, "Go.", code=2, says="1 MB")
    file = sized("large.txt", 50_000_000)
    yield "a task file, 50 MB", timed("batch", agent, file, code=2, says="limit of 50 MB")
    yield "20,000 tasks", timed(*tasks("Go.\n" * 20_001), code=2, says="limit of 20,000")
    yield "a prompt, 5 million characters", timed(*tasks("x" * 5_000_001), code=2, says="5 million")
    file = sized("runs.jsonl", 100_000_000)
    yield "a run to audit, 100 MB", timed("audit", file, code=2, says="limit of 100 MB")
    sized("strands/session_a/agents/agent_default/messages/message_0.json", 200_000_000)
    show = "--sessions", mihari.folder / "strands", "show", "a"
    yield "a file of Strands', 200 MB", timed(*show, says="200 MB")


def main():
    compile_as_installed()
    rows = list(growth(is_quick()))
    table("Features", ["command", "usual size", "time and memory", "at ten times that"], rows)
    with scratch() as mihari:
        rows = [(limit, figures(*measured)) for limit, measured in refusals(mihari)]
    table("Just beyond a limit", ["limit", "time and memory to say so"], rows)


if __name__ == "__main__":
    main()
