"""The dialog for a question, or for several calls at once. It shows, and emits intentions."""

import dataclasses
import sys
from typing import Literal

import msgspec
from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QWidget

from mihari.render.display import one_line
from mihari.render.question import Presentation, asks_itself_note, present
from mihari.session.question import Approval, Input, Reply
from mihari.ui.dialogs import cards
from mihari.ui.dialogs.cards import CardList
from mihari.ui.dialogs.framed import FramedDialog
from mihari.ui.dialogs.input_guard import InputGuard
from mihari.ui.questions import panels
from mihari.ui.questions.pending import PendingQuestion
from mihari.ui.widgets import theme
from mihari.ui.widgets.controls import IconLabel, action, button
from mihari.ui.widgets.layout import STRETCH, column, row
from mihari.ui.widgets.text import Label, is_writing
from mihari.ui.widgets.text_view import TextBlock
from mihari.words import sentences, tr

Outcome = Literal["later", "done", "dismissed", "queue", "together", "tools"]
"""`tools`: ask again after `ToolsDialog`. `dismissed`: Mihari closed it; it is not postponed."""

ICONS = {"approval": "shield", "interrupt": "question", "input": "speech", "limit": "halted"}


class CloseThroughDialog(FramedDialog):
    """A modal dialog that leaves the close button of the window behind it working."""

    def open(self) -> None:
        super().open()
        self._let_close_through()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.WindowUnblocked:  # An inner dialog has closed.
            QTimer.singleShot(0, self, self._let_close_through)
        return super().event(event)

    def _let_close_through(self) -> None:
        """Clear Qt's mark that the window behind is blocked, while this dialog stays modal.

        Windows and macOS show its close button as disabled. On Linux it looks usable, but Qt drops
        its event for a blocked window. The mark is worked out again whenever a transient parent is
        set; keys, clicks and shortcuts are blocked by checks of their own.
        """
        own = self.windowHandle()
        if sys.platform == "linux" and self.isVisible() and (behind := own.transientParent()):
            own.setTransientParent(None)  # type: ignore[arg-type]
            behind.setTransientParent(behind.transientParent())
            own.setTransientParent(behind)


