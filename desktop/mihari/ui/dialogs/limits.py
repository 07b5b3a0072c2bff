"""The limits as fields, and the dialog that changes them for one session."""

from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QWidget

from mihari import client
from mihari.guard import limits
from mihari.session.options import Choices, Options, Price
from mihari.ui import background
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.widgets.text import Label, LineEdit
from mihari.words import MihariError, tr


class LimitFields(QWidget):
    def __init__(self, columns: int = 2, *, with_price: bool = False) -> None:
        super().__init__()
        self.edits: dict[str, LineEdit] = {}
        names = {
            "max_iterations": tr("Iterations per prompt"),
            "max_cost": tr("Cost in US dollars"),
            "max_tokens": tr("Tokens"),
            "max_time": tr("Working time"),
        }
        if with_price:
            names["price"] = tr("Price: US dollars for a million tokens in/out")
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setHorizontalSpacing(12)
        for number, (limit, name) in enumerate(names.items()):
            edit = self.edits[limit] = LineEdit(placeholder=tr("Default"))
            edit.setAccessibleName(name)
            line, side = divmod(number, columns)
            span = columns - side if limit == "price" else 1
            grid.addWidget(Label(name, tone="muted"), 2 * line, side, 1, span)
            grid.addWidget(edit, 2 * line + 1, side, 1, span)
            grid.setColumnStretch(side, 1)

    def suggest(self, options: Options) -> None:
        """Show these limits as placeholders, for the fields that are left empty."""
        for limit, text in _as_typed(options).items():
            self.edits[limit].setPlaceholderText(text)

    def fill(self, values: Choices) -> None:
        for limit, value in values.items():
            self.edits[limit].setText(str(value))

    def typed(self) -> Choices:
        """The fields that are not empty. Raises an error that names the wrong one."""
        typed = {limit: edit.text().strip() for limit, edit in self.edits.items()}
        given = {limit: text for limit, text in typed.items() if text}
        for limit, text in given.items():
            try:
                limits.checked({limit: text})
            except MihariError as error:
                self.edits[limit].setFocus()
                name, cause = self.edits[limit].accessibleName(), error.words.values["cause"]
                raise MihariError("{name}: {cause}", name=name, cause=cause) from None
        return given


class LimitsDialog(FormDialog):
    def __init__(self, parent: QWidget, folder: Path, options: Options, first: str, why: str):
        super().__init__(parent, tr("Limits of this session"), tr("Apply"))
        self._folder = folder
        self._before = _as_typed(options) | _price_as_typed(options.price)
        self.fields = LimitFields(with_price=True)
        self.fields.suggest(options)
        self.fields.edits["price"].setPlaceholderText(tr("From the price list, or such as 3/15"))
        self.fields.fill(self._before)
        self.lay_out(Label(why or tr("A change takes effect at once."), wrap=True), self.fields)
        edit = self.fields.edits[first or "max_iterations"]
        edit.setFocus()
        edit.selectAll()

    async def perform(self) -> bool:
        # A limit that is left as it was has not been set by the person.
        changed = dict(self.fields.typed().items() - self._before.items())
        await background.call(client.change_session, self._folder, changed)
        return True


def _as_typed(options: Options) -> dict[str, str]:
    seconds = options.max_time
    size, unit = next(
        (size, unit)
        for size, unit in ((3600, "h"), (60, "m"), (1, "s"))
        if size == 1 or not seconds % size
    )
    return {
        "max_iterations": str(options.max_iterations),
        "max_cost": as_decimal(options.max_cost),
        "max_tokens": f"{options.max_tokens:,}",
        "max_time": as_decimal(seconds / size) + unit,
    }


def _price_as_typed(price: Price | None) -> dict[str, str]:
    parts = (price.input, price.output, price.cached) if price else ()
    return {"price": "/".join(as_decimal(each) for each in parts if each is not None)}


def as_decimal(number: float) -> str:
    return f"{number:.9f}".rstrip("0").removesuffix(".")
