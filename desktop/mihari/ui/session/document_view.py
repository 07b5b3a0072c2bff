"""A view of a document that a `DetailWriter` writes, and writes again as its links are clicked."""

from collections.abc import Callable

from PySide6.QtCore import QUrl
from PySide6.QtWidgets import QTextBrowser

from mihari.render.row_filter import RowFilter
from mihari.ui.session.detail_writer import DetailWriter
from mihari.ui.widgets import theme

Content = Callable[[DetailWriter], None]


class DocumentView(QTextBrowser):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("kind", "bare")
        self.setOpenLinks(False)
        self._content: Content = lambda writer: None
        self._row_filter: RowFilter | None = None
        self._writer = DetailWriter({}, 0)
        self.anchorClicked.connect(self._follow_link)
        theme.changed.connect(self.rewrite)

    def show_content(self, content: Content, row_filter: RowFilter | None = None) -> None:
        """Show it from its top, or at the filter's first match, with nothing unfolded."""
        self._content, self._row_filter = content, row_filter
        self._writer.state.clear()
        self.verticalScrollBar().setValue(0)
        self.rewrite()
        if row_filter and any(self.find(form) for form in row_filter.forms):
            bar = self.verticalScrollBar()
            bar.setValue(bar.value() + self.cursorRect().top() - self.viewport().height() // 2)

    def rewrite(self) -> None:
        """The scrolling stays, and so does what was unfolded."""
        writer = DetailWriter(self._writer.state, self.viewport().width(), self._row_filter)
        self._content(writer)
        scrolled = self.verticalScrollBar().value()
        self.setDocument(writer.document)
        self._writer.discard()
        self._writer = writer
        if scrolled:
            writer.document.size()  # Completes the layout, so that there is room to scroll.
            self.verticalScrollBar().setValue(scrolled)

    def _follow_link(self, address: QUrl) -> None:
        content, state = self._content, dict(self._writer.state)
        if action := self._writer.actions.get(address.toString()):
            action()
        if self._content is content and self._writer.state != state:
            self.rewrite()
