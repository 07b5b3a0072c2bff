"""A run as it happens, on the terminal. Standard output is for the answer, or a script's own."""

import re
import sys

from mihari.cli import lines
from mihari.cli.output import is_one_stream, write, write_answer, write_exactly, write_to_terminal
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.state import Call, Ending, Row, Session, Speech
from mihari.supervisor.connection import Printed

_MOVES_CURSOR = re.compile(rb"\x1b\[(?:\d*[AF]|[\d;]*H|\?1049h|\?25l)")
_MOST_HELD = 10_000
"""Pieces of output that wait for a question's answer. More are shown all the same."""


class Progress:
    def __init__(
        self, session: Session, *, keep_stdout_clean: bool, has_own_terminal: bool
    ) -> None:
        self._session = session
        self._clean = keep_stdout_clean
        self._has_own_terminal = has_own_terminal
        """The program shows its own prompts and its model's replies."""
        self._draws_screen = False
        """It moves the cursor, so a line for each call would spoil what it shows."""
        self._held: list[Printed] | None = None
        self._unfinished: list[Call | AskedQuestion] = []
        self._mid_line = False
        self._one_stream = is_one_stream()
        self._banner = session.banner
        session.rows = []

    def on_record(self, record: r.Record) -> None:
        assert self._session.rows is not None
        if isinstance(record, r.Saved | r.RequestSent | r.ModelStarted | r.CallStarted):
            return
        fresh, self._session.rows = self._session.rows, []
        if isinstance(record, r.Text):
            self._stream(record, begins=fresh[0] if fresh else None)
        elif not isinstance(record, r.Output):
            self._unfinished += [row for row in fresh if isinstance(row, Call | AskedQuestion)]
            self._show_finished()
            for row in fresh:
                if not isinstance(row, Call | AskedQuestion):
                    self._show(row)
                if isinstance(row, Ending):
                    self._unfinished.clear()
            self._show_banner()
            if isinstance(record, r.ModelEnded) and not self._has_own_terminal:
                self.say([])

    def on_print(self, printed: Printed) -> None:
        """Pass on what a script prints. A file, a pipe or its own terminal gets the very bytes."""
        if self._session.coverage.restorable:
            return
        if self._held is not None and len(self._held) < _MOST_HELD:
            self._held.append(printed)
            return
        self.release()
        if printed.stream == "terminal":
            self._draws_screen |= bool(_MOVES_CURSOR.search(printed.data))
            write_to_terminal(printed.data)
        elif printed.stream == "stderr" or self._clean:
            self._aside(printed.text)
            return
        elif printed.stream == "reply":
            write_answer(printed.text)
        elif sys.stdout.isatty():
            write(printed.text, nl=False)
        else:
            write_exactly(printed.data)
        if printed.text and (self._one_stream or printed.stream == "terminal"):
            self._mid_line = not printed.text.endswith("\n")

    def hold(self) -> None:
        """Keep the program's output off the screen while a question is on it."""
        self._held = self._held or []
        self._mid_line = False

    def release(self) -> None:
        held, self._held = self._held or [], None
        for printed in held:
            self.on_print(printed)

    def _show(self, row: Row) -> None:
        if self._has_own_terminal:
            is_shown_already = isinstance(row, r.Prompted | AskedQuestion)
            is_routine = isinstance(row, Call) and row.outcome in ("ok", "error")
            if is_shown_already or (is_routine and self._draws_screen):
                return
        self.say(lines.lines_of(row))

    def say(self, said: list[lines.Line]) -> None:
        if self._mid_line:
            self._aside("\n")
        for text, colour in said:
            write(text, err=True, fg=colour)

    def _show_finished(self) -> None:
        for row in list(self._unfinished):
            over = row.id not in self._session.calls if isinstance(row, Call) else not row.is_open
            if over:
                self._unfinished.remove(row)
                self._show(row)

    def _show_banner(self) -> None:
        banner = self._session.banner
        if banner and banner.step == 1 and self._banner is None:
            self.say([(f"! {banner.why}", "yellow")])
        self._banner = banner

    def _stream(self, text: r.Text, begins: object) -> None:
        model_call = self._session.model_calls.get(text.model)
        prints_itself = (
            model_call and model_call.start.echo and not self._session.coverage.restorable
        )
        if prints_itself or self._has_own_terminal:
            return
        if isinstance(begins, Speech):
            self.say([])
            self._aside(lines.speaker(begins.depth, begins.agent))
        self._aside(text.text, **({"dim": True} if text.reasoning else {}))

    def _aside(self, text: str, **style: bool) -> None:
        if text:
            write(text, err=True, nl=False, **style)
            self._mid_line = not text.endswith("\n")
