"""From a file of tasks to their prompts. The whole file is checked before anything runs."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import msgspec

from mihari.agents.files import mistakes_in
from mihari.render import display
from mihari.supervisor.prepare import LONGEST_PROMPT
from mihari.words import MihariError

LARGEST_FILE = 50_000_000
MOST_TASKS = 20_000

_TABLES = {".csv", ".tsv", ".tab"}
_JSON_LINES = {".jsonl", ".ndjson", ".json"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}

Row = tuple[int, dict[str, str]]
"""A line's number, and its value for each of the template's keys."""

_FIELD = re.compile(r"\{\{|\}\}|\{([^{}]*)\}")

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\0"
_DECLARED = re.compile(r'\s*"?sep=([^"\w \n])"?[,;\t ]*(?=\n)', re.IGNORECASE)
_FENCE = re.compile(r"(?:`{3,}|~{3,})[a-zA-Z]*")
_ROWS_SEARCHED, _CHARACTERS_SEARCHED = 30, 200_000
_TOTALS = {"total", "total:", "totals", "grandtotal", "合計", "総計", "計"}

# Raw, so that 1.10 and a 20-digit id reach the prompt as they were written.
_decode = msgspec.json.Decoder(dict[str, msgspec.Raw] | str).decode


def _column_key(name: str) -> str:
    """A column's name without regard to case, width, spaces, hyphens and underscores."""
    return re.sub(r"[\s_\ufeff-]+", "", unicodedata.normalize("NFKC", name).casefold()).rstrip("?")


class Template:
    def __init__(self, text: str, option: str = "") -> None:
        """`option` stands before a template that advice suggests."""
        self._text, self._option = text, option
        found = [field[1] for field in _FIELD.finditer(text) if field[1] is not None]
        self.names = {_column_key(name): name.strip() for name in found}
        self.keys = list(self.names)
        self._required = [key for key, name in self.names.items() if not name.endswith("?")]
        if not self.keys or "" in self.keys:
            raise MihariError(
                "The template must name a column, as in {example}. For a file of plain lines, "
                "write {plain}.",
                example='"Look up {order}"',
                plain="{line}",
            )

    def check(self, values: dict[str, str], line: int) -> None:
        """Raise if a row would leave a hole in the prompt. `{note?}` may be empty."""
        wanted = self._required if any(values.values()) else self.keys
        if empty := next((self.names[key] for key in wanted if not values[key]), None):
            if not any(values.values()):
                raise MihariError(
                    "Line {line} has nothing under {name}. Fill it in, or remove the line.",
                    line=line,
                    name=empty,
                )
            raise MihariError(
                "Line {line} has nothing under {name}. Fill it in, or if it may be empty, write "
                "{optional} in the template.",
                line=line,
                name=empty,
                optional="{" + empty + "?}",
            )

    def fill(self, values: dict[str, str]) -> str:
        return _FIELD.sub(
            lambda field: field[0][0] if field[1] is None else values[_column_key(field[1])],
            self._text,
        )

    def places_in(self, columns: Sequence[str], line: int) -> dict[str, int]:
        """Where each key stands among `columns`."""
        keys = [_column_key(column) for column in columns]
        for key, name in self.names.items():
            if key not in keys:
                raise _no_column(name, columns, line, self._option)
            if keys.count(key) > 1:
                raise MihariError(
                    "Line {line} has two columns named {name}. Rename one.", line=line, name=name
                )
        return {key: keys.index(key) for key in self.keys}


def _no_column(name: str, columns: Sequence[str], line: int, option: str) -> MihariError:
    named = [display.one_line(column, 40) for column in columns if column.strip()]
    if name == "prompt":
        return MihariError(
            "Line {line} has no column named prompt, only: {columns}. Give a template, as in "
            "{example}. If each line is a prompt, save the file as .txt.",
            line=line,
            columns=", ".join(named[:20]),
            example=option + '"Look up {' + next(iter(named), "order") + '}"',
        )
    return MihariError(
        "Line {line} has no column named {name}, only: {columns}. For a plain brace in the "
        "template, write it twice.",
        line=line,
        name=display.one_line(name, 40),
        columns=", ".join(named[:20]),
    )


