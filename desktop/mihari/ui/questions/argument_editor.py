"""Editing a call's arguments, as JSON that is checked against the tool's schema."""

import json
from typing import Any

import msgspec
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from mihari.guard.edits import check_edit
from mihari.session.display import as_text, one_line, visible
from mihari.session.question import Question
from mihari.ui import theme
from mihari.ui.parts import STRETCH, button, row
from mihari.ui.plain import TextEdit
from mihari.ui.questions.frame import FramedDialog
from mihari.words import MihariError, tr

_LONGEST = 200_000


class ArgumentEditor(FramedDialog):
    applied = Signal(object)

    def __init__(self, parent: QWidget, question: Question, args: Any) -> None:
        text = _editable(args)
        names = ", ".join((question.schema or {}).get("properties", ()))
        hint = tr("As JSON. The tool takes: {names}", names=one_line(names, 400))
        super().__init__(
            parent, "edit", tr("Edit the arguments"), hint if names else tr("As JSON.")
        )
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._schema = question.schema
        self.box = TextEdit(text)
        self.box.setFont(theme.mono_font())
        self.box.setAccessibleName(tr("Arguments"))
        self.box.setMinimumHeight(260)
        self.box.submitted.connect(self._apply)
        self.body.fill([self.box])
        restore = button(
            tr("Restore the original"),
            lambda: self.box.setPlainText(_editable(question.args)),
            kind="flat",
        )
        use = button(tr("Use these"), self._apply, kind="primary")
        self.foot.addLayout(row(restore, STRETCH, button(tr("Cancel"), self.reject), use))
        self.fit()
        self.box.setFocus()

    def _apply(self) -> None:
        try:
            args = msgspec.json.decode(self.box.text())
            check_edit(args, self._schema)
        except (ValueError, RecursionError) as error:
            self.show_problem(tr("This is not JSON: {cause}", cause=str(error)))
        except MihariError as error:
            self.show_problem(str(error))
        else:
            self.applied.emit(args)
            self.accept()


def _editable(args: Any) -> str:
    """Hidden characters become JSON's escapes, so that they are seen and come back unchanged."""
    text = as_text(args, indent=2)
    if len(text) > _LONGEST:
        raise MihariError(
            "These arguments are too long to edit (over 200,000 characters). "
            "Deny the call, and tell the model what to change."
        )
    return text.translate({ord(c): json.dumps(c)[1:-1] for c in set(text) if visible(c) != c})
