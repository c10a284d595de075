"""What the render shows, and the splats that make one of its pixels."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTreeWidget, QTreeWidgetItem

from device.progress import Progress
from studio.cameras.model import Camera
from studio.render.reference import splats_at_pixel
from studio.render.settings import Settings
from studio.scene.model import Scene
from studio.scene.sh import SH_C0
from studio.ui.inspector.inspection import Inspection
from studio.ui.widgets import Choice, Section, label

MOST_ROWS = 500
_SHADINGS = ("colour", "depth", "opacity", "centres", "ellipsoids")
_HINT = "Click the render to list the splats that make a pixel."


@dataclass(frozen=True)
class Layer:
    """One splat's part in a pixel."""

    index: int
    weight: float
    opacity: float
    depth: float
    colour: tuple[float, ...]


def layers_at(scene: Scene, camera: Camera, x: int, y: int, settings: Settings, _: Progress) -> list[Layer]:
    indices, weights = splats_at_pixel(scene, camera, x, y, settings)
    splats = scene.take(indices)
    depths = camera.world_from_camera.inverse().apply(splats.positions)[:, 2]
    colours = np.clip(0.5 + SH_C0 * splats.sh_dc, 0, 1)
    columns = (indices, weights, splats.opacities, depths, colours)
    return [Layer(*values) for values in zip(*(column.tolist() for column in columns), strict=True)]


class PixelSection(Section):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__("Pixels")
        self._inspection, self._workspace = inspection, inspection.workspace
        self.layers: list[Layer] = []
        self.shading = Choice({name: name.capitalize() for name in _SHADINGS}, "What a pixel shows")
        self.caption = label(_HINT, muted=True, wrap=True)
        self.table = QTreeWidget()
        self.table.setRootIsDecorated(False)
        self.table.setHeaderLabels(["Splat", "Weight", "Opacity", "Depth"])
        self.table.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.table.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.table.header().setStretchLastSection(False)
        self.table.setFixedHeight(150)
        self.form.addRow("Show", self.shading)
        self.form.addRow(self.caption)
        self.form.addRow(self.table)
        self.shading.chosen.connect(self._shade)
        self.table.itemSelectionChanged.connect(self._on_selection)
        self._workspace.project_changed.connect(self._show_shading)
        self._workspace.pixel_clicked.connect(self._look_up)
        inspection.scene_changed.connect(self._forget)
        inspection.highlight_taken.connect(self._on_highlight)
        self._show_shading()
        self._forget()

    def _shade(self, shading: str) -> None:
        self._workspace.change_settings(f"Show {shading}", shading=shading)

    def _show_shading(self) -> None:
        if project := self._workspace.project:
            self.shading.show_value(project.settings.shading)

    def _forget(self) -> None:
        self._workspace.jobs.cancel("pixel")
        self._fill(_HINT, [])

    def _look_up(self, camera: Camera, x: int, y: int) -> None:
        load = self._workspace.load
        if load and self._inspection.visible:
            work = partial(layers_at, load.scene, camera, x, y, load.settings)
            self._workspace.jobs.start(
                "Finding the pixel's splats", work, partial(self._show, x, y), key="pixel"
            )

    def _show(self, x: int, y: int, layers: list[Layer]) -> None:
        cover = sum(layer.weight for layer in layers)
        count = f"{len(layers):,} splats, front to back, cover" if len(layers) != 1 else "1 splat covers"
        more = f" The first {MOST_ROWS} are listed." if len(layers) > MOST_ROWS else ""
        caption = f"{count} {cover:.1%} of pixel {x}, {y}.{more} Select rows to highlight them."
        self._fill(caption if layers else f"No splat reaches pixel {x}, {y}.", layers[:MOST_ROWS])

    def _fill(self, caption: str, layers: list[Layer]) -> None:
        self.table.clearSelection()
        self.table.clear()
        self.layers = layers
        self.caption.setText(caption)
        self.table.setVisible(bool(layers))
        for layer in layers:
            item = QTreeWidgetItem(
                self.table,
                [str(layer.index), f"{layer.weight:.2%}", f"{layer.opacity:.3f}", f"{layer.depth:.4g}"],
            )
            item.setData(0, Qt.ItemDataRole.DecorationRole, QColor.fromRgbF(*layer.colour))

    def _on_selection(self) -> None:
        scene = self._inspection.scene
        indices = [self.layers[row.row()].index for row in self.table.selectionModel().selectedRows()]
        if scene is None or not indices:
            self._inspection.end_highlight()
        else:
            self._inspection.highlight(self, lambda: np.isin(np.arange(len(scene)), indices))

    def _on_highlight(self, by: object) -> None:
        if by is not self:
            with QSignalBlocker(self.table):
                self.table.clearSelection()
