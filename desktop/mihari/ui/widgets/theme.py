"""Colours, fonts and the style sheet, in light and dark.

Widgets choose a style with a property, and then follow the theme by themselves:

- a button's `kind`: primary, danger, flat
- a label's `tone`: muted, accent, ok, warning, danger; its `kind`: title, heading, small
- a frame's `kind`: card; or its `tone`, for a soft background
"""

from dataclasses import asdict, dataclass
from string import Template
from typing import Literal

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontDatabase, QFontInfo, QPalette
from PySide6.QtWidgets import QApplication, QWidget

from mihari import places

Choice = Literal["system", "light", "dark"]


@dataclass(frozen=True)
class Colors:
    """As `#rrggbb`."""

    window: str
    surface: str
    border: str
    hover: str
    text: str
    muted: str
    accent: str
    ok: str
    warning: str
    danger: str
    accent_soft: str
    ok_soft: str
    warning_soft: str
    danger_soft: str
    on_accent: str

    def named(self, name: str) -> QColor:
        """One of these by its name, or any `#rrggbb`."""
        return QColor(getattr(self, name, name))


LIGHT = Colors(
    window="#f4f5f7",
    surface="#ffffff",
    border="#dcdfe5",
    hover="#e9ebef",
    text="#1c212b",
    muted="#616a7a",
    accent="#3659d9",
    ok="#17753f",
    warning="#9a5b00",
    danger="#c22f2f",
    accent_soft="#e6ebfc",
    ok_soft="#e3f4e9",
    warning_soft="#fdf2d9",
    danger_soft="#fce9e8",
    on_accent="#ffffff",
)
DARK = Colors(
    window="#16181d",
    surface="#1e2128",
    border="#343944",
    hover="#282c35",
    text="#e5e8ee",
    muted="#9aa3b3",
    accent="#86a2ff",
    ok="#5cc98a",
    warning="#ebb54e",
    danger="#f5837d",
    accent_soft="#283152",
    ok_soft="#1d3529",
    warning_soft="#3a301b",
    danger_soft="#422528",
    on_accent="#10142a",
)


class _Theme(QObject):
    changed = Signal()
    colors = LIGHT
    choice: Choice | None = None
    fallback: str | None = None
    zoom = 1.0


_theme = _Theme()
changed = _theme.changed
"""Emitted after the colours or the zoom have changed, for widgets that keep a copy of one."""


def colors() -> Colors:
    return _theme.colors


def is_dark() -> bool:
    return _theme.colors is DARK


def mono_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setPointSizeF(QApplication.font().pointSizeF() * 0.92)
    if _theme.fallback:  # An alias such as "monospace" would lose to any real family after it.
        font.setFamily(QFontInfo(font).family())
    return _with_fallback(font)


def set_fallback_font(family: str | None) -> None:
    """Set the font for the characters that the system's own fonts lack."""
    if family != _theme.fallback:
        _theme.fallback = family
        QApplication.setFont(_with_fallback(QApplication.font()))


def _with_fallback(font: QFont) -> QFont:
    font.setFamilies([font.family(), *filter(None, [_theme.fallback])])
    return font


def font(scale: float = 1.0, *, bold: bool = False) -> QFont:
    """The application's font, larger or smaller."""
    scaled = QApplication.font()
    scaled.setPointSizeF(scaled.pointSizeF() * scale)
    if bold:
        scaled.setWeight(QFont.Weight.DemiBold)
    return scaled


def restyle(widget: QWidget, **properties: str) -> None:
    """Change `kind` or `tone` on a widget that may already be showing."""
    for name, value in properties.items():
        if widget.property(name) != value:
            widget.setProperty(name, value)
            widget.style().unpolish(widget)
            widget.style().polish(widget)


def apply(app: QApplication, choice: Choice = "system") -> None:
    if _theme.choice is None:
        app.setStyle("Fusion")
        if app.font().pointSizeF() < 10:
            app.setFont(font(10 / app.font().pointSizeF()))
        app.styleHints().colorSchemeChanged.connect(lambda: _repaint())
    choose(choice)


def zoom() -> float:
    return _theme.zoom


def set_zoom(factor: float) -> None:
    """Scale all text. Sizes that depend on it follow `changed`."""
    factor = min(max(round(factor, 1), 0.7), 2.0)
    if factor != _theme.zoom:
        QApplication.setFont(font(factor / _theme.zoom))
        _theme.zoom = factor
        _repaint()


def choose(choice: Choice) -> None:
    _theme.choice = choice
    _repaint()


def _repaint() -> None:
    app = QApplication.instance()
    assert isinstance(app, QApplication)
    system_is_dark = app.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = system_is_dark if _theme.choice == "system" else _theme.choice == "dark"
    _theme.colors = DARK if dark else LIGHT
    app.setPalette(_palette(colors()))
    sheet = Template(places.resource("style.qss").read_text(encoding="utf-8"))
    app.setStyleSheet(
        sheet.substitute(
            asdict(colors()),
            icons=places.resource("icons").as_posix(),
            title_size=f"{app.font().pointSizeF() * 1.35:.1f}pt",
            small_size=f"{app.font().pointSizeF() * 0.88:.1f}pt",
        )
    )
    changed.emit()


def _palette(colors: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.surface), QColor(colors.window))
    for color, roles in (
        (colors.surface, (role.Base, role.Button, role.ToolTipBase)),
        (colors.window, (role.Window, role.AlternateBase)),
        (colors.text, (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)),
        (colors.muted, (role.PlaceholderText,)),
        (colors.accent, (role.Highlight, role.Accent, role.Link)),
        (colors.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(colors.muted))
    return palette
