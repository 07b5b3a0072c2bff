"""A batch's results as data: in brief, or task by task as CSV or JSON Lines. Keys are masked."""

import csv
import io
import os
import re
import unicodedata
from pathlib import Path
from typing import Any

import msgspec

from mihari.batch import store as batch_store
from mihari.batch import wording
from mihari.batch.report import FOR_REVIEW, Report, Task
from mihari.exports import files
from mihari.exports.maskers import agent_keys, masker_at
from mihari.render.masking import Masker
from mihari.words import MihariError

_LONGEST_CELL = 32_000
"""Excel spills what is past 32,767 UTF-16 units into the next row."""
_CELL_STARTS = re.compile(r"(?:^|(?<=[;\r\n]))(?=[\s\"]*[=+@＝＋＠]|[\s\"]*[-－]\S)")


def _rows(report: Report, tasks: list[Task], known: set[str]) -> list[dict[str, Any]]:
    root = batch_store.store_of(report.folder).root
    return [
        _fields(task, masker_at(root / task.session.id, known) if task.session else Masker(known))
        for task in tasks
    ]


def _known_keys(report: Report) -> set[str]:
    header = report.state.plan.session
    return agent_keys(header, header.agent.key_sources)


def _fields(task: Task, masker: Masker) -> dict[str, Any]:
    session = task.session
    return {
        "task": task.number,
        "prompt": masker.text(task.prompt),
        "status": task.status,
        "reason": session and session.reason,
        "why": masker.text(task.why) or None,
        "iterations": session.iterations if session else 0,
        "tokens": session.tokens if session else 0,
        "cost": session and session.cost,
        "answer": masker.value(session and session.answer),
        "session": session and session.id,
        "estimated": bool(session and session.estimated),
    }


def summary_of(report: Report) -> dict[str, Any]:
    state, known = report.state, _known_keys(report)
    needed = [task for task in report.review_first() if task.status in ("waiting", *FOR_REVIEW)]
    return {
        "id": report.id,
        "agent": state.plan.session.agent.spec,
        "file": state.plan.file,
        "status": report.status,
        "text": f"{wording.title(report)}: {wording.counts_line(report)}",
        "why": Masker(known).text(wording.notice(report)) or None,
        "tasks": len(report.tasks),
        "counts": dict(report.counts),
        "tokens": state.spending.tokens,
        "cost": state.cost,
        "estimated": state.spending.estimated,
        "created": state.plan.at,
        "review": _rows(report, needed, known),
    }


def as_json_lines(report: Report) -> bytes:
    return msgspec.json.Encoder().encode_lines(_rows(report, report.tasks, _known_keys(report)))


def as_csv(report: Report) -> bytes:
    """The results as CSV, with a BOM, without which Excel misreads Japanese."""
    rows = _rows(report, report.tasks, _known_keys(report))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(rows[0])
    writer.writerows(map(_cell, row.values()) for row in rows)
    return text.getvalue().encode("utf-8-sig")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.6f}"
    if not isinstance(value, str):
        return value
    units = value.encode("utf-16-le")
    if len(units) > 2 * _LONGEST_CELL:
        value = units[: 2 * _LONGEST_CELL].decode("utf-16-le", "ignore") + "…"
    return inert(value)


def inert(text: str) -> str:
    """Put an apostrophe wherever a spreadsheet could see a formula begin.

    That is also after a semicolon or a newline: where the list separator isn't a comma,
    Excel splits the line there, whatever the quotes say.
    """
    text = _CELL_STARTS.sub("'", text)
    begins = unicodedata.normalize("NFKC", text.lstrip()[:1])
    return f"'{text}" if begins in ("=", "+", "-", "@") else text


def check_target(path: Path, task_file: str, *, force: bool = False) -> None:
    """Raise unless the results can be written to this file."""
    if path.suffix.lower() not in (".csv", ".jsonl"):
        raise MihariError("{file} must end in .csv or .jsonl.", file=str(path))
    if os.path.realpath(path) == task_file:
        raise MihariError("{file} holds the tasks. Choose another name.", file=str(path))
    files.check(path, force=force)


def deliver(report: Report) -> Path | None:
    """Write the results to the batch's file, or beside it if that has become the user's own."""
    if not report.state.terms.output:
        return None
    path = files.free_name(Path(report.state.terms.output))
    save(report, path)
    return path


def save(report: Report, path: Path, *, force: bool = False) -> None:
    check_target(path, report.state.plan.file, force=force)
    content = as_csv(report) if path.suffix.lower() == ".csv" else as_json_lines(report)
    files.write(path, content, force=force)
