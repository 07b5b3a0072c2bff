"""A batch's results as data: in brief, or task by task as CSV or JSON Lines."""

import csv
import io
import os
import re
import unicodedata
from pathlib import Path
from typing import Any

import msgspec

from mihari import places
from mihari.supervisor.batch import wording
from mihari.supervisor.batch.report import FOR_REVIEW, Report, Task
from mihari.words import MihariError

_LONGEST_CELL = 32_000
"""Excel spills what is past 32,767 UTF-16 units into the next row."""
_CELL_STARTS = re.compile(r"(?:^|(?<=[;\r\n]))(?=[\s\"]*[=+@＝＋＠]|[\s\"]*[-－]\S)")


def fields_of(task: Task) -> dict[str, Any]:
    session = task.session
    return {
        "task": task.number,
        "prompt": task.prompt,
        "status": task.status,
        "reason": session and session.reason,
        "why": task.why or None,
        "iterations": session.iterations if session else 0,
        "tokens": session.tokens if session else 0,
        "cost": session and session.cost,
        "answer": session and session.answer,
        "session": session and session.id,
    }


def summary_of(report: Report) -> dict[str, Any]:
    state = report.state
    needed = [task for task in report.review_first() if task.status in ("waiting", *FOR_REVIEW)]
    return {
        "id": report.id,
        "agent": state.plan.session.agent.spec,
        "file": state.plan.file,
        "status": report.status,
        "text": f"{wording.title(report)}: {wording.counts_line(report)}",
        "why": wording.notice(report) or None,
        "tasks": len(report.tasks),
        "counts": dict(report.counts),
        "tokens": state.tokens,
        "cost": state.cost,
        "created": state.plan.at,
        "review": [fields_of(task) for task in needed],
    }


def as_json_lines(report: Report) -> bytes:
    return msgspec.json.Encoder().encode_lines([fields_of(task) for task in report.tasks])


def as_csv(report: Report) -> bytes:
    """With a BOM, without which Excel reads Japanese in a legacy encoding."""
    rows = [fields_of(task) for task in report.tasks]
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


def check_target(path: Path, task_file: str) -> None:
    """Before a night's work, and again before writing."""
    if path.suffix.lower() not in (".csv", ".jsonl"):
        raise MihariError("{file} must end in .csv or .jsonl.", file=str(path))
    if os.path.realpath(path) == task_file:
        raise MihariError("{file} holds the tasks. Choose another name.", file=str(path))
    if path.is_dir() or not os.access(path.parent, os.W_OK):
        raise MihariError("{file} can't be written. Check its folder.", file=str(path))


def deliver(report: Report) -> None:
    """To the file that the batch was given, if any."""
    if output := report.state.terms.output:
        save(report, Path(output))


def save(report: Report, path: Path) -> None:
    check_target(path, report.state.plan.file)
    content = as_csv(report) if path.suffix.lower() == ".csv" else as_json_lines(report)
    try:
        places.replace_file(path, content)
    except OSError as error:
        raise MihariError("{file}: {cause}", file=str(path), cause=error.strerror or "") from None
