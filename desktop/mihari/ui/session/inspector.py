"""The pane's view of a model call: its figures, what fills its context, its request and reply."""

import functools

from PySide6.QtCore import QTimer
from PySide6.QtGui import QGuiApplication, QResizeEvent
from shiboken6 import isValid

from mihari.render import display, model_call
from mihari.render.model_call import Sent
from mihari.session.model_log import ModelCall, ModelLog
from mihari.session.state import Call
from mihari.ui import background
from mihari.ui.session.detail_writer import DetailWriter, write_value
from mihari.ui.session.document_view import DocumentView
from mihari.ui.session.message_list import write_block, write_messages
from mihari.ui.widgets import theme
from mihari.words import tr

_SHARE_COLORS = ("#6486f0", "#a57be8", "#2fb0c0", "#dd7fc0")
_MOST_PARTS_OF_REPLY = 12


class Inspector(DocumentView):
    def __init__(self) -> None:
        super().__init__(tr("Model call"))
        self.call: ModelCall | None = None
        self._log = ModelLog()
        self._sent: Sent | None = None
        self._asked_for: object = ()
        self._resized = QTimer(self, singleShot=True, interval=100)
        self._resized.timeout.connect(self.rewrite)  # The bar has the pane's width.
        self._is_loading = False
        self._selected: object = ()
        self._wanted: ModelCall | None = None

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._resized.start()

    def follow(self, log: ModelLog, selected: ModelCall | None) -> None:
        """Show the selected row's call, unless Previous or Next has led on from there."""
        if (log, selected) != self._selected:
            self._selected, self._log, self._wanted = (log, selected), log, selected
        self._show(self._wanted)

    def _show(self, call: ModelCall | None) -> None:
        self._wanted = call
        if not self._is_loading and _version_of(call) != self._asked_for:
            self._is_loading, self._asked_for = True, _version_of(call)
            background.spawn(self, self._load(self._log, call))

    async def _load(self, log: ModelLog, call: ModelCall | None) -> None:
        try:
            sent = await background.call(model_call.read_sent, log, call) if call else None
        finally:
            self._is_loading = False
        if not isValid(self):
            return
        is_same, self.call, self._sent = call is not None and call is self.call, call, sent
        if is_same:
            self.rewrite()
        else:
            self.show_content(self._write)
        self._show(self._wanted)

    def _write(self, writer: DetailWriter) -> None:
        call, sent = self.call, self._sent
        if call is None:
            writer.line(tr("The model has not been called yet."), "muted")
            return
        self._write_title(writer, call)
        if call.end and call.end.error:
            writer.line(call.end.error, "danger")
        if figures := model_call.figures_of(call):
            writer.facts(figures)
        if sent is None:
            writer.line(tr("What it was sent is not on record."), "muted")
            _write_reply(writer, call)
            return
        _write_context(writer, call, sent)
        is_first = len(sent.fresh) == len(sent.conversation)
        _write_listed(
            writer, tr("Messages") if is_first else tr("New since the last call"), sent, sent.fresh
        )
        _write_reply(writer, call)
        _write_rest(writer, sent)

    def _write_title(self, writer: DetailWriter, call: ModelCall) -> None:
        small = theme.font(0.88)
        named = str(self._sent.parameters.get("model", "")) if self._sent else ""
        writer.line(
            display.one_line(call.start.model or named or tr("Model call")),
            font=theme.font(1.15, bold=True),
        )
        place = (
            tr("Iteration {n}", n=call.iteration)
            if call.iteration
            else tr("Outside the agent's loop")
        )
        number = tr("model call {n}", n=call.number)
        facts = [
            display.one_line(call.start.agent),
            call.start.node and tr("node {name}", name=display.one_line(call.start.node)),
            place,
            number,
            tr("a retry") * call.start.is_retry,
        ]
        writer.line(" · ".join(filter(None, facts)), "muted", small)
        writer.new_line(4)
        for word, step in ((tr("Previous"), -1), (tr("Next"), 1)):
            writer.link(word, functools.partial(self._step, call, step), small)
            writer.write("    ")
        writer.link(tr("Copy as JSON"), self.copy_json, small)

    def _step(self, call: ModelCall, step: int) -> None:
        if 1 <= call.number + step <= len(self._log.calls):
            self._show(self._log.calls[call.number + step - 1])

    def copy_json(self) -> None:
        async def copy(call: ModelCall, sent: Sent | None) -> None:
            text = await background.call(model_call.as_json, call, sent.request if sent else None)
            QGuiApplication.clipboard().setText(text)

        if self.call:
            background.spawn(self, copy(self.call, self._sent))


