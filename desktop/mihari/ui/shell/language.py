"""Sets the window's language: Mihari's words, Qt's own, dates and the forms of kanji."""

from PySide6.QtCore import QLibraryInfo, QLocale, QTranslator
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QApplication

from mihari import words
from mihari.ui.widgets import theme

_JAPANESE_FONTS = (
    *("Hiragino Sans", "Yu Gothic UI", "Meiryo UI", "Noto Sans CJK JP", "Noto Sans JP"),
    *("Source Han Sans JP", "IPAexGothic", "IPAPGothic", "TakaoPGothic", "VL PGothic"),
)
_qt_translator = QTranslator()


def apply(app: QApplication, setting: str) -> None:
    """Use the language of this setting. Call it before any widget is made."""
    language = words.choose_language(setting, QLocale.system().uiLanguages())
    words.use_language(language)
    QLocale.setDefault(QLocale(language))
    app.removeTranslator(_qt_translator)
    folder = QLibraryInfo.LibraryPath.TranslationsPath
    if language != "en" and _qt_translator.load(f"qtbase_{language}", QLibraryInfo.path(folder)):
        app.installTranslator(_qt_translator)
    # Left to itself, a system in another locale may draw kanji in their Chinese forms.
    wanted = _JAPANESE_FONTS if language == "ja" else ()
    theme.set_fallback_font(next(filter(QFontDatabase.hasFamily, wanted), None))
