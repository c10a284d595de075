"""Paints the stage's panes: their pictures, captions and messages."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from studio.ui import theme
from studio.ui.pictures import Picture
from studio.ui.stage.blends import FULL_HEAT
from studio.ui.stage.comparison import (
    LOCAL,
    PHONE,
    PHOTO,
    SECOND,
    SIDE_BY_SIDE,
    SOURCES,
    Comparison,
    Likeness,
)
from studio.ui.stage.geometry import CAPTION
from studio.ui.stage.marks import paint_tag
from studio.ui.stage.sketches import DOTTED, WARPED

Align = Qt.AlignmentFlag
CRISP_FROM = 3.0
"""Magnified this much, pixels are shown as squares."""


def paint_pane(
    painter: QPainter, comparison: Comparison, source: str, pane: QRectF, placed: QRectF | None, flipped: bool
) -> None:
    """`flipped` is the phase of the flicker."""
    overlaid = comparison.mode != SIDE_BY_SIDE
    title, detail = SOURCES[source], detail_text(comparison, source)
    likeness = comparison.likeness.get(source)
    if overlaid:
        title, likeness = (
            " and ".join(SOURCES[s] for s in comparison.shown),
            next(iter(comparison.likeness.values()), None),
        )
        if PHOTO in comparison.shown:
            detail = message_text(comparison, PHOTO) or detail_text(comparison, PHOTO)
    paint_caption(painter, pane, title, detail, score_text(likeness if comparison.scoring else None))
    picture = comparison.picture(source)
    painter.setClipRect(pane)
    if picture and placed:
        both = len(comparison.shown) == 2 and all(comparison.picture(s) for s in comparison.shown)
        if overlaid and both and (comparison.on_photo or PHOTO not in comparison.shown):
            paint_overlaid(painter, comparison, pane, placed, flipped)
        else:
            paint_picture(painter, picture, placed, pane)
    if message := message_text(comparison, source):
        paint_message(painter, pane, message, picture is not None)
    painter.setClipping(False)


def paint_picture(painter: QPainter, picture: Picture, placed: QRectF, within: QRectF) -> None:
    needed = placed.width() * painter.device().devicePixelRatio()
    image = next((each for each in reversed(picture.images) if each.width() >= needed), picture.images[0])
    seen = placed.intersected(within)
    if seen.isEmpty():
        return
    x, y = image.width() / placed.width(), image.height() / placed.height()
    part = QRectF(
        (seen.left() - placed.left()) * x,
        (seen.top() - placed.top()) * y,
        seen.width() * x,
        seen.height() * y,
    )
    smooth = picture.draft or x * CRISP_FROM > 1
    painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
    painter.drawImage(seen, image, part)


def paint_caption(painter: QPainter, pane: QRectF, title: str, detail: str, score: str) -> None:
    bar = QRectF(pane.left(), pane.top() - CAPTION, pane.width(), CAPTION)
    painter.fillRect(bar, QColor(theme.PANEL))
    room, metrics = bar.adjusted(8, 0, -8, 0), painter.fontMetrics()
    painter.setPen(QColor(theme.ACCENT))
    painter.drawText(room, Align.AlignRight | Align.AlignVCenter, score)
    room.setRight(room.right() - metrics.horizontalAdvance(score) - 6)
    for text, colour in ((title, theme.TEXT), (detail, theme.MUTED)):
        if room.width() > 30:
            painter.setPen(QColor(colour))
            fitting = metrics.elidedText(text, Qt.TextElideMode.ElideRight, int(room.width()))
            painter.drawText(room, Align.AlignLeft | Align.AlignVCenter, fitting)
            room.setLeft(room.left() + metrics.horizontalAdvance(text) + 10)


def paint_message(painter: QPainter, pane: QRectF, text: str, over_picture: bool) -> None:
    """A list is ranged left, and anything else is centred."""
    flags = int(Align.AlignLeft if "\n" in text else Align.AlignCenter) | int(Qt.TextFlag.TextWordWrap)
    room = painter.boundingRect(pane.adjusted(16, 0, -16, 0), flags, text).adjusted(0, 0, 2, 0)
    room.moveCenter(pane.center())
    if over_picture:
        painter.fillRect(pane, QColor(0, 0, 0, 170))
    painter.setPen(QColor(theme.TEXT if over_picture else theme.MUTED))
    painter.drawText(room, flags, text)


def paint_overlaid(
    painter: QPainter, comparison: Comparison, pane: QRectF, placed: QRectF, flipped: bool
) -> None:
    """The comparison's two pictures in one pane."""
    sources, mode = comparison.pair, comparison.mode
    first, second = (comparison.picture(source) for source in sources)
    assert first is not None and second is not None
    likeness = next(iter(comparison.likeness.values()), None)
    seen, white = placed.intersected(pane), QColor(theme.TEXT)
    corner = seen.topLeft() + QPointF(6, 6)
    if mode == "Flicker":
        paint_picture(painter, second if flipped else first, placed, pane)
        paint_tag(painter, corner, SOURCES[sources[flipped]], white)
    elif mode == "Blend":
        paint_picture(painter, first, placed, pane)
        painter.setOpacity(comparison.mix)
        paint_picture(painter, second, placed, pane)
        painter.setOpacity(1)
    elif mode == "Wipe":
        edge = seen.left() + comparison.mix * seen.width()
        paint_picture(painter, first, placed, pane)
        paint_picture(painter, second, placed, QRectF(QPointF(edge, pane.top()), pane.bottomRight()))
        painter.setPen(QPen(white, 1))
        painter.drawLine(QPointF(edge, seen.top()), QPointF(edge, seen.bottom()))
        painter.setBrush(QColor(theme.PANEL))
        painter.drawEllipse(QPointF(edge, seen.center().y()), 8, 8)
        paint_tag(painter, corner, SOURCES[sources[0]], white)
        width = painter.fontMetrics().horizontalAdvance(SOURCES[sources[1]])
        paint_tag(painter, QPointF(seen.right() - width - 16, corner.y()), SOURCES[sources[1]], white)
    elif likeness and likeness.blend:
        paint_picture(painter, likeness.blend, placed, pane)
        other = next(source for source in sources if source != comparison.reference)
        key = f"Magenta: {SOURCES[comparison.reference]}   Green: {SOURCES[other]}   White: both"
        if mode == "Difference":
            key = f"Black: equal   Yellow: {FULL_HEAT} levels apart or more"
        paint_tag(painter, corner, key, white)
    else:
        paint_picture(painter, second, placed, pane)


