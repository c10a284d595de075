"""One plot of the dashboard: stacked areas, curves and target lines over time, under a legend."""

from __future__ import annotations

import html
from collections.abc import Iterable, Mapping, Sequence
from math import ceil, log2
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtWidgets import QLabel, QSizePolicy, QVBoxLayout, QWidget

from studio.ui import theme

Doubles = NDArray[np.float64]
_STACK_ROWS = 256
_CLICK_PIXELS = 4


class _Stack(pg.GraphicsObject):
    """Stacked areas as one indexed image, which Qt paints far faster than jagged polygons."""

    def __init__(self) -> None:
        super().__init__()
        self._image, self._area = QImage(), QRectF()

    def show_layers(self, layers: Doubles, colours: Sequence[str], area: QRectF) -> None:
        rows, (count, columns) = _STACK_ROWS, layers.shape
        tops = np.rint(np.nan_to_num(layers).cumsum(axis=0) * (rows / area.height())).clip(0, rows)
        heights = np.diff(tops.astype(np.intp), axis=0, prepend=0, append=rows)
        codes = np.tile(np.arange(count + 1, dtype=np.uint8), columns).repeat(heights.T.ravel())
        pixels = codes.reshape(columns, rows).T.tobytes()
        image = QImage(pixels, columns, rows, columns, QImage.Format.Format_Indexed8)
        image.setColorTable([QColor(colour).rgb() for colour in (*colours, theme.BASE)])
        self.prepareGeometryChange()
        self._image, self._area = image.convertToFormat(QImage.Format.Format_RGB32), area
        self.update()

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.drawImage(self._area, self._image)


class _TimeAxis(pg.AxisItem):
    """Minutes and seconds, at steps that a clock has."""

    _STEPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600)

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, float]]:
        least = (high - low) * 64 / max(size, 1)
        return [(next((step for step in self._STEPS if step >= least), 1800 * ceil(least / 1800)), 0)]

    def tickStrings(self, values: Iterable[float], scale: float, spacing: float) -> list[str]:
        decimals = 0 if spacing >= 1 else 1 if spacing >= 0.1 else 2 if spacing >= 0.01 else 3
        clock = (divmod(round(value, decimals), 60) for value in values)
        width = 2 + (decimals + 1 if decimals else 0)
        return [f"{minutes:.0f}:{s:0{width}.{decimals}f}" if minutes >= 0 else "" for minutes, s in clock]


class _ValueAxis(pg.AxisItem):
    def tickStrings(self, values: Iterable[float], scale: float, spacing: float) -> list[str]:
        return [short(value * scale) for value in values]


def short(value: float) -> str:
    """Three figures, as in 412k."""
    for factor, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= 0.9995 * factor:
            return f"{value / factor:.3g}{suffix}"
    return f"{value:.3g}"


