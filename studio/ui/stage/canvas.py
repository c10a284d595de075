"""The widget that shows the panes, and hands the mouse and the keys to a tool."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from device.navigation import Touch
from studio.ui import theme
from studio.ui.pictures import Picture
from studio.ui.poses.pairs import PointPairs
from studio.ui.stage import marks, painting
from studio.ui.stage.comparison import LOCAL, PHOTO, SIDE_BY_SIDE, Comparison
from studio.ui.stage.geometry import fraction_of, point_at, split
from studio.ui.stage.tools import Button, Drag, Hit, Modifier, Tool

CLICK_REACH = 4
WIPE_REACH = 9
FLICKER_MS = 450
FRUSTUM_RADII = 0.08


class Canvas(QWidget):
    hovered = Signal(object)  # Hit or None
    touched = Signal(object)  # Touch

    def __init__(self, comparison: Comparison, pairs: PointPairs, tool: Tool) -> None:
        super().__init__()
        self.tool = tool
        self.shows_cameras = True
        self._comparison, self._workspace, self._pairs = comparison, comparison.workspace, pairs
        self._frusta: marks.Frusta | None = None
        self._lit: int | None = None
        self._pressed: Hit | None = None
        self._drag: Drag | None = None
        self._lift: Callable[[], object] | None = None
        self._dragging = self._flipped = False
        self._aspect = 4 / 3
        self._flicker = QTimer(self, interval=FLICKER_MS)
        self._flicker.timeout.connect(self._flip)
        self._resized = QTimer(self, singleShot=True, interval=80)
        self._resized.timeout.connect(self._report_room)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        self.setMinimumSize(240, 160)
        for signal in (comparison.changed, pairs.changed, self._workspace.overlay_changed):
            signal.connect(self.update)
        comparison.arranged.connect(self._arrange)
        self._workspace.opened.connect(self._start_over)
        self._workspace.project_changed.connect(self._forget_cameras)
        self._workspace.scene_changed.connect(self._forget_cameras)

    @property
    def settled(self) -> bool:
        return not self._resized.isActive()

    def panes(self) -> dict[str, QRectF]:
        """By source. A pane that lays two over each other goes by the one that is not the photo."""
        sources = self._comparison.shown
        if self._comparison.mode != SIDE_BY_SIDE:
            sources = [LOCAL if LOCAL in sources else next(s for s in sources if s != PHOTO)]
        return dict(zip(sources, split(QRectF(self.rect()), len(sources), self._aspect), strict=True))

    def placed(self, source: str) -> QRectF | None:
        """Where the whole of a pane's picture lies."""
        picture, pane = self._comparison.picture(source), self.panes()[source]
        if picture is None:
            return None
        zoom = self._comparison.zoom
        zoom = replace(zoom, factor=1.0) if self._comparison.mirrors(source) else zoom
        return zoom.place(pane, picture.camera.width, picture.camera.height)

    def hit(self, position: QPointF) -> Hit | None:
        for source, pane in self.panes().items():
            picture, placed = self._comparison.picture(source), self.placed(source)
            if picture and placed and pane.contains(position):
                return Hit(source, pane, placed, picture.camera, position)
        return None

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.BASE))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for source, pane in self.panes().items():
                painting.paint_pane(
                    painter, self._comparison, source, pane, self.placed(source), self._flipped
                )
                picture, placed = self._comparison.picture(source), self.placed(source)
                if picture and placed:
                    painter.setClipRect(placed.intersected(pane))
                    self._paint_marks(painter, source, picture, placed)
                    painter.setClipping(False)

    def _paint_marks(self, painter: QPainter, source: str, picture: Picture, placed: QRectF) -> None:
        on_photo, in_world = self._pairs.on_photo, self._pairs.in_world
        points = []
        if source == PHOTO:
            points = [point_at(placed, *each) for each in on_photo]
        elif source == LOCAL:
            for segments in self._workspace.lines.values():
                marks.paint_segments(painter, picture.camera, placed, segments, QColor(theme.WARN))
            if frusta := self._cameras_in_sight():
                frusta.paint(painter, picture.camera, placed, self._lit)
            points = [QPointF(*marks.to_screen(picture.camera, placed, each)) for each in in_world]
        for index, point in enumerate(points):
            if np.isfinite(point.x()):
                marks.paint_number(painter, point, index + 1, index < self._pairs.count)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self._pressed is not None:
            return
        self._pressed = hit = self.hit(event.position())
        self._drag, self._dragging = None, False
        if hit is None:
            return
        if self._comparison.mirrors(hit.source):
            self._touch(hit, event.modifiers())
        elif self._on_wipe(hit):
            seen = hit.placed.intersected(hit.pane)
            self._drag = lambda to: self._comparison.set_mix(fraction_of(seen, to)[0])
        else:
            self._drag = self.tool.begin(hit, event.button(), event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed:
            self._dragging |= (event.position() - self._pressed.position).manhattanLength() > CLICK_REACH
            if self._dragging and self._drag:
                self._drag(event.position())
            return
        hit = self.hit(event.position())
        lit = self._camera_at(hit)
        if lit != self._lit:
            self._lit = lit
            self.update()
        self.setCursor(self._cursor_at(hit))
        self.hovered.emit(hit)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        hit, lift = self._pressed, self._lift
        self._pressed = self._drag = self._lift = None
        if lift:
            lift()
        elif hit and hit.inside and not self._dragging and event.button() == Button.LeftButton:
            self._click(hit)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        hit = self.hit(event.position())
        if hit and self._comparison.mirrors(hit.source):
            self.mousePressEvent(event)
        elif hit:
            self.tool.double_click(hit)

    def wheelEvent(self, event: QWheelEvent) -> None:
        hit = self.hit(event.position())
        if hit and not self._pressed and not self._comparison.mirrors(hit.source):
            self.tool.wheel(hit, event.angleDelta().y() / 120, event.modifiers())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self._workspace.picking:
            self._workspace.stop_picking()
        elif not self.tool.key(event.key(), event.modifiers(), True, event.isAutoRepeat()):
            event.ignore()

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not self.tool.key(event.key(), event.modifiers(), False, event.isAutoRepeat()):
            event.ignore()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self.tool.put_down()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resized.start()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._resized.start()
        return super().event(event)

    def _click(self, hit: Hit) -> None:
        if not self._workspace.picking:
            if self.tool.click(hit):
                return
            if self._frusta and (index := self._camera_at(hit)) is not None:
                self._workspace.look_through(self._frusta.cameras[index].name)
                return
        if hit.source == LOCAL:
            x, y = hit.pixel
            self._workspace.click(hit.camera, int(x), int(y))

    def _touch(self, hit: Hit, modifiers: Modifier) -> None:
        """The mouse is a finger. Ctrl adds one across the centre, to pinch; Shift one beside it, to pan."""

        def put(to: QPointF) -> None:
            x, y = fraction_of(hit.placed, to)
            others = {Modifier.ControlModifier: ((1 - x, 1 - y),), Modifier.ShiftModifier: ((x + 0.1, y),)}
            self.touched.emit(Touch(((x, y), *others.get(modifiers, ())), aspect))

        aspect = hit.placed.width() / hit.placed.height()
        if hit.inside:
            put(hit.position)
            self._drag, self._dragging = put, True
            self._lift = lambda: self.touched.emit(Touch((), aspect))

    def _cursor_at(self, hit: Hit | None) -> Qt.CursorShape:
        if hit is None:
            return Qt.CursorShape.ArrowCursor
        if self._workspace.picking:
            return Qt.CursorShape.CrossCursor
        if self._lit is not None or self._comparison.mirrors(hit.source):
            return Qt.CursorShape.PointingHandCursor
        return Qt.CursorShape.SplitHCursor if self._on_wipe(hit) else self.tool.cursor

    def _on_wipe(self, hit: Hit) -> bool:
        seen = hit.placed.intersected(hit.pane)
        apart = abs(fraction_of(seen, hit.position)[0] - self._comparison.mix) * seen.width()
        return self._comparison.mode == "Wipe" and apart <= WIPE_REACH

    def _cameras_in_sight(self) -> marks.Frusta | None:
        """Through a view they would spoil the comparison, so only a free camera sees them."""
        project, world = self._workspace.project, self._workspace.world
        if not (project and world and self.shows_cameras) or self._comparison.on_photo:
            return None
        if self._frusta is None:
            self._frusta = marks.Frusta(project.cameras, FRUSTUM_RADII * world.bounds.radius)
        return self._frusta

    def _camera_at(self, hit: Hit | None) -> int | None:
        frusta = self._cameras_in_sight()
        return (
            frusta.at(hit.camera, hit.placed, hit.position)
            if frusta and hit and hit.source == LOCAL
            else None
        )

    def _forget_cameras(self) -> None:
        self._frusta = self._lit = None
        self.update()

    def _start_over(self) -> None:
        self._pressed = self._drag = None
        if camera := self._workspace.camera:
            self._aspect = camera.width / camera.height
        self._resized.start()

    def _arrange(self) -> None:
        if self._comparison.mode == "Flicker":
            self._flicker.start()
        else:
            self._flicker.stop()
        if self.settled:
            self._report_room()

    def _report_room(self) -> None:
        size = next(iter(self.panes().values())).size() * self.devicePixelRatio()
        self._comparison.set_room(round(size.width()), round(size.height()))

    def _flip(self) -> None:
        self._flipped = not self._flipped
        self.update()
