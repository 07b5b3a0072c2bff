"""Uses the window as a person does: by what is on the screen."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel, QTextEdit

from mihari.session.store import Store
from mihari.ui.shell.main_window import MainWindow


def find_buttons(within, text):
    """The visible buttons with this text or accessible name."""
    buttons = [each for each in within.findChildren(QAbstractButton) if each.isVisible()]
    return [each for each in buttons if text in (each.text(), each.accessibleName())]


def find_button(within, text):
    return next(iter(find_buttons(within, text)), None)


def words_in(dialog):
    labels = [each.text() for each in dialog.findChildren(QLabel) if each.isVisible()]
    blocks = [each.toPlainText() for each in dialog.findChildren(QTextEdit) if each.isVisible()]
    return "\n".join(labels + blocks)


class Person:
    def __init__(self, until):
        self._until = until
        self.windows = []

    async def open_window(self):
        self.window = MainWindow(Store())
        self.window.show()
        self.page = self.window.page
        self.windows.append(self.window)
        await self._until(lambda: self.window.watcher.is_loaded and self._is_page_ready())

    def _is_page_ready(self):
        shown = self.window.pages.currentWidget()
        return self.page.feed.is_ready if shown is self.page else shown is not self.window.blank

    def close_windows(self):
        for window in self.windows:
            window.close_now()
            for dialog in window.findChildren(QDialog):
                dialog.hide()

    def button(self, text, within=None):
        """A button that can be clicked now; in the dialog on top, if one is open."""
        within = within or QApplication.activeModalWidget() or self.window
        return next((each for each in find_buttons(within, text) if each.isEnabled()), None)

    async def click(self, text, within=None):
        button = await self._until(lambda: self.button(text, within))
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)

    async def dialog(self, text=""):
        """The dialog on top, once there is one that says this."""

        def on_top():
            top = QApplication.activeModalWidget()
            return top and text in words_in(top) and top

        return await self._until(on_top)

    async def waits_for(self, folder, status):
        """A session's summary, once its run has ended with this status."""

        def summary():
            known = self.window.watcher.summaries.get(folder.name)
            return known and known.status == status and not known.live and known

        return await self._until(summary)

    async def answer(self, text):
        """Click a button of the question's dialog, and wait for that dialog to go."""
        dialog = await self._until(lambda: self.window.questions.dialog)
        await self.click(text, dialog)
        await self._until(lambda: self.window.questions.dialog is not dialog)

    async def press_in_question(self, keys):
        await self.press(keys, await self._until(lambda: self.window.questions.dialog))

    async def press(self, keys, window=None):
        window = window or QApplication.activeModalWidget() or self.window
        window.activateWindow()
        await self._until(lambda: QApplication.activeWindow() is window)
        QTest.keySequence(window.focusWidget() or window, QKeySequence(keys))

    async def start(self, spec, prompt=""):
        self.window.new_session(spec)
        dialog = await self.dialog()
        dialog.prompt.setPlainText(prompt)
        await self.click("Start")

    def send(self, text):
        QTest.keyClicks(self.page.composer.box, text)
        QTest.keyClick(self.page.composer.box, Qt.Key.Key_Return)

    def select(self, text):
        """Click the first row of the timeline that says this."""
        self._click_row(self.page.timeline, text)

    def open_session(self, text):
        self._click_row(self.window.sidebar.view, text)

    def _click_row(self, view, text):
        texts = _texts(view.model())
        index = view.model().index(next(n for n, row in enumerate(texts) if text in row))
        view.scrollTo(index)
        middle = view.visualRect(index).center()
        QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=middle)

    def follow_link(self, text, nth=0, pane=None):
        pane = pane or self.page.pane
        found = pane.document().find(text)
        for _ in range(nth):
            found = pane.document().find(text, found)
        found.setPosition(found.selectionStart() + 1)
        pane.setTextCursor(found)
        spot = pane.cursorRect(found).center()
        QTest.mouseClick(pane.viewport(), Qt.MouseButton.LeftButton, pos=spot)

    async def sees_status(self, status):
        label = self.page.header.status
        await self._until(lambda: label.isVisible() and label.text() == status)

    async def sees_row(self, text):
        await self._until(lambda: any(text in row for row in self.rows))

    @property
    def rows(self):
        return _texts(self.page.timeline.model())

    @property
    def listed(self):
        return _texts(self.window.sidebar.model)

    @property
    def details(self):
        return self.page.pane.toPlainText()


def _texts(model):
    return [model.index(number).data() for number in range(model.rowCount())]