class TimePlot(QWidget):
    zoomed = Signal(float, float)
    """By a factor, about a time."""
    dragged = Signal(float)
    """By so many seconds."""
    clicked = Signal(float, float)
    """Between two times, a few pixels apart."""

    def __init__(self, targets: Mapping[str, float] | None = None) -> None:
        super().__init__()
        self.legend = QLabel()
        self.legend.setTextFormat(Qt.TextFormat.RichText)
        self.legend.setWordWrap(True)
        self.legend.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.legend.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        font = self.legend.font()
        font.setPointSizeF(0.88 * font.pointSizeF())
        self.legend.setFont(font)
        self.legend.setFixedHeight(2 * self.legend.fontMetrics().lineSpacing() + 2)

        axes = {"bottom": _TimeAxis("bottom"), "left": _ValueAxis("left"), "right": _ValueAxis("right")}
        self.view = pg.PlotWidget(background=theme.BASE, axisItems=axes, enableMenu=False)
        self.view.hideButtons()
        self.view.hideAxis("right")
        for side, axis in axes.items():
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.MUTED)
            axis.setStyle(tickFont=font, tickLength=3, maxTickLevel=0, hideOverlappingLabels=True)
            if side != "bottom":
                axis.setWidth(
                    self.legend.fontMetrics().horizontalAdvance("1.25M" if side == "left" else "000")
                )
        self._box = self.view.getViewBox()
        self._box.disableAutoRange()
        # The dashboard owns the time range, which all its plots share.
        self._box.wheelEvent, self._box.mouseDragEvent = self._wheel, self._drag
        self._box.mouseClickEvent = self._click
        self._stack = _Stack()
        self._box.addItem(self._stack)
        self._curves: dict[str, Any] = {}
        self.targets = dict(targets or {})
        for caption, value in self.targets.items():
            text = {"position": 0.0, "color": theme.TEXT, "fill": theme.BASE + "c0", "anchors": [(0, 0)] * 2}
            pen = pg.mkPen(theme.TEXT, style=Qt.PenStyle.DashLine)
            line = pg.InfiniteLine(value, 0, pen, label=caption, labelOpts=text)
            line.label.setFont(font)
            line.setZValue(2)
            self._box.addItem(line)
        self.marker = pg.InfiniteLine(pen=theme.WARN)
        self.marker.hide()
        self._box.addItem(self.marker)
        self.top = 1.0

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.legend)
        layout.addWidget(self.view)

    def draw(
        self,
        span: tuple[float, float],
        edges: Doubles,
        layers: Sequence[tuple[str, Doubles]] = (),
        curves: Mapping[str, Doubles] | None = None,
        least_top: float = 0.0,
    ) -> None:
        """`layers` and `curves` go by colour, and have a value between each two `edges`."""
        curves = curves or {}
        stacked = np.array([values for _, values in layers]).reshape(len(layers), len(edges) - 1)
        peak = np.fmax.reduce([np.nansum(stacked, axis=0), *curves.values()], axis=None, initial=0)
        self.top = self._top_for(max(1.05 * float(peak), least_top))
        self._box.setRange(xRange=span, yRange=(0, self.top), padding=0)
        area = QRectF(edges[0], 0, edges[-1] - edges[0], self.top)
        self._stack.setVisible(bool(layers))
        if layers:
            self._stack.show_layers(stacked, [colour for colour, _ in layers], area)
        for colour in curves.keys() - self._curves.keys():
            self._curves[colour] = pg.PlotCurveItem(pen=pg.mkPen(colour), connect="finite")
            self._box.addItem(self._curves[colour])
        for colour, curve in self._curves.items():
            curve.setVisible(colour in curves)
            if colour in curves:
                curve.setData(edges.repeat(2)[1:-1], curves[colour].repeat(2), connect="finite")

    def show_legend(self, title: str, entries: Iterable[tuple[str, str]], notes: Iterable[str] = ()) -> None:
        """`entries` are colours and their text. The tooltip has them all, however narrow the plot."""
        keys = [f'<span style="color:{colour}">■</span>&nbsp;{_unbroken(text)}' for colour, text in entries]
        heading = f'<span style="color:{theme.MUTED}">{_unbroken(title)}</span>'
        self.legend.setText(" &nbsp;".join([heading, *keys]))
        beyond = [f"The {name} line lies above the plot." for name, y in self.targets.items() if y > self.top]
        self.legend.setToolTip("<br>".join([heading, *keys, *map(html.escape, (*notes, *beyond))]))

    def _top_for(self, peak: float) -> float:
        """In steps, so that the axis rests, and up to the next target unless that would flatten the data."""
        near = [1.1 * value for value in self.targets.values() if peak < 1.1 * value < 4 * peak]
        return min(near) if near else 2 ** (ceil(2 * log2(min(peak, 1e30))) / 2) if peak > 0 else 1.0

    def _time_at(self, position: Any) -> float:
        return float(self._box.mapToView(position).x())

    def _wheel(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self.zoomed.emit(0.8 ** (event.delta() / 120), float(self._box.mapSceneToView(event.scenePos()).x()))

    def _drag(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self.dragged.emit(self._time_at(event.lastPos()) - self._time_at(event.pos()))

    def _click(self, event: Any) -> None:
        event.accept()
        at = float(self._box.mapSceneToView(event.scenePos()).x())
        reach = _CLICK_PIXELS * self._box.viewPixelSize()[0]
        self.clicked.emit(at - reach, at + reach)


def _unbroken(text: str) -> str:
    return html.escape(text).replace(" ", "&nbsp;")
