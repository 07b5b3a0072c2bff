"""A list that stays quick with any number of rows."""

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

Index = QModelIndex | QPersistentModelIndex
NO_PARENT = QModelIndex()


class RowsView(QTableView):
    """A one-column table, since QListView lays out every row again whenever one is added."""

    def __init__(self, name: str, row_height: int) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setProperty("kind", "bare")
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalScrollBar().setSingleStep(20)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.horizontalHeader().hide()
        self.horizontalHeader().setStretchLastSection(True)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(row_height)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def set_context_menu(self, *actions: QAction) -> None:
        """Offer actions for the selected row. A right click has selected it by then."""
        menu = QMenu(self)
        menu.addActions(actions)

        def pop_up(at: QPoint) -> None:
            if self.selectionModel().isSelected(self.indexAt(at)):
                menu.popup(self.viewport().mapToGlobal(at))

        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(pop_up)

    def keyboardSearch(self, search: str) -> None:
        """Do nothing: Qt's own search would read every row at each key."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):
            # Without Ctrl, a table moves along the row.
            event = QKeyEvent(event.type(), event.key(), Qt.KeyboardModifier.ControlModifier)
        super().keyPressEvent(event)
