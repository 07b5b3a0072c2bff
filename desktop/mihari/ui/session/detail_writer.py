"""Writes the detail pane's document: headings, text, JSON, images and links. It uses no HTML."""

import contextlib
import json
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

from PySide6.QtCore import QBuffer, QByteArray, QRectF, QSize, Qt, QUrl
from PySide6.QtGui import (
    QFont,
    QGuiApplication,
    QImage,
    QImageReader,
    QPainter,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocumentFragment,
    QTextFrameFormat,
    QTextImageFormat,
    QTextTable,
    QTextTableFormat,
)

from mihari.render import display
from mihari.render.row_filter import RowFilter
from mihari.session import records as r
from mihari.ui.widgets import markdown, theme
from mihari.ui.widgets.markdown import MarkdownParts
from mihari.ui.widgets.text_view import write_diff
from mihari.words import tr

Action = Callable[[], object]
_PAGE = 4000
_COLUMN = 90
"""The least width of a table's column, so that its words don't break. A wide table scrolls."""
_IMAGE_FORMATS = ("png", "jpeg", "gif", "webp")
_LARGEST_JSON = 500_000
_OPEN_DEPTH, _OPEN_LINES, _MOST_ITEMS, _SHORT_STRING, _LONG_STRING = 3, 60, 40, 200, 4000

Path = tuple[object, ...]


