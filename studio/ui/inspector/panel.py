"""Joins the inspector's sections, and keeps them idle while nobody can see them."""

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QDockWidget, QVBoxLayout, QWidget

from studio.ui.inspector.crop import CropSection
from studio.ui.inspector.export import ExportSection
from studio.ui.inspector.figures import FiguresSection
from studio.ui.inspector.histogram import HistogramSection
from studio.ui.inspector.inspection import Inspection
from studio.ui.inspector.pixel import PixelSection
from studio.ui.inspector.place import PlaceSection
from studio.ui.inspector.up import UpSection
from studio.ui.widgets import Empty
from studio.ui.workspace import Workspace


class ScenePanel(QWidget):
    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._dock: QDockWidget | None = None
        self.inspection = inspection = Inspection(workspace, self)
        self.figures = FiguresSection(inspection)
        self.histogram = HistogramSection(inspection)
        self.pixel = PixelSection(inspection)
        self.up = UpSection(inspection)
        self.place = PlaceSection(inspection)
        self.crop = CropSection(inspection)
        self.export = ExportSection(workspace)
        self.addActions(self.export.actions())
        self._sections = (
            self.figures,
            self.histogram,
            self.pixel,
            self.up,
            self.place,
            self.crop,
            self.export,
        )
        self._empty = Empty("mdi6.cube-scan", "Open a scene to inspect, crop, turn and export it.")
        layout = QVBoxLayout(self)
        for part in (self._empty, *self._sections):
            layout.addWidget(part)
        layout.addStretch()
        # Laying them out takes as long as the rest of opening, so it gets a turn of the event loop to itself.
        workspace.scene_changed.connect(lambda: QTimer.singleShot(1, self, self._show_sections))
        self._show_sections()

    def showEvent(self, event: QShowEvent) -> None:
        # A dock behind another's tab is moved out of sight, and never hidden.
        dock = self.parentWidget()
        while dock is not None and not isinstance(dock, QDockWidget):
            dock = dock.parentWidget()
        if dock is None:
            self.inspection.set_visible(True)
        elif dock is not self._dock:
            self._dock = dock
            dock.visibilityChanged.connect(self._on_dock)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._dock is None:
            self.inspection.set_visible(False)

    def _on_dock(self, visible: bool) -> None:
        if not self.window().isMinimized():  # which should lose no selection
            self.inspection.set_visible(visible)

    def _show_sections(self) -> None:
        is_open = self.inspection.workspace.scene is not None
        self._empty.setVisible(not is_open)
        for section in self._sections:
            section.setVisible(is_open)
