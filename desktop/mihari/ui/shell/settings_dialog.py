"""The settings dialog."""

import msgspec
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QWidget

from mihari import settings
from mihari.session.options import Options
from mihari.ui.dialogs.fields import FormRows
from mihari.ui.dialogs.form import FormDialog
from mihari.ui.dialogs.limits import LimitFields
from mihari.ui.widgets.text import Label
from mihari.words import tr


class SettingsDialog(FormDialog):
    saved = Signal(settings.Settings)

    def __init__(self, parent: QWidget, current: settings.Settings) -> None:
        super().__init__(parent, tr("Settings"), tr("Save"))
        system = tr("Same as the system")
        self.theme = _choice(current.theme, system=system, light=tr("Light"), dark=tr("Dark"))
        self.language = _choice(current.language, system=system, en="English", ja="日本語")
        restart = Label(tr("The language changes when Mihari next starts."), tone="muted")
        restart.hide()
        self.language.currentIndexChanged.connect(restart.show)
        self.notifications = QCheckBox(tr("Notify me when a session needs me"))
        self.notifications.setChecked(current.notifications)
        self.limits = LimitFields()
        self.limits.suggest(Options())
        self.limits.fill(msgspec.to_builtins(current.limits))
        rows = FormRows()
        rows.add(tr("Appearance"), self.theme)
        rows.add(tr("Language"), self.language)
        rows.add(tr("Notifications"), self.notifications)
        heading = Label(tr("Limits for new sessions"), kind="heading")
        self.lay_out(4, rows, restart, 8, heading, self.limits)

    async def perform(self) -> bool:
        chosen = settings.Settings(
            language=self.language.currentData(),
            theme=self.theme.currentData(),
            notifications=self.notifications.isChecked(),
            limits=settings.DefaultLimits(**self.limits.typed()),
        )
        settings.save(chosen)
        self.saved.emit(chosen)
        return True


def _choice(current: str, **names: str) -> QComboBox:
    box = QComboBox()
    for value, name in names.items():
        box.addItem(name, value)
    box.setCurrentIndex(box.findData(current))
    return box
