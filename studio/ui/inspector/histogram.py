"""Histograms of the splats. Dragging across one highlights the splats in that range."""

from collections.abc import Iterable
from functools import partial
from math import ceil, floor, log10
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QSizePolicy

from device.progress import Progress
from studio.cameras.model import Camera
from studio.scene import statistics
from studio.scene.statistics import Histogram
from studio.ui import theme
from studio.ui.inspector.inspection import Inspection
from studio.ui.widgets import Choice, Section, button, label, row
lazy from studio.render.renderer import Renderer

CONTRIBUTION_SIDE = 800
"""Views are drawn no larger than this to measure contributions."""

_OF_SCENE = {
    "Opacity": statistics.opacity_histogram,
    "Size": statistics.size_histogram,
    "Anisotropy": statistics.anisotropy_histogram,
}
_MEANINGS = {
    "Opacity": "From clear to solid.",
    "Size": "Standard deviation along the longest axis.",
    "Anisotropy": "Longest axis over shortest.",
}


class _Axis(pg.AxisItem):
    logarithmic = False

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        if not self.logarithmic:
            return [(0.25, [0.25, 0.5, 0.75])]
        for factors, step in (((1, 2, 5), 1), ((1,), 1), ((1,), 2), ((1,), 5), ((1,), 50)):
            decades = range(floor(low / step) * step, ceil(high) + 1, step)
            places = [at for d in decades for f in factors if low <= (at := d + log10(f)) <= high]
            if len(places) <= 6:
                break
        return [(1, places if len(places) > 1 else [low + (high - low) * f for f in (0.2, 0.5, 0.8)])]

    def tickStrings(self, values: Iterable[float], scale: float, spacing: float) -> list[str]:
        return [f"{10**value if self.logarithmic else value:.3g}" for value in values]


class _DragBox(pg.ViewBox):
    dragged = Signal(float, float, bool)  # from, to, finished
    clicked = Signal()

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        ends = (self.mapToView(place).x() for place in (event.buttonDownPos(), event.pos()))
        self.dragged.emit(*sorted(ends), event.isFinish())

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self.clicked.emit()


class _Plot(pg.PlotWidget):
    def wheelEvent(self, event: Any) -> None:
        event.ignore()  # so that it scrolls the panel


class HistogramSection(Section):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__("Histogram")
        self._inspection, self._workspace = inspection, inspection.workspace
        self.histogram: Histogram | None = None
        self._meaning = ""
        self.measure = Choice({name: name for name in (*_OF_SCENE, "Contribution")})
        self.clear = button("Clear", inspection.end_highlight, "Show the scene as it is")
        self._axis, self.box = (
            _Axis("bottom", pen=theme.LINE, textPen=theme.MUTED),
            _DragBox(enableMenu=False),
        )
        self.plot = _Plot(background=theme.BASE, viewBox=self.box, axisItems={"bottom": self._axis})
        self.plot.setFixedHeight(110)
        self.plot.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.plot.hideAxis("left")
        self.plot.hideButtons()
        self._bars = pg.PlotCurveItem(
            [0, 1], [0], pen=None, brush=theme.ACCENT, fillLevel=0, stepMode="center"
        )
        shade = QColor(theme.WARN)
        shade.setAlpha(70)
        self._range = pg.LinearRegionItem(brush=shade, pen=theme.WARN, movable=False)
        for item in (self._bars, self._range):
            self.plot.addItem(item)
        self.caption = label(muted=True, wrap=True)
        self.form.addRow(row(self.measure, self.clear))
        self.form.addRow(self.plot)
        self.form.addRow(self.caption)
        self.measure.chosen.connect(self._start)
        self.box.dragged.connect(self._on_drag)
        self.box.clicked.connect(inspection.end_highlight)
        inspection.scene_changed.connect(self._start)
        inspection.highlight_taken.connect(self._on_highlight)
        self._on_highlight(None)

    def _start(self) -> None:
        self._inspection.end_highlight()
        self._workspace.jobs.cancel("histogram")
        self.histogram = None
        self._bars.hide()
        self.caption.setText("Measuring…")
        scene, project, camera = self._inspection.scene, self._workspace.project, self._workspace.camera
        if scene is None or project is None or camera is None:
            return
        name = self.measure.value()
        if name in _OF_SCENE:
            self._meaning = _MEANINGS[name]
            work = partial(_OF_SCENE[name], scene)
            self._inspection.measure(name, work, self._show, ended=self._on_ended, key="histogram")
        else:
            cameras = project.cameras or (camera,)
            views = f"all {len(cameras):,} views" if len(cameras) > 1 else "the view"
            self._meaning = f"Blend weight summed over the pixels of {views}."
            job = partial(_contributions, cameras)
            title = "Measuring contributions"
            self._workspace.local.run(title, job, self._show, ended=self._on_ended, key="histogram")

    def _show(self, histogram: Histogram) -> None:
        self.histogram = histogram
        self._axis.logarithmic = histogram.logarithmic
        self._axis.picture = None
        self._bars.setData(histogram.edges, histogram.counts)
        self._bars.show()
        # One bin can dwarf the rest, such as that of the splats never seen.
        second, first = sorted(histogram.counts.tolist())[-2:]
        top = 1.05 * min(first, 4 * second or first)
        self.box.setRange(xRange=tuple(histogram.edges[[0, -1]]), yRange=(0, top), padding=0.01)
        self._on_highlight(None)

    def _on_ended(self) -> None:
        if self.histogram is None and not self._workspace.jobs.is_running("histogram"):
            self.caption.setText("Not measured. Choose it again to retry.")

    def _on_drag(self, low: float, high: float, finished: bool) -> None:
        histogram = self.histogram
        if histogram is None:
            return
        low, high = (float(min(max(end, histogram.edges[0]), histogram.edges[-1])) for end in (low, high))
        self._range.setRegion((low, high))
        self._range.show()
        first, last = (f"{histogram.quantity(end):.3g}" for end in (low, high))
        span = f"Up to {last}" if low == histogram.edges[0] else f"From {first} to {last}"
        span = f"From {first} up" if low > histogram.edges[0] and high == histogram.edges[-1] else span
        self.caption.setText(span)
        if finished:
            total = len(histogram.values)
            self._inspection.highlight(
                self,
                partial(histogram.between, low, high),
                lambda count: self.caption.setText(f"{span}: {count:,} splats, {count / total:.1%}"),
            )

    def _on_highlight(self, by: object) -> None:
        self.clear.setEnabled(by is not None)
        if by is not self:
            self._range.hide()
            if self.histogram:
                self.caption.setText(f"{self._meaning} Drag to highlight a range.")


def _contributions(cameras: Iterable[Camera], renderer: Renderer, progress: Progress) -> Histogram:
    small = []
    for camera in cameras:
        zoom = min(1, CONTRIBUTION_SIDE / max(camera.width, camera.height))
        small.append(camera.scaled_to(ceil(camera.width * zoom), ceil(camera.height * zoom)))
    return statistics.contribution_histogram(renderer.contributions(small, progress))
