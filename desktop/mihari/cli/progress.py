"""A run as it happens, on the terminal. Standard output is for the answer, or a script's own."""

from mihari.cli import lines
from mihari.cli.output import write
from mihari.session import records as r
from mihari.session.state import Asking, Call, Ending, Session, Speech


class Progress:
    def __init__(self, session: Session, *, keep_stdout_clean: bool) -> None:
        self._session = session
        self._clean = keep_stdout_clean
        self._unfinished: list[Call | Asking] = []
        self._mid_line: bool | None = None
        """Whether it is standard error that stands in mid-line; None if neither stream does."""
        self._banner = session.banner
        session.rows = []

    def hear(self, record: r.Record) -> None:
        assert self._session.rows is not None
        fresh, self._session.rows = self._session.rows, []
        if isinstance(record, r.Text):
            self._stream(record, begins=fresh[0] if fresh else None)
        elif isinstance(record, r.Output):
            if self._session.script:
                self._piece(record.text, err=record.stderr or self._clean)
        else:
            self._unfinished += [row for row in fresh if isinstance(row, Call | Asking)]
            self._show_finished()
            for row in fresh:
                if not isinstance(row, Call | Asking):
                    self.say(lines.lines_of(row))
                if isinstance(row, Ending):
                    self._unfinished.clear()
            self._show_banner()
            if isinstance(record, r.ModelEnded):
                self.say([])

    def say(self, said: list[lines.Line]) -> None:
        if self._mid_line is not None:
            self._piece("\n", err=self._mid_line)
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
        turn = self._session.turns.get(text.model)
        as_alone = bool(turn and turn.start.echo and self._session.script and not self._clean)
        if isinstance(begins, Speech) and not as_alone:
            self.say([])
            self._piece(lines.speaker(begins.depth, begins.agent), err=True)
        self._piece(text.text, err=not as_alone, dim=text.reasoning or None)

    def _piece(self, text: str, *, err: bool, dim: bool | None = None) -> None:
        if text:
            write(text, err=err, nl=False, **({"dim": True} if dim else {}))
            self._mid_line = None if text.endswith("\n") else err