@dataclass(frozen=True)
class TaskFile:
    path: Path
    template: str = ""
    encoding: str = "utf-8"
    from_options: bool = False
    """Named on the command line, so advice names its options."""

    def read(self) -> list[str]:
        template = Template(self.template or "{prompt}", "--prompt " if self.from_options else "")
        with mistakes_in(self.path):
            return _prompts(self._rows(self._text(), template), template)

    def _text(self) -> str:
        if self.path.suffix.lower() in _WORKBOOKS:
            raise MihariError("This is a workbook. Save its sheet as CSV UTF-8, and name that.")
        try:
            with self.path.open("rb") as file:
                content = file.read(LARGEST_FILE + 1)
            if len(content) > LARGEST_FILE:
                raise MihariError("It is larger than the limit of 50 MB. Split it.")
            text = content.decode(self.encoding)
        except OSError as error:
            raise MihariError("{cause}", cause=error.strerror or str(error)) from None
        except LookupError:
            raise MihariError(
                "{name} is not an encoding. Try utf-8, cp932, cp1252 or utf-16.", name=self.encoding
            ) from None
        except UnicodeError:
            text = "\0"
        if "\0" in text:
            raise MihariError(
                "It can't be decoded as {name}. Save it as UTF-8, or name its encoding, as in "
                "{example} (Japanese Excel), cp1252 or utf-16.",
                name=self.encoding,
                example="--encoding cp932" if self.from_options else "cp932",
            )
        return io.StringIO(text.lstrip("\ufeff").removesuffix("\x1a"), newline=None).read()

    def _rows(self, text: str, template: Template) -> Iterator[Row]:
        suffix = self.path.suffix.lower()
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        filled = [(number, line) for number, line in lines if line and not _is_fence(line)]
        if not filled:
            return iter(())
        first = filled[0][1]
        if suffix in _JSON_LINES or (suffix not in _TABLES and _is_json_object(first)):
            return _json_rows(text, template)
        if suffix in _TABLES or _begins_table(first, template):
            return _table_rows(text, template)
        if template.keys == ["prompt"] or template.keys == ["line"]:
            return ((number, {template.keys[0]: line}) for number, line in filled)
        return _table_rows(text, template)


def _prompts(rows: Iterator[Row], template: Template) -> list[str]:
    prompts: list[str] = []
    size = 0
    for line, values in rows:
        template.check(values, line)
        prompts.append(template.fill(values))
        size += len(prompts[-1])
        if len(prompts[-1]) > LONGEST_PROMPT:
            raise MihariError(
                "The prompt of line {line} is longer than the limit of 5 million characters.",
                line=line,
            )
        if len(prompts) > MOST_TASKS:
            raise MihariError("It holds more than the limit of 20,000 tasks. Split it.")
        if size > LARGEST_FILE:
            raise MihariError("Its prompts come to more than the limit of 50 MB. Split it.")
    if not prompts:
        raise MihariError("It holds no tasks.")
    return prompts


class _Line(NamedTuple):
    number: int
    cells: list[str]
    separator: str


def _is_fence(line: str) -> bool:
    """Whether a line is a Markdown fence, as round text that was copied from a chat."""
    return bool(_FENCE.fullmatch(line))


def _begins_table(first_line: str, template: Template) -> bool:
    """Whether a file that isn't named like a table is one all the same."""
    text = first_line + "\n"
    heads = _top(text, _SEPARATORS)
    return bool(_DECLARED.match(text)) or any(_is_header(each, template) for each in heads)


def _table_rows(text: str, template: Template) -> Iterator[Row]:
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
    if last.number > header.number and _column_key(next(filter(None, last.cells))) in _TOTALS:
        raise MihariError(
            "Line {line} looks like a total. Remove it, or if it is a task, move it up.",
            line=last.number,
        )


def _header(text: str, separators: str, template: Template) -> _Line:
    """The header row, or else the likeliest one, so that an error can name its columns."""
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
    return set(template.keys) <= {_column_key(cell) for cell in line.cells if len(cell) < 1000}


def _lines(text: str, separator: str, *, start: int = 1, strict: bool = False) -> Iterator[_Line]:
    """The rows that aren't empty, from line `start` on."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    source = islice(io.StringIO(text), start - 1, None)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=strict)
    number = start
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]) and not _is_fence(" ".join(cells)):
                yield _Line(number, cells, separator)
            number = start + reader.line_num
    except csv.Error:
        raise MihariError(
            "Line {line} has a quotation mark that isn't closed, or text after the closing one. "
            "Put quotes round the whole cell, and write those inside it twice.",
            line=number,
        ) from None


def _is_json_object(line: str) -> bool:
    try:
        return isinstance(_decode(line), dict)
    except (ValueError, RecursionError):
        return False


def _json_rows(text: str, template: Template) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():
            try:
                fields = _fields(line)
            except (ValueError, RecursionError) as error:
                raise MihariError(
                    "Line {line} is not a JSON object ({cause}). Write one object on each line.",
                    line=number,
                    cause=str(error),
                ) from None
            values = list(fields.values())
            places = template.places_in(list(fields), number)
            yield number, {key: values[place].strip() for key, place in places.items()}


def _fields(line: str) -> dict[str, str]:
    value = _decode(line)
    if isinstance(value, str):
        return {"prompt": value}
    return {name: _text(bytes(raw)) for name, raw in value.items()}


def _text(raw: bytes) -> str:
    if raw.startswith(b'"'):
        return msgspec.json.decode(raw, type=str)
    return "" if raw == b"null" else raw.decode()
