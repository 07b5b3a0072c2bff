"""Editing a call's arguments, as JSON that is checked against the tool's schema."""

import json
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget
from shiboken6 import isValid

from mihari.guard.edits import check_edit, read_edit
from mihari.render.display import as_text, one_line, visible
from mihari.session.question import CallQuestion
from mihari.ui import background
from mihari.ui.dialogs.framed import FramedDialog
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import STRETCH, row
from mihari.ui.widgets.text import TextEdit
from mihari.words import MihariError, tr

_LONGEST = 200_000


class ArgumentEditor(FramedDialog):
    applied = Signal(object)

    def __init__(self, parent: QWidget, question: CallQuestion, args: Any) -> None:
        text = _editable(args)
        names = ", ".join((question.schema or {}).get("properties", ()))
        hint = tr("As JSON. The tool takes: {names}", names=one_line(names, 400))
        super().__init__(
            parent, "edit", tr("Edit the arguments"), hint if names else tr("As JSON.")
        )
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for quit in self.actions():  # It would lose what is typed.
            self.removeAction(quit)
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
        background.spawn(self, self._check(self.box.text()))

    async def _check(self, text: str) -> None:
        try:
            args, problem = await background.call(_checked, text, self._schema), ""
        except MihariError as error:
            args, problem = None, str(error)
        if not (isValid(self) and self.isVisible() and self.box.text() == text):
            return
        if problem:
            self.show_problem(problem)
        else:
            self.applied.emit(args)
            self.accept()


def _checked(text: str, schema: dict[str, Any] | None) -> Any:
    args = read_edit(text)
    check_edit(args, schema)
    return args


def _editable(args: Any) -> str:
    """The arguments as JSON, with hidden characters escaped so that they are seen and kept."""
    # First without the indent, which is far slower to write.
    if len(as_text(args)) > _LONGEST or len(text := as_text(args, indent=2)) > _LONGEST:
        raise MihariError(
            "These arguments are too long to edit (over 200,000 characters). "
            "Deny the call, and tell the model what to change."
        )
    return text.translate({ord(c): json.dumps(c)[1:-1] for c in set(text) if visible(c) != c})
