"""What is painted over a picture: cameras, lines of the world, and numbered points."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from studio.cameras.edit import frustum_corners
from studio.cameras.model import Camera, Doubles
from studio.ui import theme

MOST_FRUSTA = 150
"""The nearest cameras get a frustum, and the others a dot: thousands of them would hide the scene."""
REACH = 12
"""How near to a camera a click must be, in points."""
_EDGES = np.array([(0, 1), (0, 2), (0, 3), (0, 4), (1, 2), (2, 3), (3, 4), (4, 1)])


def to_screen(camera: Camera, placed: QRectF, points: Doubles) -> Doubles:
    """Where points of the world lie on the screen; NaN behind the camera."""
    return _project(camera, placed, camera.world_from_camera.inverse().apply(points))


def _project(camera: Camera, placed: QRectF, seen: Doubles) -> Doubles:
    depth = np.where(seen[..., 2:] > 0, seen[..., 2:], np.nan)
    pixels = seen[..., :2] / depth * (camera.fx, camera.fy) + (camera.cx, camera.cy)
    scale = (placed.width() / camera.width, placed.height() / camera.height)
    return pixels * scale + (placed.left(), placed.top())


def paint_segments(
    painter: QPainter, camera: Camera, placed: QRectF, segments: Doubles, colour: QColor
) -> None:
    """(n, 2, 3) segments of the world, cut at the near plane."""
    seen = camera.world_from_camera.inverse().apply(segments)
    seen = seen[(seen[:, :, 2] > camera.near).any(axis=1)]
    other = seen[:, ::-1]
    with np.errstate(divide="ignore", invalid="ignore"):
        cut = seen + (other - seen) * ((camera.near - seen[..., 2:]) / (other - seen)[..., 2:])
    ends = _project(camera, placed, np.where(seen[..., 2:] < camera.near, cut, seen))
    painter.setPen(QPen(colour, 0))
    painter.drawLines([QLineF(*line) for line in ends.reshape(-1, 4).tolist()])


def paint_number(painter: QPainter, at: QPointF, number: int, paired: bool) -> None:
    colour = QColor(theme.GOOD if paired else theme.WARN)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    for pen in (QPen(QColor("black"), 3.5), QPen(colour, 1.5)):
        painter.setPen(pen)
        painter.drawEllipse(at, 6, 6)
        painter.drawPoint(at)
    paint_tag(painter, at + QPointF(8, -22), str(number), colour)


def paint_tag(painter: QPainter, corner: QPointF, text: str, colour: QColor) -> None:
    """Text on a dark plate, which reads over any picture."""
    metrics = painter.fontMetrics()
    plate = QRectF(corner.x(), corner.y(), metrics.horizontalAdvance(text) + 10, metrics.height() + 4)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(0, 0, 0, 190))
    painter.drawRoundedRect(plate, 3, 3)
    painter.setPen(colour)
    painter.drawText(plate, Qt.AlignmentFlag.AlignCenter, text)


class Frusta:
    """A project's cameras as arrays, so that thousands are projected at once."""

    def __init__(self, cameras: Sequence[Camera], depth: float) -> None:
        self.cameras = cameras
        self._tests = np.array([camera.split == "test" for camera in cameras], bool)
        self._eyes = np.array([c.world_from_camera.translation for c in cameras]).reshape(-1, 3)
        self._corners = cache(lambda index: frustum_corners(cameras[index], depth))
        self._depth = depth

    def at(self, camera: Camera, placed: QRectF, point: QPointF) -> int | None:
        """The index of the camera whose eye or frustum is at the point."""
        clear = self._clear_of(camera)
        middles = self._vertices(clear[:MOST_FRUSTA])[:, 1:].mean(axis=1)
        places = to_screen(camera, placed, np.concatenate([self._eyes[clear], middles]))
        apart = np.nan_to_num(np.linalg.norm(places - (point.x(), point.y()), axis=1), nan=np.inf)
        return int(clear[apart.argmin() % len(clear)]) if len(clear) and apart.min() <= REACH else None

    def paint(self, painter: QPainter, camera: Camera, placed: QRectF, lit: int | None) -> None:
        clear = self._clear_of(camera)
        for tests, name in ((False, theme.ACCENT), (True, theme.WARN)):
            colour = QColor(name)
            colour.setAlpha(190)
            near, far = (part[self._tests[part] == tests] for part in np.split(clear, [MOST_FRUSTA]))
            paint_segments(painter, camera, placed, self._segments(near), colour)
            dots = to_screen(camera, placed, self._eyes[far])
            for x, y in dots[np.isfinite(dots[:, 0])].tolist():
                painter.fillRect(QRectF(x - 1, y - 1, 2, 2), colour)
        if lit is not None and lit in clear:
            paint_segments(painter, camera, placed, self._segments(np.array([lit])), QColor("white"))
            corner = QPointF(*to_screen(camera, placed, self._eyes[lit]) + 8)
            paint_tag(painter, corner, self.cameras[lit].name, QColor(theme.TEXT))

    def _segments(self, which: np.ndarray) -> Doubles:
        return self._vertices(which)[:, _EDGES].reshape(-1, 2, 3)

    def _vertices(self, which: np.ndarray) -> Doubles:
        """Each camera's eye, then its four corners."""
        corners = np.array([self._corners(index) for index in which.tolist()]).reshape(-1, 4, 3)
        return np.concatenate([self._eyes[which, None], corners], axis=1)

    def _clear_of(self, camera: Camera) -> np.ndarray:
        """The cameras ahead, nearest first, without those so near that they would fill the picture."""
        depths = camera.world_from_camera.inverse().apply(self._eyes)[:, 2]
        order = np.argsort(depths)
        return order[depths[order] > 4 * self._depth]
