"""A graph's `recursion_limit` counts steps. Here it is put in iterations."""

from collections import Counter

from .. import protocol as p
from ..kit.reporting import say
from ..wire import wire
from .runs import Run

OUT_OF_STEPS = "Sorry, need more steps to process this request."
"""`create_react_agent` gives this reply in place of an error."""

_USUAL_STEPS_PER_ITERATION = 2

iterations: Counter[str] = Counter()
"""Of this run, by turn."""
halted: set[str] = set()


def ceiling(run: Run) -> int | None:
    """The iteration at which the steps would run out, at the pace of the latest one."""
    if run.scope.call:
        return None
    pace = _USUAL_STEPS_PER_ITERATION if run.model_step is None else run.step - run.model_step
    if not pace:
        return None
    earlier = wire.start.iterations if run.scope.turn == wire.start.turn else 0
    return earlier + iterations[run.scope.turn] + 1 + int(run.loop.stop - run.step) // pace


def hit(run: Run) -> None:
    """Report that the recursion limit was reached.

    Inside a tool, it is only that tool's error, unless it gets further.
    """
    if run.scope.call is None and run.scope.turn not in halted:
        halted.add(run.scope.turn)
        limit = run.loop.config["recursion_limit"]
        why = say("Reached the graph's own recursion_limit of {count} steps.", count=limit)
        wire.tell(p.FrameworkLimitHit(run.scope.turn, why))
