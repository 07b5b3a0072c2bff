"""A run as it happens, on the terminal. Standard output is for the answer, or a script's own."""

import sys

from mihari.cli import lines
from mihari.cli.output import is_one_stream, write, write_answer, write_exactly
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.state import Call, Ending, Session, Speech


class Progress:
    def __init__(self, session: Session, *, keep_stdout_clean: bool) -> None:
        self._session = session
        self._clean = keep_stdout_clean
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
        elif isinstance(record, r.Output):
            if not self._session.coverage.restorable:
                self._pass_on(record)
        else:
            self._unfinished += [row for row in fresh if isinstance(row, Call | AskedQuestion)]
            self._show_finished()
            for row in fresh:
                if not isinstance(row, Call | AskedQuestion):
                    self.say(lines.lines_of(row))
                if isinstance(row, Ending):
                    self._unfinished.clear()
            self._show_banner()
            if isinstance(record, r.ModelEnded):
                self.say([])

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
                self.say(lines.lines_of(row))

    def _show_banner(self) -> None:
        banner = self._session.banner
        if banner and banner.step == 1 and self._banner is None:
            self.say([(f"! {banner.why}", "yellow")])
        self._banner = banner

    def _stream(self, text: r.Text, begins: object) -> None:
        model_call = self._session.model_calls.get(text.model)
        as_alone = bool(
            model_call
            and model_call.start.echo
            and not self._session.coverage.restorable
            and not self._clean
        )
        if as_alone:
            write_answer(text.text)
            self._note_stdout(text.text)
            return
        if isinstance(begins, Speech):
            self.say([])
            self._aside(lines.speaker(begins.depth, begins.agent))
        self._aside(text.text, **({"dim": True} if text.reasoning else {}))

    def _pass_on(self, output: r.Output) -> None:
        """Print a script's output. A file or a pipe gets its very bytes."""
        if output.stderr or self._clean:
            self._aside(output.text)
            return
        if sys.stdout.isatty():
            write(output.text, nl=False)
        else:
            write_exactly(output.data or output.text.encode())
        self._note_stdout(output.text)

    def _note_stdout(self, text: str) -> None:
        if self._one_stream:
            self._mid_line = not text.endswith("\n")

    def _aside(self, text: str, **style: bool) -> None:
        if text:
            write(text, err=True, nl=False, **style)
            self._mid_line = not text.endswith("\n")
