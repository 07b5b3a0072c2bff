"""Arguments and results: JSON highlighted and folded, anything else as it is."""

import contextlib
import json
from itertools import islice
from typing import Any

from mihari.render import display
from mihari.ui.session.detail_writer import Sheet
from mihari.ui.widgets import theme
from mihari.words import tr

_LARGEST_JSON = 500_000
_OPEN_DEPTH, _OPEN_LINES, _MOST_ITEMS, _SHORT_STRING, _LONG_STRING = 3, 60, 40, 200, 4000

Path = tuple[object, ...]


def write_value(sheet: Sheet, heading: str, value: Any) -> None:
    sheet.heading(heading, copies=lambda: display.as_text(value, indent=2))
    tree = _parsed(value) if isinstance(value, str) else value
    if isinstance(tree, dict | list):
        key = f"{heading}, as text"
        as_text = sheet.state[key] if key in sheet.state else sheet.hides_match(value)
        sheet.aside(
            tr("As JSON") if as_text else tr("As text"),
            lambda: sheet.state.update({key: not as_text}),
        )
        if not as_text:
            with sheet.box():
                _Tree(sheet).write(tree, (heading,))
            return
    sheet.code(display.as_text(value, indent=2), heading)


def _parsed(text: str) -> Any:
    if len(text) < _LARGEST_JSON:
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
    return None


class _Tree:
    """What is deep or comes late starts folded. A click on a bracket folds or unfolds it."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet
        self._font = theme.mono_font()
        self._lines = 0

    def write(self, value: Any, path: Path) -> None:
        if isinstance(value, dict | list) and value:
            self._container(value, path)
        elif isinstance(value, str):
            self._string(value, path)
        else:
            self._write(json.dumps(value), "warning")

    def _container(self, value: dict[str, Any] | list[Any], path: Path) -> None:
        opening, closing = "{}" if isinstance(value, dict) else "[]"
        usual = len(path) <= _OPEN_DEPTH and self._lines < _OPEN_LINES
        if not self._sheet.state.get(path, usual):
            self._sheet.switch(f"{opening} … {len(value)} {closing}", path, True, self._font)
            return
        self._sheet.switch(opening, path, False, self._font)
        most = self._sheet.state.get((path, "items"), _MOST_ITEMS)
        items = value.items() if isinstance(value, dict) else enumerate(value)
        for number, (name, item) in enumerate(islice(items, most), 1):
            self._break(len(path))
            if isinstance(name, str):
                self._write(f"{_quoted(name[:_SHORT_STRING])}: ", "text")
            self.write(item, (*path, name))
            self._write("," if number < len(value) else "", "muted")
        if len(value) > most:
            self._break(len(path))
            more = tr("… {count} more", count=len(value) - most)
            self._sheet.switch(more, (path, "items"), most + _MOST_ITEMS, self._font)
        self._break(len(path) - 1)
        self._write(closing, "accent")

    def _string(self, text: str, path: Path) -> None:
        unfolded = self._sheet.state.get(path, False)
        most = _LONG_STRING if unfolded else _SHORT_STRING
        self._write(_quoted(text[:most]), "ok")
        if len(text) > most:
            more = tr("… {count} more", count=len(text) - most)
            key = f"{path[0]}, as text" if unfolded else path
            self._sheet.switch(f" {more}", key, True, self._font)

    def _break(self, depth: int) -> None:
        self._lines += 1
        self._write("\n" + "  " * depth, "muted")

    def _write(self, text: str, color: str) -> None:
        self._sheet.write(text, color, self._font)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
