"""The main window's frame: its docks, its place on the screen, dropped files, and closing."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QScrollArea, QTabWidget, QWidget

from studio.ui.preferences import Preferences
from studio.ui.widgets import label
from studio.ui.workspace import Notice, Workspace

Area = Qt.DockWidgetArea
FIRST_SIZE = QSize(1680, 1020)


class _Scrolling(QScrollArea):
    """Up and down only: its dock is never narrower than the panel needs."""

    def __init__(self, panel: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self._panel = panel
        self.setWidget(panel)

    def minimumSizeHint(self) -> QSize:
        width = self._panel.minimumSizeHint().width() + self.verticalScrollBar().sizeHint().width()
        return QSize(width, super().minimumSizeHint().height())

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.LayoutRequest:  # as when a panel fills, once a scene is open
            self.updateGeometry()
        return super().viewportEvent(event)


class MainWindow(QMainWindow):
    dropped = Signal(list)  # of Path
    closing = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.workspace = workspace
        self.preferences = Preferences()
        self.docks: dict[str, QDockWidget] = {}
        self.ask_to_leave: Callable[[Callable[[], object]], object] = lambda then: then()
        """Calls its argument, now or later, if the window may close."""
        self._may_close = self._closed = False
        self._first_layout = self.saveState()
        self._docks_moved = QTimer(self, singleShot=True, interval=0)
        self._docks_moved.timeout.connect(self._hide_repeated_titles)
        self.setWindowTitle("Splatscope")
        self.setAcceptDrops(True)
        option = self.DockOption
        self.setDockOptions(option.AllowTabbedDocks | option.AllowNestedDocks | option.GroupedDragging)
        self.setTabPosition(Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        starting = label("Starting Splatscope…", muted=True, wrap=True)
        starting.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setCentralWidget(starting)
        self._starting = starting
        workspace.noticed.connect(self._explain_start)
        if not self.restoreGeometry(self.preferences.layout("geometry")):
            screen = self.screen().availableSize()
            self.resize(FIRST_SIZE.expandedTo(screen * 0.8).boundedTo(screen))
            if self.size() == screen:
                self.setWindowState(Qt.WindowState.WindowMaximized)

    def add_dock(self, title: str, panel: QWidget, area: Area, scrolls: bool = False) -> None:
        """Docks in one area become tabs."""
        dock = QDockWidget(title, self)
        dock.setObjectName(title)
        dock.setWidget(_Scrolling(panel) if scrolls else panel)
        neighbours = [other for other in self.docks.values() if self.dockWidgetArea(other) == area]
        self.addDockWidget(area, dock)
        if neighbours:
            self.tabifyDockWidget(neighbours[-1], dock)
            neighbours[0].raise_()
        self.docks[title] = dock
        for signal in (dock.dockLocationChanged, dock.topLevelChanged, dock.visibilityChanged):
            signal.connect(lambda: self._docks_moved.start())

    def show_dock(self, title: str) -> None:
        self.docks[title].show()
        self.docks[title].raise_()

    def restore_layout(self) -> None:
        """Once every dock is in."""
        self._size_docks()
        self._first_layout = self.saveState()
        self.restoreState(self.preferences.layout("docks"))
        self._hide_repeated_titles()

    def reset_layout(self) -> None:
        self.restoreState(self._first_layout)
        self._size_docks()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.setDropAction(Qt.DropAction.CopyAction)  # A move would let the source delete the file.
            event.accept()

    def dropEvent(self, event: QDropEvent) -> None:
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()
        self.dropped.emit([Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self._may_close:
            self.ask_to_leave(self._leave)
        if not self._may_close:
            event.ignore()
        elif not self._closed:
            self._closed = True
            if self.docks:
                self.preferences.keep_layout("docks", self.saveState())
            self.preferences.keep_layout("geometry", self.saveGeometry())
            self.hide()  # The devices' threads may take a moment to end.
            self.closing.emit()
            self.workspace.close()

    def _explain_start(self, notice: Notice) -> None:
        if self.centralWidget() is self._starting:
            self._starting.setText(notice.text)

    def _leave(self) -> None:
        self._may_close = True
        self.close()

    def _hide_repeated_titles(self) -> None:
        """A tab names its dock, and drags it, so a title bar under the tab would only take room."""
        for dock in self.docks.values():
            tabbed, bar = (
                bool(self.tabifiedDockWidgets(dock)) and not dock.isFloating(),
                dock.titleBarWidget(),
            )
            if tabbed and bar is None:
                dock.setTitleBarWidget(QWidget())
            elif bar is not None and not tabbed:
                dock.setTitleBarWidget(None)  # type: ignore[arg-type]
                bar.deleteLater()

    def _size_docks(self) -> None:
        em = self.fontMetrics().height()
        sides = [
            dock for dock in self.docks.values() if self.dockWidgetArea(dock) != Area.BottomDockWidgetArea
        ]
        widths = [em * (19 if self.dockWidgetArea(dock) == Area.LeftDockWidgetArea else 21) for dock in sides]
        self.resizeDocks(
            sides, [max(width, self.width() // 9) for width in widths], Qt.Orientation.Horizontal
        )
        below = [dock for dock in self.docks.values() if dock not in sides]
        self.resizeDocks(below, [int(self.height() * 0.28)] * len(below), Qt.Orientation.Vertical)
