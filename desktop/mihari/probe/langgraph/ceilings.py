"""A graph's `recursion_limit` counts steps. Here it is put in iterations."""

from collections import Counter

from ..report import say
from ..wire import wire
from .runs import Run

OUT_OF_STEPS = "Sorry, need more steps to process this request."
"""`create_react_agent` gives this reply in place of an error."""

_USUAL_STEPS_PER_ITERATION = 2

iterations = Counter({wire.start["task"]: wire.start["iterations"]})
halted: set[str] = set()


def estimate(run: Run) -> int | None:
    """The iteration at which the steps would run out, at the pace of the latest one."""
    if run.scope.call:
        return None
    pace = _USUAL_STEPS_PER_ITERATION if run.model_step is None else run.step - run.model_step
    if not pace:
        return None
    return iterations[run.scope.task] + 1 + int(run.loop.stop - run.step) // pace


def hit(run: Run) -> None:
    """Inside a tool, it is only that tool's error, unless it gets further."""
    if run.scope.call is None and run.scope.task not in halted:
        halted.add(run.scope.task)
        limit = run.loop.config["recursion_limit"]
        why = say("The graph's own recursion_limit of {count} steps is reached.", count=limit)
        wire.tell("ceiling", task=run.scope.task, why=why)
