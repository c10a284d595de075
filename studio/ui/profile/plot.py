"""One plot of the dashboard: stacked areas, curves and target lines over time, under a legend."""

import html
from collections.abc import Iterable, Mapping, Sequence
from math import ceil, log2
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QLabel, QSizePolicy, QVBoxLayout, QWidget

from studio.ui import theme

Doubles = NDArray[np.floating]
_STACK_ROWS = 192
_CLICK_PIXELS = 4
_TICK_PIXELS = 14
_TALLEST_SPIKE = 4


class _Data(pg.GraphicsObject):
    """All of a plot's data as one item, with x from 0 to 1 across the plot.

    While time scrolls, pyqtgraph then has no transform or bounds to work out again. The stacked areas
    are one image, which Qt paints far faster than jagged polygons.
    """

    def __init__(self) -> None:
        super().__init__()
        self._image, self._area = QImage(), QRectF()
        self._curves: list[tuple[QColor, QPainterPath]] = []

    def show_data(
        self, x: Doubles, top: float, layers: Sequence[tuple[str, Doubles]], curves: Mapping[str, Doubles]
    ) -> None:
        if top != self._area.height():
            self.prepareGeometryChange()
        self._area = QRectF(x[0], 0, x[-1] - x[0], top)
        self._image = _stacked(layers, top) if layers else QImage()
        corners = x.repeat(2)[1:-1]
        self._curves = [
            (QColor(colour), pg.arrayToQPath(corners, values.repeat(2), connect="finite"))
            for colour, values in curves.items()
            if not np.isnan(values).all()
        ]
        self.update()

    def boundingRect(self) -> QRectF:
        return QRectF(0, 0, 1, self._area.height())

    def paint(self, painter: QPainter, *_: object) -> None:
        painter.drawImage(self._area, self._image)
        for colour, path in self._curves:
            painter.setPen(QPen(colour, 0))
            painter.drawPath(path)


