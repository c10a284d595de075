"""Where the panes lie, and where a picture lies in its pane."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSizeF, Qt

GAP = 2
CAPTION = 24
LARGEST_ZOOM = 64.0


def split(area: QRectF, count: int, aspect: float) -> list[QRectF]:
    """The grid of `count` panes in which pictures of that width over height come out largest."""

    def cell(columns: int) -> QSizeF:
        rows = -(-count // columns)
        width = (area.width() + GAP) // columns - GAP
        return QSizeF(max(width, 1), max((area.height() + GAP) // rows - GAP - CAPTION, 1))

    def picture_width(columns: int) -> float:
        # A row reads better than a column, so it wins unless it is clearly smaller.
        return min(cell(columns).width(), cell(columns).height() * aspect) * (1.25 if columns == count else 1)

    columns = max(range(1, count + 1), key=picture_width, default=1)
    size = cell(columns) if count else QSizeF()
    step = QSizeF(size.width() + GAP, size.height() + GAP + CAPTION)
    corners = (
        QPointF(i % columns * step.width(), i // columns * step.height() + CAPTION) for i in range(count)
    )
    return [QRectF(area.topLeft() + corner, size) for corner in corners]


@dataclass(frozen=True)
class Zoom:
    """Shared by the panes. `x` and `y` are the place, 0 to 1, that a picture shows at its pane's centre."""

    factor: float = 1.0
    x: float = 0.5
    y: float = 0.5

    def place(self, pane: QRectF, width: int, height: int) -> QRectF:
        """Where the whole of a picture lies. It leaves no margin on an axis that it can fill."""
        size = QSizeF(width, height).scaled(pane.size(), Qt.AspectRatioMode.KeepAspectRatio) * self.factor

        def start(room: float, length: float, centre: float) -> float:
            if length <= room:
                return (room - length) / 2
            return min(0.0, max(room - length, room / 2 - centre * length))

        left = start(pane.width(), size.width(), self.x)
        top = start(pane.height(), size.height(), self.y)
        return QRectF(pane.topLeft() + QPointF(left, top), size)

    def moved(self, pane: QRectF, placed: QRectF, grabbed: QPointF, to: QPointF, times: float = 1.0) -> Zoom:
        """Magnified, with the picture's point that was at `grabbed` now at `to`."""
        factor = min(max(self.factor * times, 1.0), LARGEST_ZOOM)
        size = placed.size() * (factor / self.factor)
        held, offset = fraction_of(placed, grabbed), pane.center() - to
        return Zoom(factor, held[0] + offset.x() / size.width(), held[1] + offset.y() / size.height())


def fraction_of(rect: QRectF, point: QPointF) -> tuple[float, float]:
    return (point.x() - rect.left()) / rect.width(), (point.y() - rect.top()) / rect.height()


def point_at(rect: QRectF, x: float, y: float) -> QPointF:
    return QPointF(rect.left() + x * rect.width(), rect.top() + y * rect.height())
