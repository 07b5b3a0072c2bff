"""An agent for batches, whose prompt's first word says what it does."""

from mihari.batch import report
from mihari.batch import store as batch_store
from mihari.session.store import Store

AGENT = """
@tool
def lookup(prompt: str) -> str:
    "Look something up."
    effect(prompt)
    if prompt.startswith("hold"):
        wait_for("go")
    return "ERROR: 404" if prompt.startswith("loop") else "found"

@tool
def refund(prompt: str) -> str:
    "Pay money back."
    effect(prompt)
    return "refunded"

def step(messages):
    prompt = messages[0]["content"][0]["text"]
    kind = prompt.split()[0]
    if kind == "outage":
        raise ConnectionError("no route")
    if kind == "expired":
        raise RuntimeError("ExpiredToken")
    if len(messages) > 1 and kind != "loop":
        return f"Did {prompt}"
    return call("refund" if kind == "refund" else "lookup", prompt=prompt)

agent = Agent(model=Scripted(step, log=False), tools=[lookup, refund])
"""


def batch_of(mihari, *prompts):
    """The arguments that run these tasks."""
    (mihari.folder / "tasks.txt").write_text("\n".join(prompts), encoding="utf-8")
    return "batch", mihari.agent(AGENT), mihari.folder / "tasks.txt"


def latest():
    reports = map(report.read, batch_store.folders(Store()))
    return max(reports, key=lambda each: each.state.plan.at, default=None)


def statuses():
    batch = latest()
    return [task.status for task in batch.tasks] if batch else []
