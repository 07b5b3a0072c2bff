"""A run as it happens, on the terminal. Standard output is for the answer, or a script's own."""

import dataclasses
import sys
from typing import TYPE_CHECKING

from mihari.cli import lines
from mihari.cli.output import is_one_stream, write, write_answer, write_exactly
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.state import Call, Ending, Row, Session, Speech
from mihari.supervisor.connection import Printed

if TYPE_CHECKING:
    from mihari.cli.program_terminal import ProgramTerminal

_MOST_HELD = 10_000
"""Pieces of output that wait for a question's answer. More are shown all the same."""


class Progress:
    def __init__(
        self, session: Session, program: "ProgramTerminal | None", *, keep_stdout_clean: bool
    ) -> None:
        """A program with a terminal of its own shows its prompts and replies itself."""
        self._session, self._program = session, program
        self._clean = keep_stdout_clean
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
        if isinstance(record, r.RunEnded) and self._program:
            self.release()
            self._program.take_keyboard()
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
            if isinstance(record, r.ModelEnded) and not self._program:
                self.say([])

    def on_print(self, printed: Printed) -> None:
        """Pass on what a script prints. A file, a pipe or its own terminal gets the very bytes."""
        if self._session.coverage.restorable:
            return
        if self._held is not None and len(self._held) < _MOST_HELD:
            self._held.append(printed)
            return
        self.release()
        if printed.stream == "terminal" and self._program:
            self._program.show(printed.data)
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
        if isinstance(row, Ending) and self._session.agent.prints_its_answer:
            row = dataclasses.replace(row, unsaid_answer="")
        if self._program:
            is_shown_already = isinstance(row, r.Prompted | AskedQuestion)
            is_routine = isinstance(row, Call) and row.outcome in ("ok", "error")
            if is_shown_already or (is_routine and self._program.modes.is_drawn):
                return
        self.say(lines.lines_of(row))

    def say(self, said: list[lines.Line]) -> None:
        if self._program and self._program.has_keyboard and self._program.modes.is_full_screen:
            return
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
        if prints_itself or self._program:
            return
        if isinstance(begins, Speech):
            self.say([])
            self._aside(lines.speaker(begins.depth, begins.agent))
        self._aside(text.text, **({"dim": True} if text.reasoning else {}))

    def _aside(self, text: str, **style: bool) -> None:
        if text:
            write(text, err=True, nl=False, **style)
            self._mid_line = not text.endswith("\n")
