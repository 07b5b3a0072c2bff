"""A session as a Markdown report. Only Mihari's own fixed words stand outside code."""

import functools
import io
import os
import re
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

from mihari.exports import files
from mihari.exports.maskers import masker_for, secret_answer
from mihari.render import display
from mihari.render.masking import MASK, Masker
from mihari.render.row_filter import whole_text
from mihari.session import journal
from mihari.session import records as r
from mihari.session.answers import AskedQuestion
from mihari.session.state import Call, Ending, Row, Session, Speech
from mihari.words import MihariError, tr

_OUTPUT_BLOCK = 20_000

_LONGEST = 50_000
_LONGEST_KEY = 4000


class Quoter:
    def __init__(self, masker: Masker) -> None:
        self._masker = masker
        self._masked = functools.lru_cache(256)(masker.text)  # Names and results come again.

    def span(self, text: object) -> str:
        """Text as code within a line."""
        shown = display.one_line(self._masked_start(str(text)), 300)
        ticks = _ticks(shown, 1)
        return f"{ticks} {shown} {ticks}" if "`" in shown or not shown else f"`{shown}`"

    def block(self, text: str, language: str = "text") -> str:
        shown = display.visible(self._masked_start(text).replace("\r\n", "\n")).strip("\n")
        fence = _ticks(shown, 3)
        block = f"{fence}{language}\n{shown}\n{fence}"
        if (left_out := len(text) - _LONGEST) > 0:
            block += "\n\n" + tr("{count} more characters are left out.", count=f"{left_out:,}")
        return block

    def value(self, value: Any) -> str:
        try:
            return self.block(display.as_text(self._masker.value(value), indent=2), "json")
        except RecursionError:
            return tr("This value is nested too deeply to show.")

    def _masked_start(self, text: str) -> str:
        """The start of a text, masked before it is cut, or half of a key would not be found."""
        read = text[: _LONGEST + _LONGEST_KEY]
        masked = self._masked(read)
        return masked[: _LONGEST - len(read)] if len(read) > _LONGEST else masked


def _ticks(text: str, fewest: int) -> str:
    """More backticks than the text has in a row, so that it can't close them."""
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def markdown(folder: Path) -> str:
    session = journal.load(folder)
    rows = session.rows or []
    quote = Quoter(masker_for(session))
    parts = list(_heading(session, quote))
    for row in _with_output_joined(rows):
        parts += _row(row, quote)
    return "\n\n".join(parts) + "\n"


def save(folder: Path, file: Path, *, overwrite: bool = False) -> None:
    if os.path.lexists(file) and not overwrite:
        raise MihariError(
            "{path} is there already. Choose another name, or add --force.", path=str(file)
        )
    files.write(file, markdown(folder).encode(), force=overwrite)


def _with_output_joined(rows: list[Row]) -> Iterator[Row]:
    """The rows with adjacent output joined, since a key may have been printed in pieces."""
    for stderr, run in groupby(rows, lambda row: row.stderr if isinstance(row, r.Output) else None):
        if stderr is None:
            yield from run
            continue
        block = io.StringIO()
        for text in map(whole_text, run):
            block.write(text)
            if block.tell() > _OUTPUT_BLOCK and text.endswith("\n"):
                yield r.Output(block.getvalue())
                block = io.StringIO()
        if block.tell():
            yield r.Output(block.getvalue())


def _heading(session: Session, quote: Quoter) -> Iterator[str]:
    yield f"# {quote.span(session.title or session.agent.name)}"
    facts = {
        tr("Session"): quote.span(session.id),
        tr("Agent"): quote.span(session.agent.spec),
        tr("Started"): time.strftime("%Y-%m-%d %H:%M %z", time.localtime(session.created)),
        tr("Status"): display.status_word(session.status, session.reason),
        tr("Tokens"): display.roughly(f"{session.spending.tokens:,}", session.spending.estimated),
        tr("Cost"): display.roughly(
            display.money(session.spending.cost), session.spending.estimated
        ),
        tr("Working time"): display.clock(session.seconds),
    }
    yield "\n".join(f"- **{name}:** {value}" for name, value in facts.items())
    yield tr("Keys that Mihari recognised are masked. Read this through before you share it.")


def _row(row: Row, quote: Quoter) -> Iterator[str]:
    match row:
        case Call():
            yield from _call(row, quote)
        case Ending():
            yield from _ending(row, quote)
        case Speech():
            yield _step(row, tr("Reasoning") if row.reasoning else tr("Reply"), quote)
            yield quote.block(row.text)
        case r.Prompted() | r.Told():
            yield f"## {tr('Prompt')}" if isinstance(row, r.Prompted) else f"### {tr('Message')}"
            yield quote.block(row.text)
        case r.Output():
            yield f"### {tr('Output')}"
            yield quote.block(row.text)
        case AskedQuestion():
            yield f"### {tr('Question')}"
            yield quote.block(str(row.question.text))
            if answer := row.answer:
                yield tr("Answer:")
                given = answer.verdict if answer.value is None else answer.value
                yield quote.value(MASK if secret_answer(row) else given)
        case _:
            yield f"> **Mihari:** {quote.span(whole_text(row))}"


def _step(row: Call | Speech, what: str, quote: Quoter) -> str:
    who = f"{quote.span(row.agent)} › " if row.agent else ""
    return f"### {row.iteration}. {who}{what}"


def _call(call: Call, quote: Quoter) -> Iterator[str]:
    repeat = f" (×{call.repeat + 1})" if call.repeat else ""
    outcome = ", ".join(filter(None, [display.outcome_word(call.outcome), display.remark_on(call)]))
    yield _step(call, f"{quote.span(call.tool)}: {outcome}{repeat}", quote)
    if call.by:
        yield tr("Decided by: {who}", who=quote.span(call.by))
    if call.args:
        yield quote.value(call.args)
    if call.original_args is not None:
        yield tr("Before a person edited them, the arguments were:")
        yield quote.value(call.original_args)
    if call.result:
        yield tr("Result:")
        yield quote.block(call.result)
    if call.end and call.end.images:
        yield tr("Images left out: {count}", count=len(call.end.images))


def _ending(ending: Ending, quote: Quoter) -> Iterator[str]:
    record, problem = ending.record, ending.record.problem
    yield f"### {display.status_word(record.status, record.reason)}"
    if ending.unsaid_answer:
        yield quote.block(ending.unsaid_answer)
    if record.status == "waiting":  # Its calls stand above it, with what became of them later.
        return
    remarks = (
        *(record.why, problem and problem.cause, problem and problem.advice),
        display.cut_off_line(ending),
        display.labelled_tally(ending.tally),
    )
    yield quote.block("\n".join(str(remark) for remark in remarks if remark))