def _stacked(layers: Sequence[tuple[str, Doubles]], top: float) -> QImage:
    rows, values = _STACK_ROWS, np.nan_to_num([values for _, values in layers])
    columns = values.shape[1]
    tops = np.rint(values.cumsum(axis=0) * (rows / top)).clip(0, rows).astype(np.intp)
    heights = np.diff(np.maximum.accumulate(tops), axis=0, prepend=0, append=rows)
    shades = np.array([QColor(colour).rgb() for colour in (*(c for c, _ in layers), theme.BASE)], np.uint32)
    pixels = np.tile(shades, columns).repeat(heights.T.ravel()).reshape(columns, rows).T.tobytes()
    return QImage(pixels, columns, rows, QImage.Format.Format_RGB32).copy()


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

        axes: dict[str, Any] = {
            "bottom": _TimeAxis("bottom"),
            "left": _ValueAxis("left"),
            "right": _ValueAxis("right"),
        }
        self.view = pg.PlotWidget(background=theme.BASE, axisItems=axes, enableMenu=False)
        self.view.hideButtons()
        self.view.hideAxis("right")
        for side, axis in axes.items():
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.MUTED)
            axis.setStyle(tickFont=font, tickLength=3, maxTickLevel=0, hideOverlappingLabels=True)
            if side != "bottom":  # pyqtgraph leaves out a label that does not fit beside its tick
                widest = "000M" if side == "left" else "00"
                axis.setWidth(self.legend.fontMetrics().horizontalAdvance(widest) + _TICK_PIXELS)
        self._box = self.view.getViewBox()
        self._box.disableAutoRange()
        # The dashboard owns the time range, which all its plots share.
        self._box.wheelEvent, self._box.mouseDragEvent = self._wheel, self._drag
        self._box.mouseClickEvent = self._click
        self._box.setRange(xRange=(0, 1), yRange=(0, 1), padding=0)
        self._time_axis = axes["bottom"]
        self._time_axis.unlinkFromView()
        self._data = _Data()
        self._box.addItem(self._data)
        self._lines: list[Any] = []
        self.targets = dict(targets or {})
        for caption, value in self.targets.items():
            text = {"position": 0.0, "color": theme.TEXT, "anchors": [(0, 0.85)] * 2}
            pen = pg.mkPen(theme.TEXT, style=Qt.PenStyle.DashLine)
            line = pg.InfiniteLine(value, 0, pen, label=caption, labelOpts=text)
            line.label.setFont(font)
            line.setZValue(2)
            self._box.addItem(line)
            self._lines.append(line)
        self._marker = pg.InfiniteLine(pen=theme.WARN)
        self._box.addItem(self._marker)
        self.span, self.top = (0.0, 1.0), 1.0
        self.mark(None)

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
        cut_spikes: bool = False,
    ) -> None:
        """`layers` and `curves` go by colour, and have a value between each two `edges`."""
        curves = curves or {}
        total = np.nansum([np.zeros(len(edges) - 1), *(values for _, values in layers)], axis=0)
        heights = np.fmax.reduce([total, *curves.values()])
        heights = np.sort(heights[heights > 0])
        # A frame that compiled a pipeline runs off the top, and does not flatten all the others.
        tallest = _TALLEST_SPIKE if cut_spikes else np.inf
        peak = min(heights[-1], tallest * heights[len(heights) // 2]) if len(heights) else 0
        if (top := self._top_for(max(1.05 * float(peak), least_top))) != self.top:
            self.top = top
            self._box.setYRange(0, top, padding=0)
            for line in self._lines:  # on the axis, their captions would pile up
                line.setVisible(line.value() > top / 12)
        if span != self.span:
            self.span = span
            self._time_axis.setRange(*span)
            self.mark(self._marked)
        self._data.show_data((edges - span[0]) / (span[1] - span[0]), top, layers, curves)

    def mark(self, at: float | None) -> None:
        self._marked = at
        self._marker.setVisible(at is not None)
        if at is not None:
            self._marker.setPos((at - self.span[0]) / (self.span[1] - self.span[0]))

    def point_at(self, at: float) -> QPoint:
        """Where that time is in `view`, half way up."""
        x = (at - self.span[0]) / (self.span[1] - self.span[0])
        return QPoint(self.view.mapFromScene(self._box.mapViewToScene(QPointF(x, self.top / 2))))

    def show_legend(self, title: str, entries: Iterable[tuple[str, str]], notes: Iterable[str] = ()) -> None:
        """`entries` are colours and their text. The tooltip has them all, however narrow the plot."""
        keys = [f'<span style="color:{colour}">■</span>&nbsp;{_unbroken(text)}' for colour, text in entries]
        heading = f'<span style="color:{theme.MUTED}">{_unbroken(title)}</span>'
        self.legend.setText(" &nbsp;".join([heading, *keys]))
        beyond = [f"The {name} line lies above the plot." for name, y in self.targets.items() if y > self.top]
        self.legend.setToolTip("<br>".join([heading, *keys, *map(html.escape, (*notes, *beyond))]))

    def _top_for(self, peak: float) -> float:
        """In steps, so that the axis rests, and up to the next target unless that would flatten the data."""
        near = [1.2 * value for value in self.targets.values() if peak < 1.2 * value < 4 * peak]
        return min(near) if near else 2 ** (ceil(2 * log2(min(peak, 1e30))) / 2) if peak > 0 else 1.0

    def _time_at(self, scene_point: QPointF) -> float:
        return float(self.span[0] + self._box.mapSceneToView(scene_point).x() * (self.span[1] - self.span[0]))

    def _wheel(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self.zoomed.emit(0.8 ** (event.delta() / 120), self._time_at(event.scenePos()))

    def _drag(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        self.dragged.emit(self._time_at(event.lastScenePos()) - self._time_at(event.scenePos()))

    def _click(self, event: Any) -> None:
        event.accept()
        reach = QPointF(_CLICK_PIXELS, 0)
        self.clicked.emit(self._time_at(event.scenePos() - reach), self._time_at(event.scenePos() + reach))


def _unbroken(text: str) -> str:
    return html.escape(text).replace(" ", "&nbsp;")
