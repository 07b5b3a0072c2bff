"""Jobs and budgets as fields, and the dialog that resumes a batch with them."""

from collections.abc import Callable
from typing import Any

import msgspec
from PySide6.QtWidgets import QWidget

from mihari.batch import control, wording
from mihari.batch.orders import parse_jobs
from mihari.batch.records import Terms
from mihari.batch.report import Report
from mihari.guard import limits
from mihari.ui import background
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.dialogs.limits import as_decimal
from mihari.ui.rules.confirm import confirm_definition
from mihari.ui.widgets.layout import column, row
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import MihariError, tr

_PARSERS: dict[str, Callable[[str], Any]] = {
    "jobs": parse_jobs,
    "budget": limits.parse_money,
    "budget_tokens": limits.parse_count,
}


class TermsFields(QWidget):
    def __init__(self, terms: Terms) -> None:
        super().__init__()
        self._terms = terms
        self.edits = {
            "jobs": LineEdit(str(terms.jobs)),
            "budget": LineEdit(as_decimal(terms.budget)),
            "budget_tokens": LineEdit(f"{terms.budget_tokens:,}"),
        }
        names = (tr("Tasks at a time"), tr("Whole budget in US dollars"), tr("and in tokens"))
        fields = row(spacing=12)
        for name, edit in zip(names, self.edits.values(), strict=True):
            edit.setAccessibleName(name)
            fields.addLayout(column(Label(name, tone="muted"), edit, spacing=4))
        self.setLayout(fields)

    def typed(self) -> Terms:
        """The terms as typed. Raises an error that names the wrong field."""
        values = {}
        for term, edit in self.edits.items():
            try:
                values[term] = _PARSERS[term](edit.text())
            except MihariError as error:
                edit.setFocus()
                name = edit.accessibleName()
                raise MihariError("{name}: {cause}", name=name, cause=error.words) from None
        is_own = self._terms.has_own_budget or values["budget"] != self._terms.budget
        return msgspec.structs.replace(self._terms, **values, has_own_budget=is_own)


class ResumeDialog(FormDialog):
    def __init__(self, parent: QWidget, report: Report) -> None:
        super().__init__(parent, tr("Resume the batch"), tr("Resume"))
        self._report = report
        self.fields = TermsFields(report.state.terms)
        about = tr(
            "Tasks not yet begun: {count}. No other runs again. Spent so far: {spending}.",
            count=report.counts["pending"],
            spending=wording.spending_line(report),
        )
        self.lay_out(Label(about, wrap=True), self.fields, width=30)

    async def perform(self) -> bool:
        terms = msgspec.structs.asdict(self.fields.typed())
        if not await confirm_definition(self, self._report.state.plan.session.agent):
            return False
        order = await background.call(control.resume_order, self._report.folder, **terms)
        await background.call(control.start, order)
        return True
