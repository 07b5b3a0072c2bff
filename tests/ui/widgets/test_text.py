import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent, QTextDocument
from PySide6.QtWidgets import QApplication

from mihari.ui.widgets.text import LineEdit, TextEdit, tooltip


@pytest.mark.parametrize("make", [LineEdit, lambda: TextEdit(enter_submits=True)])
def test_enter_during_conversion_never_submits(qtbot, make):
    box, sent = make(), []
    qtbot.addWidget(box)
    box.submitted.connect(lambda: sent.append(box.text()))
    QApplication.sendEvent(box, QInputMethodEvent("みはり", []))
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert sent == []

    commit = QInputMethodEvent()
    commit.setCommitString("見張り")
    QApplication.sendEvent(box, commit)
    qtbot.keyClick(box, Qt.Key.Key_Return)
    assert sent == ["見張り"]


def test_a_tooltip_shows_markup_as_text():
    shown = QTextDocument()
    shown.setHtml(tooltip("<b>bold</b> &amp; <img src=x>"))
    assert shown.toPlainText() == "<b>bold</b> &amp; <img src=x>"
