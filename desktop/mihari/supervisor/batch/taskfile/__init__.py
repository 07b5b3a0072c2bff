"""From a file of tasks to their prompts. The whole file is checked before anything runs."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mihari.agents.files import mistakes_in
from mihari.supervisor.batch.taskfile import json_lines, table
from mihari.supervisor.batch.taskfile.template import Row, Template
from mihari.supervisor.prepare import LONGEST_PROMPT
from mihari.words import MihariError

LARGEST_FILE = 50_000_000
MOST_TASKS = 20_000

_TABLES = {".csv", ".tsv", ".tab"}
_JSON_LINES = {".jsonl", ".ndjson", ".json"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}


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
        filled = [(number, line) for number, line in lines if line and not table.is_fence(line)]
        if not filled:
            return iter(())
        first = filled[0][1]
        if suffix in _JSON_LINES or (suffix not in _TABLES and json_lines.is_object(first)):
            return json_lines.rows(text, template)
        if suffix in _TABLES or table.begins_one(first, template):
            return table.rows(text, template)
        if template.keys == ["prompt"] or template.keys == ["line"]:
            return ((number, {template.keys[0]: line}) for number, line in filled)
        return table.rows(text, template)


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
