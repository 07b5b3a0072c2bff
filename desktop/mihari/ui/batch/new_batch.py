"""The dialog that starts a batch. It names the tools that would ask before anything runs."""

import asyncio
from pathlib import Path

import msgspec
from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QFrame, QListWidget, QListWidgetItem, QWidget
from shiboken6 import isValid

from mihari.batch import control, orders, preflight, trial, wording
from mihari.batch import store as batch_store
from mihari.batch.orders import Order
from mihari.batch.preflight import Survey
from mihari.batch.records import Terms
from mihari.batch.task_file import TaskFile
from mihari.guard.rules import suggest_rule
from mihari.render import display
from mihari.ui import background
from mihari.ui.agents.picker import AgentPicker
from mihari.ui.agents.run_options import RunOptions
from mihari.ui.batch.terms import TermsFields
from mihari.ui.batch.watcher import BatchWatcher
from mihari.ui.dialogs.fields import FormRows, PathField, SuggestionBox
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.rules.confirm import confirm_definition
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import button
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.ui.widgets.text import ElidedLabel, Label, LineEdit, tooltip
from mihari.words import MihariError, tr

_TRIAL_SIZE = 3
_PREVIEWED = 3
_DEBOUNCE_MS = 250
_MOST_SHOWN = 6


class NewBatchDialog(FormDialog):
    started = Signal(str)
    """A batch or a trial, by its id."""
    confirms_discard = True

    def __init__(self, parent: QWidget, watcher: BatchWatcher) -> None:
        super().__init__(parent, tr("New batch"), tr("Start"))
        self._watcher = watcher
        self.picker = picker = AgentPicker(watcher.sessions.own_summaries())
        self._trial_id, self._trying = "", False
        self.tasks, self.terms, self.tools = TaskFields(), TermsFields(Terms()), ToolsBox()
        self.more = RunOptions(tr("Rules and limits of each task"), picker)
        self.more.unfolded.connect(self._reveal_options)
        self.trial_button = button(
            tr("Try {count}", count=_TRIAL_SIZE), self._start_trial, icon="play"
        )
        self.findings = Label(wrap=True, selectable=True)
        self.findings.hide()
        self.keep = QCheckBox(
            tr("Keep the tasks that the trial finished, and don't run them again")
        )
        self.keep.setChecked(True)
        self.keep.hide()
        warning = Label(trial.warning(), tone="muted", wrap=True)
        trying = row(self.trial_button, warning)
        trying.setStretch(1, 1)
        self.lay_out(
            *(picker, self.tasks, self.terms, row(self.more.fold, STRETCH), self.more),
            *(trying, self.tools, self.findings, self.keep),
            width=36,
        )
        # Scrolls new findings into view on a small screen, once the layout has made room.
        self._reveal = QTimer(self, singleShot=True, interval=50)
        scroll = self.body.verticalScrollBar()
        self._reveal.timeout.connect(lambda: scroll.setValue(scroll.maximum()))
        picker.changed.connect(self._on_agent_changed)
        for edit in (self.tasks.file.edit, self.tasks.template):
            edit.textChanged.connect(self._forget_trial)
        watcher.changed.connect(self._follow_trial)
        self._on_agent_changed()
        self.tasks.file.setFocus()

    async def perform(self) -> bool:
        trying, self._trying = self._trying, False
        order = await self._order(_TRIAL_SIZE if trying else 0)
        if self._trial_id and not trying and self.keep.isChecked():
            tried = batch_store.root_of(self._watcher.sessions.store) / self._trial_id
            order = await background.call(trial.keeping, order, tried)
        if not await self._passes_preflight(order):
            return False
        folder = await background.call(control.start, order)
        self.started.emit(folder.name)
        if trying:
            self._trial_id = folder.name
            self._follow_trial([folder.name])
        return not trying

    async def _order(self, tried: int) -> Order:
        store, spec = self._watcher.sessions.store, self.picker.spec()
        tasks, more = self.tasks.chosen(), self.more.typed()
        more["choices"]["allow"] = [*more["choices"].get("allow", []), *self.tools.allowed()]
        terms = msgspec.structs.replace(self.terms.typed(), anyway=self.tools.anyway.isChecked())
        return await background.call(
            orders.new_batch, store, spec, tasks, terms, trial=tried, **more
        )

    async def _passes_preflight(self, order: Order) -> bool:
        """Whether the batch may start. The first attempt only shows the tools that would ask."""
        assert order.new
        header, is_trial = order.new.session, bool(order.new.trial_of)
        if not await confirm_definition(self, header.agent):
            return False
        tools = await background.call(control.load_tools, header, order.prompts[0])
        found = None if tools is None else preflight.of_tools(tools, header.agent, header.options)
        if not self.tools.has_shown(found):
            self.tools.show_survey(found)
            self._reveal.start()
            return is_trial or self.tools.isHidden()
        if found and found.is_hopeless and not (is_trial or order.began.terms.anyway):
            self.tools.anyway.show()
            self._reveal.start()
            raise MihariError("Every tool would ask, so the tasks would only wait. Allow some.")
        return True

    def _reveal_options(self, unfolded: bool) -> None:
        if unfolded:
            QTimer.singleShot(50, self, lambda: self.body.ensureWidgetVisible(self.more, 0, 0))

    def _start_trial(self) -> None:
        if self.ok.isEnabled():
            self._trying = True
            self.submit()

    def _follow_trial(self, batch_ids: list[str]) -> None:
        if self._trial_id in batch_ids and (report := self._watcher.reports.get(self._trial_id)):
            lines = [tr("Trial: {counts}", counts=wording.counts_line(report))]
            lines += filter(None, [wording.notice(report), *trial.findings(report)])
            self.findings.setText(display.visible("\n".join(lines)))
            self.findings.show()
            self.keep.setVisible(bool(report.counts["done"]))
            if report.status != "running":
                self.tools.offer_rules(trial.rules_needed(report))
            self._reveal.start()

    def _forget_trial(self) -> None:
        """Hide the trial's findings, which don't hold for another agent or other tasks."""
        self._trial_id = ""
        self.findings.hide()
        self.keep.hide()

    def _on_agent_changed(self) -> None:
        self.tools.forget()
        self._forget_trial()
        if self.picker.entry == orders.DEMO and not self.tasks.file.path():
            self.tasks.fill(orders.demo_tasks())