def score_text(likeness: Likeness | None) -> str:
    if likeness is None or DOTTED in (likeness.picture.origin, likeness.reference.origin):
        return ""
    return f"{'draft: ' * likeness.rough}{likeness.psnr:.2f} dB"


def detail_text(comparison: Comparison, source: str) -> str:
    workspace = comparison.workspace
    if source == PHOTO:
        name = workspace.view.name if workspace.view else ""
        return name if workspace.at_view or not name else f"{name}: press Home to go back"
    if (picture := comparison.picture(source)) and picture.origin in (DOTTED, WARPED):
        return "a sketch, until the frame is drawn"
    if source == LOCAL and workspace.previewing:
        return "highlighting"
    return comparison.second_name if source == SECOND else comparison.stations[source].name


def message_text(comparison: Comparison, source: str) -> str:
    """What a pane says instead of its picture, or over an old one."""
    view, picture = comparison.workspace.view, comparison.picture(source)
    if source != PHOTO:
        station = comparison.stations[source]
        steps = [*station.steps, *["Drawing the first frame"] * station.ready]
        *done, current = steps or ["Connecting" if source == PHONE else "Loading the scene"]
        waiting = "\n".join([*(f"✓ {step}" for step in done), f"{current}…"])
        if station.problem or picture is None:
            return station.problem or waiting
        unseen = picture.timing and picture.timing.counters.get("visible") == 0
        return "No splat is in view. Press F to see the whole scene." if unseen else ""
    if picture or comparison.photo.loading:
        return ""
    return comparison.photo.problem or ("This view has no photo." if view else "Choose a view in the list.")
