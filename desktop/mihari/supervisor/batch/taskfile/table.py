"""Tasks as a table. Its header is the row that has the template's columns.

So the separator is never guessed from the data, and title rows above the header do no harm.
"""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from mihari.supervisor.batch.taskfile.template import Row, Template, key_of
from mihari.words import MihariError

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
_DECLARED = re.compile(r'\s*"?sep=([^"\w \n])"?[,;\t ]*(?=\n)', re.IGNORECASE)
_FENCE = re.compile(r"(?:`{3,}|~{3,})[a-zA-Z]*")
_ROWS_SEARCHED, _CHARACTERS_SEARCHED = 30, 200_000
_TOTALS = {"total", "total:", "totals", "grandtotal", "合計", "総計", "計"}


class _Line(NamedTuple):
    number: int
    cells: list[str]
    separator: str


def is_fence(line: str) -> bool:
    """Markdown's, left round text that was copied from a chat."""
    return bool(_FENCE.fullmatch(line))


def begins_one(first_line: str, template: Template) -> bool:
    """Whether a file that isn't named like a table is one all the same."""
    text = first_line + "\n"
    heads = _top(text, _SEPARATORS)
    return bool(_DECLARED.match(text)) or any(_is_header(each, template) for each in heads)


def rows(text: str, template: Template) -> Iterator[Row]:
    separators = _SEPARATORS
    if declared := _DECLARED.match(text):
        separators, text = declared[1], "\n" * declared[0].count("\n") + text[declared.end() :]
    header = _header(text, separators, template)
    places = template.places_in(header.cells, header.number)
    width = max(place for place, cell in enumerate(header.cells, 1) if cell)
    # Under a single column, a comma is part of the prompt.
    separator = header.separator if len(header.cells) > 1 else _NO_SEPARATOR
    last = header
    for last in _lines(text, separator, start=header.number, strict=True):
        number, cells, _ = last
        if cells == header.cells or not cells[0].strip(_SEPARATORS) + "".join(cells[1:]):
            continue  # Files that were joined repeat their header.
        if any(cells[width:]) or len(cells) <= max(places.values()):
            raise MihariError(
                "Line {line} has {cells} cells, and the header has {columns}. Give it one for "
                "each column, with quotes round a cell that holds the separator.",
                line=number,
                cells=len(cells),
                columns=width,
            )
        yield number, {key: cells[place] for key, place in places.items()}
    if last.number > header.number and key_of(next(filter(None, last.cells))) in _TOTALS:
        raise MihariError(
            "Line {line} looks like a total. Remove it, or if it is a task, move it up.",
            line=last.number,
        )


def _header(text: str, separators: str, template: Template) -> _Line:
    """Failing a true one, the likeliest row, so that the error can name its columns."""
    top = _top(text, separators)
    if not top or not text.strip(separators + " \n"):
        raise MihariError("It holds no tasks.")
    found = [line for line in top if _is_header(line, template)]
    widest = max(found or top, key=lambda line: (sum(map(bool, line.cells)), -line.number))
    if found and (first := min(line.number for line in found)) != widest.number:
        raise MihariError(
            "Line {first} and line {second} could each be the header. Change one of them.",
            first=first,
            second=widest.number,
        )
    return widest


def _top(text: str, separators: str) -> list[_Line]:
    top = text[:_CHARACTERS_SEARCHED]
    return [line for each in separators for line in islice(_lines(top, each), _ROWS_SEARCHED)]


def _is_header(line: _Line, template: Template) -> bool:
    return set(template.keys) <= {key_of(cell) for cell in line.cells if len(cell) < 1000}


def _lines(text: str, separator: str, *, start: int = 1, strict: bool = False) -> Iterator[_Line]:
    """The rows that aren't empty, from line `start` on."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    source = islice(io.StringIO(text), start - 1, None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    number = start
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]) and not is_fence(" ".join(cells)):
                yield _Line(number, cells, separator)
            number = start + reader.line_num
    except csv.Error:
        raise MihariError(
            "Line {line} has a quotation mark that isn't closed, or text after the closing one. "
            "Put quotes round the whole cell, and write those inside it twice.",
            line=number,
        ) from None
