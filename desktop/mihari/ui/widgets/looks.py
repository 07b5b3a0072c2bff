"""The icon and colour of each state, the same wherever it is shown."""

from typing import NamedTuple

from mihari.session import records as r


class Look(NamedTuple):
    sign: str
    """An icon's name."""
    tone: str
    """A colour's name in the theme."""


STATUS: dict[r.Status, Look] = {
    "running": Look("running", "accent"),
    "waiting": Look("question", "warning"),
    "paused": Look("paused", "muted"),
    "done": Look("done", "ok"),
    "stopped": Look("stopped", "muted"),
    "halted": Look("halted", "danger"),
    "failed": Look("failed", "danger"),
}

OUTCOME: dict[r.Outcome, Look] = {
    "pending": Look("pending", "muted"),
    "ok": Look("check", "ok"),
    "error": Look("close", "danger"),
    "denied": Look("shield", "warning"),
    "blocked": Look("blocked", "warning"),
    "cancelled": Look("cancelled", "muted"),
    "unknown": Look("question", "danger"),
}


def gauge_tone(share: float) -> str:
    return "danger" if share >= 0.9 else "warning" if share >= 0.7 else "accent"


def fill(tone: str) -> str:
    """For bars and marks. The amber that is dark enough for text looks brown as a shape."""
    return "#e9a823" if tone == "warning" else tone


def soft(tone: str) -> str:
    """The background that goes with a tone."""
    return "window" if tone == "muted" else f"{tone}_soft"
