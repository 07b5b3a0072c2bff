"""Uses the window as a person does: by what is on the screen."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog

from mihari.session.store import Store
from mihari.ui.shell.main_window import MainWindow


class Person:
    def __init__(self, qtbot, until):
        self._qtbot, self._until = qtbot, until
        self._windows = []

    async def open_window(self):
        self.window = MainWindow(Store())
        self.window.show()
        self.page = self.window.page
        self._windows.append(self.window)
        await self._until(lambda: self.window.watcher.is_loaded and self._is_page_ready())

    def _is_page_ready(self):
        frame = self.window
        shown = frame.pages.currentWidget()
        return self.page.feed.is_ready if shown is self.page else shown is not frame.blank

    def leave_at_once(self):
        while self._windows:
            window = self._windows.pop()
            window.close_now()
            for dialog in window.findChildren(QDialog):
                dialog.hide()
            window.deleteLater()

    def button(self, text, within=None):
        """One that can be clicked now, in the dialog if one is open."""
        within = within or QApplication.activeModalWidget() or self.window
        for each in within.findChildren(QAbstractButton):
            names = (each.text().lower(), each.accessibleName().lower())
            if text.lower() in names and each.isVisible() and each.isEnabled():
                return each
        return None

    async def click(self, text, within=None):
        button = await self._until(lambda: self.button(text, within))
        self._qtbot.mouseClick(button, Qt.MouseButton.LeftButton)

    async def dialog(self):
        return await self._until(QApplication.activeModalWidget)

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
        self._qtbot.keyClicks(self.page.composer.box, text)
        self._qtbot.keyClick(self.page.composer.box, Qt.Key.Key_Return)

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
        self._qtbot.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=middle)

    def follow_link(self, text, nth=0):
        pane = self.page.pane
        found = pane.document().find(text)
        for _ in range(nth):
            found = pane.document().find(text, found)
        found.setPosition(found.selectionStart() + 1)
        pane.setTextCursor(found)
        spot = pane.cursorRect(found).center()
        self._qtbot.mouseClick(pane.viewport(), Qt.MouseButton.LeftButton, pos=spot)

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