def _version_of(call: ModelCall | None) -> object:
    """Not the reply's text: that is in the timeline as it comes, and here once it has ended."""
    return call and (call, call.request, call.end is None, len(call.reply))


def _write_context(writer: DetailWriter, call: ModelCall, sent: Sent) -> None:
    counted = call.end.usage.input if call.end and not call.end.usage.estimated else 0
    total = counted or sum(each.tokens for each in sent.shares)
    window, used = (
        model_call.context_window(call, sent),
        display.roughly(display.count(total), not counted),
    )
    writer.heading(tr("Context"))
    if window:
        share = f"{total / window:.0%}" if total * 100 >= window else "<1%"
        writer.line(
            tr(
                "{used} of {window} tokens ({share})",
                used=used,
                window=display.count(window),
                share=share,
            )
        )
    else:
        writer.line(tr("{used} tokens", used=used))
    parts = list(zip(sent.shares, _SHARE_COLORS, strict=True))
    writer.bar([(each.tokens / max(total, 1), color) for each, color in parts])
    small = theme.font(0.92)
    for each, color in parts:
        writer.line("■ ", color, small)
        writer.write(each.name, font=small)
        writer.write(f"  ~{display.count(each.tokens)}", "muted", small)
    for each in sent.largest_results:
        assert each.message is not None
        label = tr(
            "{tool}, message {n}", tool=display.one_line(each.name, 40) or "?", n=each.message + 1
        )
        writer.line("      ", font=small)
        writer.state_link(
            label,
            "largest",
            None if writer.state.get("largest") == each.message else each.message,
            small,
        )
        writer.write(f"  ~{display.count(each.tokens)}", "muted", small)
    if (chosen := writer.state.get("largest")) is not None:
        write_messages(
            writer, "largest result", [chosen], sent.conversation.__getitem__, sent.tool_names
        )


def _write_listed(writer: DetailWriter, title: str, sent: Sent, places: list[int]) -> None:
    if places:
        writer.heading(title)
        write_messages(writer, title, places, sent.conversation.__getitem__, sent.tool_names)


def _write_reply(writer: DetailWriter, call: ModelCall) -> None:
    writer.heading(tr("Reply"))
    for number, row in enumerate(call.reply[:_MOST_PARTS_OF_REPLY]):
        if isinstance(row, Call):
            label = tr("calls {tool}", tool=display.one_line(row.tool, 60))
            text = display.as_text(model_call.asked_args(row))
        else:
            label, text = tr("Reasoning") if row.reasoning else tr("Text"), row.text
        write_block(writer, f"reply {number}", label, text)
    if len(call.reply) > _MOST_PARTS_OF_REPLY:
        writer.line(tr("… {count} more", count=len(call.reply) - _MOST_PARTS_OF_REPLY), "muted")
    if not call.end:
        writer.line(tr("Not complete yet."), "muted")
    elif not call.reply:
        nothing = tr("No text, and no call that reached a tool.")
        writer.line(nothing if call.iteration else tr("It is not on record."), "muted")


def _write_rest(writer: DetailWriter, sent: Sent) -> None:
    if sent.system:
        writer.heading(tr("System prompt"), copies=lambda: sent.system)
        write_block(writer, "system", "", sent.system)
    fresh = set(sent.fresh)
    if earlier := [at for at in range(len(sent.conversation)) if at not in fresh]:
        writer.heading(tr("Earlier messages ({count})", count=len(earlier)))
        if writer.is_unfolded("earlier", tr("Show")):
            write_messages(
                writer, "earlier", earlier, sent.conversation.__getitem__, sent.tool_names
            )
    if sent.tools:
        write_value(writer, tr("Tools ({count})", count=len(sent.tools)), sent.tools, open_depth=1)
    if sent.parameters:
        write_value(writer, tr("Parameters"), sent.parameters)
    writer.heading(tr("Sent to"))
    writer.line(sent.request.url or tr("The framework's model class. No HTTP request was seen."))
