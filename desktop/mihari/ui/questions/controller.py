"""Runs one question's dialog: loads what it shows, and carries out what the person chooses."""

import asyncio
import contextlib
import dataclasses
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any

from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mihari import client
from mihari.agents import remembered, source
from mihari.render.question import Presentation, present, recent_calls
from mihari.session import journal, origin
from mihari.session.question import Question, Reply
from mihari.session.state import Session
from mihari.session.store import Store
from mihari.ui import background
from mihari.ui.questions.dialog import Outcome, QuestionDialog
from mihari.ui.questions.pending import PendingQuestion, PendingQuestions
from mihari.ui.rules.confirm import confirm_foreign
from mihari.ui.rules.tools_dialog import ToolsDialog
from mihari.ui.widgets.messages import finished
from mihari.ui.widgets.text import is_typing
from mihari.ui.widgets.text_view import first_page, highlight_command
from mihari.words import MihariError

_SECONDS_TO_RECONSIDER = 4


class DialogController:
    """Handles `group`: one question, or approvals of one session that are decided together."""

    def __init__(
        self, window: QWidget, store: Store, pending: PendingQuestions, group: list[PendingQuestion]
    ) -> None:
        self._window, self._store, self._pending, self._group = window, store, pending, group
        self.session_id = group[0].session.id
        self._folder = store.root / self.session_id
        self.dialog: QuestionDialog | None = None
        self._dismissed = False
        self._reconsidering: Future[None] | None = None
        self._acting: asyncio.Task[bool] | None = None
        self._edit_lock = asyncio.Lock()

    async def run(
        self, followed: Session | None, stop_all: Callable[[], object], *, is_requested: bool
    ) -> Outcome:
        """Open the dialog and wait for its outcome. `followed` saves reading the journal again."""
        self._session = followed or await background.call(journal.load, self._folder, rows=False)
        self._recent = list(self._session.recent_calls)
        shown, tools_to_offer = await background.call(self._load)
        if self._dismissed:  # The window may have gone.
            return "dismissed"
        dialog = QuestionDialog(self._window, self._group, shown, tools_to_offer)
        await asyncio.sleep(0.002)  # Let the window paint between two slow steps.
        began_typing = not is_requested and is_typing(self._window)
        if self._dismissed or began_typing or not self._still_waiting():
            dialog.deleteLater()
            return "dismissed"
        self.dialog = dialog
        dialog.save_edit_wanted.connect(lambda args: self._act(dialog, self._save_edit(args)))
        dialog.replied.connect(lambda reply: self._act(dialog, self._answer(dialog, reply)))
        dialog.stop_wanted.connect(
            lambda: self._act(dialog, background.call(client.stop, self._folder))
        )
        dialog.stop_all_wanted.connect(stop_all)
        if not is_requested:
            dialog.give_way_to_typing()
        # Someone who is typing in another program keeps their keyboard.
        away = not self._window.isActiveWindow()
        dialog.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating, away)
        self.refresh()
        await finished(dialog)
        self.dialog = None
        if self._acting:
            await self._acting
        outcome = dialog.outcome
        dialog.deleteLater()
        if tools_to_offer and outcome != "dismissed":
            await self._finish_tools_offer(taken=outcome == "tools")
        if self._reconsidering:  # So that questions which a new rule covers don't flash by.
            work = background.spawn(self._window, background.result(self._reconsidering))
            await asyncio.wait([work], timeout=_SECONDS_TO_RECONSIDER)
        return outcome

    def dismiss(self) -> None:
        self._dismissed = True
        if self.dialog:
            self.dialog.leave("dismissed")

    def refresh(self) -> None:
        """Update the dialog's counts, or close it if its questions no longer wait."""
        if self.dialog is None:
            return
        if waiting := self._still_waiting():
            together = [each.key for each in self._pending.approvals_of(self.session_id)]
            calls = len(together) if self._group[0].key in together else 0
            others = self._pending.count() - len(waiting)
            has_other_active = self._pending.has_other_active(self.session_id)
            self.dialog.show_others(others, calls, has_other_active=has_other_active)
        else:
            self.dialog.leave("done")

    async def _save_edit(self, args: dict[str, Any]) -> bool:
        try:
            async with self._edit_lock:
                await background.call(client.edit, self._folder, self._group[0].question.id, args)
        except MihariError:
            if self._still_waiting():  # Else it was answered elsewhere, and nothing is lost.
                raise
        return False

    def _still_waiting(self) -> list[PendingQuestion]:
        return self._pending.still_waiting(self._group)

    def _load(self) -> tuple[list[Presentation], int]:
        """What to show of each question, and how many tools to offer a decision on."""
        session = self._session
        self._is_foreign = origin.is_foreign(session)
        digest = source.digest(session.agent)
        shown = [present(_without_edit(each.question), digest) for each in self._group]
        shown[0] = dataclasses.replace(
            shown[0], recent_calls=recent_calls(self._recent, session.agent.folder)
        )
        for part in (part for each in shown for part in each.parts if part.kind == "command"):
            highlight_command(first_page(part.text))
        tools = sum(tool.trait != "internal" for tool in list(session.tools.values()))
        if self._group[0].question.kind == "approval" and tools > 1 and not self._is_foreign:
            with contextlib.suppress(MihariError):  # The question itself says what is wrong.
                return shown, 0 if remembered.load(session.agent.spec).sheet_offered else tools
        return shown, 0

    def _act(self, dialog: QuestionDialog, work: Coroutine[Any, Any, bool | None]) -> None:
        """Do `work`, then close the dialog. If it fails or returns False, the dialog stays."""

        async def attempt() -> None:
            try:
                if await work is not False:
                    dialog.leave("done")
            except MihariError as error:
                if not dialog.isVisible():
                    raise
                dialog.show_problem(str(error))
            finally:
                # The editor may be applied while its opening is still being recorded.
                if self._acting is asyncio.current_task():
                    dialog.set_busy(False)

        dialog.set_busy(True)
        self._acting = background.spawn(self._window, attempt())

    async def _answer(self, dialog: QuestionDialog, reply: Reply) -> bool:
        waiting = self._still_waiting()
        would_start = any(not each.session.live for each in self._pending.of(self.session_id))
        needs_accepting = self._is_foreign and would_start
        if needs_accepting and not await confirm_foreign(dialog, self._session):
            return False
        for each in waiting:
            attended = None if each.session.batch else True
            reconsidering = await background.call(
                client.answer,
                self._folder,
                each.question.id,
                reply,
                attended=attended,
                accept_foreign=needs_accepting,
            )
            self._reconsidering = reconsidering if reply.always else None
        return True

    async def _finish_tools_offer(self, *, taken: bool) -> None:
        if taken:
            tools = ToolsDialog(self._window, self._store, self._session)
            if not await finished(tools):
                return  # After Cancel, the offer stands.
            self._reconsidering = tools.reconsidering
        await background.call(remembered.change, self._session.agent.spec, sheet_offered=True)


def _without_edit(question: Question) -> Question:
    return question if question.edit is None else replace(question, edit=None)