class TaskFields(QWidget):
    """The fields that choose a file of tasks, with a preview of its prompts or its error."""

    def __init__(self) -> None:
        super().__init__()
        self.file = PathField(tr("A prompt on each line, or CSV or JSON Lines"), "*")
        self.template = LineEdit(placeholder=tr("The prompt column, or as in: Look up {order}"))
        self.encoding = SuggestionBox()
        self.encoding.offer(["utf-8", "cp932", "cp1252", "utf-16"])
        rows = FormRows()
        rows.add(tr("File of tasks"), self.file)
        rows.add(tr("Template"), self.template)
        rows.add(tr("Encoding"), self.encoding)
        self.summary = Label(tone="muted", wrap=True, selectable=True)
        self.prompts = [ElidedLabel() for _ in range(_PREVIEWED)]
        card = QFrame()
        card.setProperty("kind", "card")
        card.setFixedHeight(self.fontMetrics().height() * (_PREVIEWED + 1) + 28)
        card.setLayout(
            column(self.summary, *self.prompts, STRETCH, spacing=2, margins=(12, 8, 12, 6))
        )
        self.setLayout(column(rows, card))
        self._reading: asyncio.Task[bool] | None = None
        self._debounce = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce.timeout.connect(self._read_again)
        for edit in (self.file.edit, self.template, self.encoding.edit):
            edit.textChanged.connect(lambda: self._debounce.start())
        self._show(tr("The first tasks appear here."), [])

    def chosen(self) -> TaskFile:
        if not (path := self.file.path()):
            raise MihariError("Name the file of tasks.")
        return TaskFile(Path(path), self.template.text().strip(), self.encoding.text() or "utf-8")

    def fill(self, tasks: TaskFile) -> None:
        self.file.edit.setText(str(tasks.path))
        self.template.setText(tasks.template)

    def _read_again(self) -> None:
        if self._reading and not self._reading.done():
            self._debounce.start()
        else:
            self._reading = background.spawn(self, self._preview())

    async def _preview(self) -> None:
        try:
            prompts = await background.call(self.chosen().read)
            summary = tr("Tasks: {count}", count=len(prompts))
        except MihariError as error:
            prompts, summary = [], str(error.words.values.get("cause", error))
        if isValid(self):
            self._show(summary, prompts)
            theme.restyle(self.summary, tone="muted" if prompts else "danger")

    def _show(self, summary: str, prompts: list[str]) -> None:
        self.summary.setText(display.one_line(summary, 400))
        for place, label in enumerate(self.prompts):
            label.set_text(prompts[place] if place < len(prompts) else "")
            label.setVisible(place < len(prompts))


class ToolsBox(QFrame):
    """Offers to allow the tools that would ask, and the rules that a trial needed."""

    def __init__(self) -> None:
        super().__init__()
        self.setProperty("kind", "note")
        self.setProperty("tone", "warning")
        self._asking: list[str] = []
        self._items: dict[str, QListWidgetItem] = {}
        """By the rule that ticking it adds."""
        self.about = Label(wrap=True)
        self.tools = QListWidget()
        self.tools.setProperty("kind", "bare")
        self.tools.setAccessibleName(tr("Tools to allow"))
        self.tools.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.tools.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.anyway = QCheckBox(tr("Start anyway, and answer each task later"))
        self.setLayout(column(self.about, self.tools, self.anyway, margins=(12, 10, 12, 10)))
        self.forget()

    def forget(self) -> None:
        self.show_survey(Survey([], []))

    def has_shown(self, found: Survey | None) -> bool:
        return set(found.asking) <= set(self._asking) if found else self._is_of_script

    def show_survey(self, found: Survey | None) -> None:
        """List the tools that would ask. None stands for a script, whose tools are unknown."""
        self._asking, self._is_of_script = found.asking if found else [], found is None
        self._items.clear()
        self.tools.clear()
        self.tools.hide()
        self.about.setText(wording.tools_line(found))
        self.anyway.setChecked(False)
        self.anyway.setVisible(found is not None and found.is_hopeless)
        self.setVisible(found is None)
        if found:
            for name in found.asking:
                self._offer(suggest_rule(name, {}), wording.asking_tool(found, name))

    def offer_rules(self, rules: list[str]) -> None:
        for rule in rules:
            self._offer(rule, rule)

    def allowed(self) -> list[str]:
        ticked = Qt.CheckState.Checked
        return [rule for rule, item in self._items.items() if item.checkState() == ticked]

    def _offer(self, rule: str, text: str) -> None:
        if rule in self._items:
            return
        item = self._items[rule] = QListWidgetItem(display.one_line(text), self.tools)
        item.setCheckState(Qt.CheckState.Unchecked)
        item.setToolTip(tooltip(text))
        rows = min(len(self._items), _MOST_SHOWN)
        self.tools.setFixedHeight(rows * self.tools.sizeHintForRow(0) + 2)
        self.about.setText(
            tr(
                "A task that calls one of these tools waits for you. Tick those that may run "
                "unasked."
            )
        )
        self.tools.show()
        self.show()
