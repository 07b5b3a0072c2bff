"""Reads a Japanese screen for English that was left in, and for text that does not fit."""

import json
import re

from PySide6.QtCore import QEvent, QRect, Qt
from PySide6.QtGui import QAction, QTextDocumentFragment
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QLabel, QLineEdit, QWidget

from mihari import places
from mihari.ui.dialogs.framed import FramedDialog

_WORD = re.compile(r"[A-Za-z]{3,}")
_ID = r"batch-[0-9a-f]{6}|\b[0-9a-f]{10}\b"
_NAME_OR_PATH = re.compile(rf"{_ID}|[!-~]*([/\\]|_|\.py|\.tmp|\d)[!-~]*|(Ctrl|Alt)\+\S+")
_TEXTS = ("text", "title", "placeholderText", "toolTip", "accessibleName", "windowTitle")


def english_in(screen, content):
    """Texts with a word that is neither in `content` nor kept as it is by the catalog."""
    catalog = json.loads(places.resource("translations", "ja.json").read_bytes())
    kept = re.sub(r"\{\w+\}", "", " ".join(catalog.values()))
    known = set(_WORD.findall(f"{kept} {content}"))
    texts = {QTextDocumentFragment.fromHtml(text).toPlainText() for text in _texts(screen)}
    return [text for text in texts if set(_WORD.findall(_NAME_OR_PATH.sub("", text))) - known]


def _texts(screen):
    for each in [screen, *screen.findChildren(QWidget), *screen.findChildren(QAction)]:
        yield from filter(None, map(each.property, _TEXTS))
        if isinstance(each, QComboBox):
            yield from map(each.itemText, range(each.count()))


def clipped_in(screen):
    shown = [each for each in screen.findChildren(QWidget) if each.isVisible()]
    return [
        each.property("text") or each.property("placeholderText") or each.property("currentText")
        for each in shown
        if _is_clipped(each)
    ]


def _is_clipped(widget):
    metrics, room = widget.fontMetrics(), widget.contentsRect()
    if isinstance(widget, QAbstractButton) and widget.text():
        return widget.width() < widget.minimumSizeHint().width()
    if isinstance(widget, QLineEdit) and not widget.text():
        return metrics.horizontalAdvance(widget.placeholderText()) > room.width()
    if isinstance(widget, QLabel) and widget.text():
        wrap = Qt.TextFlag.TextWordWrap if widget.wordWrap() else 0
        needed = metrics.boundingRect(QRect(0, 0, room.width(), 9999), wrap, widget.text())
        return needed.width() > room.width() + 2 or needed.height() > room.height() + 2
    return False


def finish_layout(screen):
    """Do now what Qt would do over the next turns of the event loop."""
    before = None
    while (now := [each.geometry() for each in screen.findChildren(QWidget)]) != before:
        before = now
        if isinstance(screen, FramedDialog):
            screen.fit()
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