class DetailWriter:
    """Writes one document. `state` holds what was unfolded or paged to, and outlives it."""

    def __init__(
        self, state: dict[Any, Any], width: int, row_filter: RowFilter | None = None
    ) -> None:
        self._row_filter = row_filter if row_filter and row_filter.text else None
        self.document = markdown.SealedDocument()
        self.document.setDocumentMargin(16)
        self.actions: dict[str, Action] = {}
        self.state = state
        self._width = max(width - 48, 80)
        self._cursor = QTextCursor(self.document)

    def discard(self) -> None:
        self.document.deleteLater()  # PySide keeps every document that a widget was ever given.
        self.actions.clear()  # They refer back to the writer, and hold what it showed.

    def hides_match(self, value: Any) -> bool:
        """Whether Find's match is in a value so long that its tree would have it folded away."""
        if self._row_filter is None:
            return False
        text = display.as_text(value)
        return len(text) > _PAGE // 4 and self._row_filter.is_in(text)

    def write(self, text: str, color: str = "text", font: QFont | None = None) -> None:
        self._cursor.insertText(markdown.readable(text), _style(color, font))

    def link(self, text: str, action: Action, font: QFont | None = None) -> None:
        address = f"#{len(self.actions)}"
        self.actions[address] = action
        style = _style("accent", font)
        style.setAnchor(True)
        style.setAnchorHref(address)
        self._cursor.insertText(markdown.readable(text), style)

    def state_link(self, text: str, key: object, value: object, font: QFont | None = None) -> None:
        """A link that changes the state."""
        self.link(text, lambda: self.state.update({key: value}), font)

    def new_line(self, above: int = 2) -> None:
        shape = QTextBlockFormat()
        shape.setTopMargin(above)
        if self._cursor.block().length() > 1:
            self._cursor.insertBlock(shape, QTextCharFormat())
        elif self._cursor.position():
            self._cursor.setBlockFormat(shape)

    def line(self, text: str, color: str = "text", font: QFont | None = None) -> None:
        self.new_line()
        self.write(text[:_PAGE], color, font)

    def heading(self, text: str, copies: Callable[[], str] | None = None) -> None:
        self.new_line(14)
        self.write(text, "muted", theme.font(0.88, bold=True))
        if copies:
            self.heading_link(tr("Copy"), lambda: QGuiApplication.clipboard().setText(copies()))

    def heading_link(self, text: str, action: Action) -> None:
        self.write("    ")
        self.link(text, action, theme.font(0.88))

    def prose(self, text: str, key: str = "prose") -> None:
        self.line(self._page_of(text, key))

    def markdown(self, text: str) -> None:
        parts = MarkdownParts(text)
        rendered = markdown.render(parts[self._pager("markdown", parts.text, parts.starts)])
        for table in rendered.rootFrame().childFrames():
            if isinstance(table, QTextTable) and table.columns() * _COLUMN > self._width:
                shape = table.format()
                shape.setWidth(table.columns() * _COLUMN)
                table.setFormat(shape)
        with self._frame(QTextFrameFormat()):
            self._cursor.insertFragment(QTextDocumentFragment(rendered))

    def code(self, text: str, key: str) -> None:
        shown = self._page_of(text, key)
        with self.box():
            self.write(shown.rstrip("\r\n"), font=theme.mono_font())

    def diff(self, text: str, key: str) -> None:
        """`text` has its hidden characters spelled out already."""
        shown = self._page_of(text, key)
        with self.box():
            write_diff(self._cursor, shown, theme.mono_font())

    def facts(self, facts: dict[str, str]) -> None:
        """Names and short values, in two columns."""
        shape = QTextTableFormat()
        shape.setBorder(0)
        shape.setCellSpacing(0)
        shape.setCellPadding(1)
        shape.setTopMargin(4)
        shape.setBottomMargin(14)
        self._cursor.insertTable(len(facts), 2, shape)
        for name, value in facts.items():
            for text, color in ((f"{name}    ", "muted"), (value[:_SHORT_STRING], "text")):
                self.write(text, color)
                self._cursor.movePosition(QTextCursor.MoveOperation.NextCell)
        self._cursor.movePosition(QTextCursor.MoveOperation.End)

    def bar(self, shares: list[tuple[float, str]]) -> None:
        """A bar of the pane's width, with a part in each colour."""
        ratio, height = 2, 8
        picture = QImage(self._width * ratio, height * ratio, QImage.Format.Format_ARGB32)
        picture.fill(theme.colors().named("border"))
        with QPainter(picture) as painter:
            left = 0.0
            for share, color in shares:
                width = share * picture.width()
                painter.fillRect(
                    QRectF(left, 0, width, picture.height()), theme.colors().named(color)
                )
                left += width
        self._insert(picture, QSize(self._width, height))

    def _insert(self, picture: QImage, size: QSize) -> None:
        name = f"image:{self._cursor.position()}"
        self.document.addResource(self.document.ResourceType.ImageResource, QUrl(name), picture)
        shape = QTextImageFormat()
        shape.setName(name)
        shape.setWidth(size.width())
        shape.setHeight(size.height())
        self.new_line(4)
        self._cursor.insertImage(shape)

    def is_unfolded(self, key: object, label: str, *, by_default: bool = False) -> bool:
        """Write a link that folds or unfolds what follows."""
        is_open: bool = self.state.get(key, by_default)
        self.write("    ")
        self.state_link(tr("Hide") if is_open else label, key, not is_open, theme.font(0.88))
        return is_open

    def box(self) -> contextlib.AbstractContextManager[None]:
        shape = QTextFrameFormat()
        shape.setBackground(theme.colors().named("window"))
        shape.setPadding(8)
        return self._frame(shape)

    def image(self, image: r.Image) -> None:
        source = QBuffer()
        source.setData(QByteArray(image.data))
        reader = QImageReader(source)
        is_picture = bytes(reader.format().data()).decode() in _IMAGE_FORMATS
        picture = reader.read() if is_picture else None
        if picture is None or picture.isNull():
            self.line(tr("An image that can't be shown."), "muted")
            return
        room = QSize(self._width, 600).boundedTo(picture.size())
        self.heading(tr("Image"))
        self.heading_link(tr("Copy"), lambda: QGuiApplication.clipboard().setImage(picture))
        self._insert(picture, picture.size().scaled(room, Qt.AspectRatioMode.KeepAspectRatio))

    @contextlib.contextmanager
    def _frame(self, shape: QTextFrameFormat) -> Iterator[None]:
        shape.setTopMargin(4)
        shape.setBottomMargin(14)
        self._cursor.insertFrame(shape)
        yield
        self._cursor.movePosition(QTextCursor.MoveOperation.End)

    def _page_of(self, text: str, name: str) -> str:
        page = self._pager(name, text, range(0, len(text), _PAGE))
        return text[page * _PAGE : (page + 1) * _PAGE]

    def _pager(self, name: str, text: str, starts: Sequence[int]) -> int:
        """Long text comes a page at a time, since laying out all of it would stall the window."""
        is_searched = len(starts) > 1 and f"{name}, page" not in self.state
        first = (
            _page_with(self._row_filter, text, starts) if self._row_filter and is_searched else 0
        )
        return self.pager(name, len(starts), first)

    def pager(self, name: str, pages: int, first: int = 0) -> int:
        """Write the links between pages, and return the current page's number."""
        key = f"{name}, page"
        page: int = max(min(self.state.get(key, first), pages - 1), 0)
        if pages > 1:
            self.line(tr("Part {n} of {total}", n=page + 1, total=pages), "muted", theme.font(0.88))
            for word, step in ((tr("Previous"), -1), (tr("Next"), 1)):
                self.write("    ")
                self.state_link(word, key, (page + step) % pages, theme.font(0.88))
        return page