class QuestionDialog(CloseThroughDialog):
    replied = Signal(Reply)
    save_edit_wanted = Signal(object)
    stop_wanted = Signal()
    stop_all_wanted = Signal()

    def __init__(
        self,
        parent: QWidget,
        group: list[PendingQuestion],
        shown: list[Presentation],
        tools: int = 0,
    ) -> None:
        """`shown` leaves out any edit. With `tools`, it offers to decide on that many at once."""
        self.question = question = group[0].question
        self._group, self._shown = group, shown
        several = tr("Allow these {count} calls?", count=len(group))
        heading = several if len(group) > 1 else shown[0].heading
        super().__init__(parent, ICONS[question.kind], heading, group[0].about)
        self.titles.insertWidget(
            0, TextBlock(group[0].name, theme.font(1.1, bold=True), color="accent")
        )
        self.outcome: Outcome = "later"
        self._others = button("", lambda: self.leave("queue"), kind="flat", icon="list")
        self._together = button("", lambda: self.leave("together"), kind="flat", icon="check")
        self.head.addLayout(
            column(row(STRETCH, self._others), row(STRETCH, self._together), STRETCH, spacing=0)
        )
        self._offer = self._tools_offer(tools) if tools else None
        self._panel = (
            panels.together_panel(len(group)) if len(group) > 1 else panels.panel_for(question)
        )
        self._panel.edited.connect(self._show_edited)
        self._panel.save_edit_wanted.connect(self.save_edit_wanted)
        self._panel.replied.connect(self.replied)
        self._panel.grew.connect(self.fit_soon)
        self._panel.failed.connect(self.show_problem)
        stop = button(tr("Stop"), self.stop_wanted.emit, kind="danger", icon="stop")
        stop.setToolTip(tr("End this session now. Nothing more runs."))
        self.body.addAction(action(self, tr("Stop"), self.stop_wanted.emit, "Ctrl+."))
        self._stop_all = button(tr("Stop All"), self.stop_all_wanted.emit, kind="danger")
        later = button(tr("Later"), self.reject)
        later.setToolTip(tr("Answer it later. The agent waits."))
        self._controls = QWidget()
        actions = row(later, stop, self._stop_all, STRETCH, self._panel.buttons)
        self._controls.setLayout(column(self._panel, 4, actions, self._panel.key_hint(), spacing=6))
        self.foot.addWidget(self._controls)
        self.head.setStretch(1, 1)
        self._fill()
        stops: list[QWidget] = [stop, self._stop_all]
        is_password = isinstance(question, Input) and question.is_secret
        if is_password and not is_writing(parent) and (field := self._panel.first_field):
            # It is typed straight after a name, and approves nothing.
            self._guard = InputGuard(self, stops, field)
        else:
            self._guard = InputGuard(self, [self._panel, self._panel.buttons, *stops], self.body)
        self._panel.add_chords(self)
        if not is_writing(parent):  # Or the rest of their sentence would become the answer.
            self._guard.unlocked.connect(self._panel.take_focus)
        self._others_shown: tuple[int, int, bool] | None = None
        self.show_others(0, 0)
        if question.edit is not None:
            self._panel.edit_given.emit(question.edit)

    def give_way_to_typing(self) -> None:
        """If the person goes on with their draft, it gets the key, and the dialog comes again."""
        window = self.parentWidget()
        if not (window and is_writing(window) and (box := window.focusWidget())):
            return

        def pass_on(key: QKeyEvent) -> None:
            if key.text().isprintable() and key.text():
                self.leave("dismissed")
                box.keyPressEvent(key)

        self._guard.stray_key.connect(pass_on)

    def open(self) -> None:
        self.fit()
        super().open()

    def leave(self, outcome: Outcome) -> None:
        if self.isVisible():
            self.outcome = outcome
            self.reject()

    def set_busy(self, busy: bool) -> None:
        """Disable the controls while an answer is on its way, so that no second is given."""
        if busy:
            self.show_problem("")
            self.body.setFocus()
        self._controls.setEnabled(not busy)

    def show_others(self, others: int, calls: int, *, has_other_active: bool = False) -> None:
        """Show how many other questions wait, and how many `calls` this session asks about."""
        if self._others_shown == (others, calls, has_other_active):
            return
        self._others_shown = others, calls, has_other_active
        self._stop_all.setVisible(has_other_active)
        self._others.setText(tr("{count} more waiting", count=others))
        self._others.setVisible(others > 0)
        self._together.setText(tr("See {count} calls together", count=calls))
        alone = len(self._group) == 1 and self.question.kind == "approval"
        self._together.setVisible(alone and 1 < calls <= panels.MOST_TOGETHER)
        if self.isVisible():
            self.fit_soon()

    def _tools_offer(self, tools: int) -> QWidget:
        text = tr("This agent has {count} tools. You can decide on them all at once.", count=tools)
        choose = button(tr("Choose…"), lambda: self.leave("tools"))
        line = row(IconLabel(16, "sliders", "accent"), Label(text, wrap=True), choose)
        line.setStretch(1, 1)
        return cards.framed(line, kind="note", tone="accent", padding=6)

    def _fill(self) -> None:
        if len(self._shown) == 1:
            said_first = self.question.kind == "input"
            body = cards.question_cards(self._shown[0], context_first=said_first)
        else:
            calls = CardList(self._numbered_call, 12)
            calls.show_cards(range(len(self._group)))
            calls.grew.connect(self.fit_soon)
            body = [calls]
        recent = self._shown[0].recent_calls
        if (
            isinstance(self.question, Approval)
            and self.question.asks_itself
            and len(self._group) == 1
        ):
            body.append(self._offer_to_start_unasked(self.question))
        body += filter(None, [self._offer])
        self.body.fill([*body, cards.RecentCalls(recent)] if recent else body)

    def _offer_to_start_unasked(self, question: Approval) -> QWidget:
        def allow() -> None:
            if self._panel.isEnabled():  # Not before the dialog is armed.
                self.replied.emit(Reply("allow", rule=question.tool, always=True))

        caveat = tr("Let it start unasked only if it asks every time.")
        text = Label(sentences(asks_itself_note(), caveat), wrap=True)
        line = row(IconLabel(16, "info", "accent"), text, button(tr("Always let it start"), allow))
        line.setStretch(1, 1)
        return cards.framed(line, kind="note", tone="accent", padding=6)

    def _numbered_call(self, place: int) -> QWidget:
        shown, agent = self._shown[place], self._group[place].question.agent
        title = " · ".join(filter(None, [shown.heading, one_line(agent)]))
        heading = TextBlock(f"{place + 1}. {title}", theme.font(1.1, bold=True))
        inside = [*map(cards.note, shown.warnings), *cards.part_cards(shown.parts)]
        card = QWidget()
        card.setLayout(column(heading, *inside, spacing=12))
        return card

    def _show_edited(self, args: object) -> None:
        """Show the arguments that will run: the edited ones, or with None the original."""
        shown, notes = self._shown[0], []
        if args is not None:
            edited = present(msgspec.structs.replace(self.question, edit=args), "")
            shown = dataclasses.replace(shown, parts=edited.parts)
            notes = [cards.note(edited.edit_note, "accent", "edit")]
        self.body.fill([*notes, *cards.question_cards(shown)])
        self.fit_soon()
        self._guard.lock()
