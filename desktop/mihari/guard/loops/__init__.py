"""Notices an agent whose calls no longer bring new information. See docs/loop-guard.md."""

from mihari.guard.loops.guard import LoopGuard
from mihari.guard.loops.steps import Alarm, Finding, Step
from mihari.guard.loops.stream import StreamWatch

__all__ = ["Alarm", "Finding", "LoopGuard", "Step", "StreamWatch"]