def _page_with(row_filter: RowFilter, text: str, starts: Sequence[int]) -> int:
    overlap = max(map(len, row_filter.forms)) - 1
    for page, (start, end) in enumerate(pairwise([*starts, len(text)])):
        if row_filter.is_in(text[start : end + overlap]):
            return page
    return 0


def _style(color: str, font: QFont | None) -> QTextCharFormat:
    style = QTextCharFormat()
    style.setForeground(theme.colors().named(color))
    style.setFont(font or theme.font())
    return style


def write_value(
    writer: DetailWriter,
    heading: str,
    value: Any,
    *,
    as_text: bool = False,
    open_depth: int = _OPEN_DEPTH,
) -> None:
    """Write arguments or a result: JSON highlighted and folded, anything else as text."""
    writer.heading(heading, copies=lambda: display.as_text(value, indent=2))
    tree = None if as_text else _parsed(value) if isinstance(value, str) else value
    if isinstance(tree, dict | list):
        key = f"{heading}, as text"
        as_text = writer.state[key] if key in writer.state else writer.hides_match(value)
        writer.heading_link(
            tr("As JSON") if as_text else tr("As text"),
            lambda: writer.state.update({key: not as_text}),
        )
        if not as_text:
            with writer.box():
                _Tree(writer, open_depth).write(tree, (heading,))
            return
    writer.code(display.as_text(value, indent=2), heading)


def _parsed(text: str) -> Any:
    if len(text) < _LARGEST_JSON:
        with contextlib.suppress(ValueError, RecursionError):
            return json.loads(text)
    return None


class _Tree:
    """Writes JSON, folded where it is deep or late. A click on a bracket folds or unfolds."""

    def __init__(self, writer: DetailWriter, open_depth: int) -> None:
        self._writer, self._open_depth = writer, open_depth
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
        usual = len(path) <= self._open_depth and self._lines < _OPEN_LINES
        if not self._writer.state.get(path, usual):
            self._writer.state_link(f"{opening} … {len(value)} {closing}", path, True, self._font)
            return
        self._writer.state_link(opening, path, False, self._font)
        most = self._writer.state.get((path, "items"), _MOST_ITEMS)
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
            self._writer.state_link(more, (path, "items"), most + _MOST_ITEMS, self._font)
        self._break(len(path) - 1)
        self._write(closing, "accent")

    def _string(self, text: str, path: Path) -> None:
        unfolded = self._writer.state.get(path, False)
        most = _LONG_STRING if unfolded else _SHORT_STRING
        lines = map(_quoted, text[:most].split("\n"))  # With real line breaks.
        indent = "\n" + "  " * len(path)
        self._write('"' + indent.join(line[1:-1] for line in lines) + '"', "ok")
        if len(text) > most:
            more = tr("… {count} more", count=len(text) - most)
            key = f"{path[0]}, as text" if unfolded else path
            self._writer.state_link(f" {more}", key, True, self._font)

    def _break(self, depth: int) -> None:
        self._lines += 1
        self._write("\n" + "  " * depth, "muted")

    def _write(self, text: str, color: str) -> None:
        self._writer.write(text, color, self._font)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
