"""The places in a session from which a branch can go on: each is just before a model call."""

from dataclasses import dataclass
from pathlib import Path

from mihari.session import fold
from mihari.session import records as r
from mihari.session.journal import Reader
from mihari.session.state import Call, Row, Session
from mihari.words import MihariError


@dataclass(frozen=True)
class Point:
    records: int
    """How many records of the journal come before it."""
    rows: int
    """How many rows of the timeline do."""
    prompt: int
    iteration: int


def why_not(session: Session) -> MihariError | None:
    if session.script:
        return MihariError(
            "A script can't be branched, since it can't be restored part way. Run it again, or "
            "name an agent in it, as in file.py:agent."
        )
    if session.header is None or session.damaged:
        return MihariError("The journal is damaged, so the session can't be branched.")
    return None


class Points:
    """Inside a sub-agent nothing can take a new message, so its points are its caller's."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._rows: list[Row] = []
        self.session = Session(folder.name, self._rows)
        self._points: dict[tuple[int, int], Point] = {}
        self._prompts = 0
        self._read()
        if refusal := why_not(self.session):
            raise refusal

    def _read(self) -> None:
        latest = None
        for count, record in enumerate(Reader(self.folder).read()):
            fold.apply(self.session, record)
            self._prompts += isinstance(record, r.Prompted)
            if isinstance(record, r.ModelStarted):
                iteration = self.session.turns[record.id].iteration
                if record.parent is None:
                    latest = Point(count, len(self._rows), self._prompts, iteration)
                if latest:
                    self._points[self._prompts, iteration] = latest

    def before_iteration(self, iteration: int, prompt: int | None = None) -> Point:
        """Iterations count from each prompt, and prompts from 1. None is the latest prompt."""
        prompt = prompt or self._prompts
        if (prompt, iteration) not in self._points:
            raise MihariError(
                "Prompt {prompt} of {prompts} has no iteration {iteration}. See: mihari show {id}",
                prompt=prompt,
                prompts=self._prompts,
                iteration=iteration,
                id=self.session.id,
            )
        return self._points[prompt, iteration]

    def before_row(self, position: int) -> Point:
        """Before the iteration that this row of the timeline belongs to."""
        earlier = [point for point in self._points.values() if point.rows <= position]
        if not earlier:
            raise MihariError("The model had not been called yet at that point.")
        return earlier[-1]

    def before_call(self, call_id: str) -> Point:
        for position, row in enumerate(self._rows):
            if isinstance(row, Call) and row.id == call_id:
                return self.before_row(position)
        raise MihariError("Session {id} has no loop to go back from.", id=self.session.id)
