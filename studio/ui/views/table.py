"""The rows of the Views list: the project's cameras, then its photos that have no pose."""

from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from studio.cameras.model import Camera
from studio.ui import theme
from studio.ui.views.scores import ScoreBook
from studio.ui.views.thumbnails import Thumbnails
from studio.ui.widgets import plain_tip
from studio.ui.workspace import Workspace

Role = Qt.ItemDataRole
Index = QModelIndex | QPersistentModelIndex
Row = Camera | Path
NAME, PSNR, SSIM = range(3)
HEADERS = ("View", "PSNR", "SSIM")
THUMBNAIL = QSize(52, 39)


def name_of(row: Row) -> str:
    return row.name


def photo_of(row: Row) -> Path | None:
    return row.photo if isinstance(row, Camera) else row


def standing_of(row: Row) -> str:
    if not isinstance(row, Camera):
        return "no pose"
    return ", ".join([row.split or "extra", *["no photo"] * (not row.photo), *["fitted"] * row.fitted])


class ViewTable(QAbstractTableModel):
    """It sorts for itself: a proxy model would call back into Python for every comparison."""

    def __init__(self, workspace: Workspace, book: ScoreBook) -> None:
        super().__init__(workspace)
        self.rows: list[Row] = []
        self._workspace, self._book = workspace, book
        self._split = "all"
        self._order = (NAME, Qt.SortOrder.AscendingOrder)
        workspace.project_changed.connect(self._follow)

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return len(HEADERS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        return (
            HEADERS[section]
            if role == Role.DisplayRole and orientation == Qt.Orientation.Horizontal
            else None
        )

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role not in (Role.DisplayRole, Role.ToolTipRole):
            return None
        row = self.rows[index.row()]
        mark = self._book.mark(row) if isinstance(row, Camera) else None
        if role == Role.ToolTipRole:
            lines = [row.name, str(photo_of(row) or "It has no photo.")]
            if mark:
                lines.append(f"Scored on {mark.device}")
            if not isinstance(row, Camera):
                lines.append("Double-click to find its pose.")
            elif row.fitted:
                lines.append("Its pose was fitted to its photo, so its score does not compare with papers.")
            return plain_tip("\n".join(lines))
        return (row.name, mark and f"{mark.psnr:.2f}", mark and f"{mark.ssim:.3f}")[index.column()]

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._order = (column, order)
        self.rebuild()

    def set_split(self, split: str) -> None:
        self._split = split
        self.rebuild()

    def rebuild(self) -> None:
        column, order = self._order
        falling = order == Qt.SortOrder.DescendingOrder
        rows = sorted(self._wanted(), key=name_of, reverse=falling and column == NAME)
        if column != NAME:

            def rank(row: Row) -> float:
                mark = self._book.mark(row) if isinstance(row, Camera) else None
                return (
                    float("inf") if mark is None else (mark.psnr, mark.ssim)[column - 1] * (1 - 2 * falling)
                )

            rows.sort(key=rank)
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def _wanted(self) -> list[Row]:
        project = self._workspace.project
        if project is None:
            return []
        cameras = [camera for camera in project.cameras if self._split in ("all", camera.split)]
        return [*cameras, *(project.unposed_photos if self._split == "all" else ())]

    def _follow(self) -> None:
        """Rows keep their places through an edit, so that the one being worked on stays in sight."""

        def identity(row: Row) -> object:
            return row.name if isinstance(row, Camera) else row

        wanted = {identity(row): row for row in self._wanted()}
        if self.rows and wanted.keys() == set(map(identity, self.rows)):
            self.rows = [wanted[identity(row)] for row in self.rows]
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.rows) - 1, SSIM))
        else:
            self.rebuild()


class Cell(QStyledItemDelegate):
    """A score, or the thumbnail with the name over the split beside it.

    Qt's own delegate would ask the model for seven roles of each cell, and wait for the GIL each time.
    """

    def __init__(self, table: ViewTable, thumbnails: Thumbnails) -> None:
        super().__init__(table)
        self._table, self._thumbnails = table, thumbnails

    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        pass  # Qt then paints the selection alone.

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        painter.save()
        if index.column() == NAME:
            self._paint_name(painter, option, self._table.rows[index.row()])
        elif score := self._table.data(index):
            painter.setPen(QColor(theme.TEXT))
            painter.drawText(option.rect, Qt.AlignmentFlag.AlignCenter, score)
        painter.restore()

    def _paint_name(self, painter: QPainter, option: QStyleOptionViewItem, row: Row) -> None:
        cell = option.rect
        slot = QRect(cell.left() + 4, cell.top() + 2, THUMBNAIL.width(), THUMBNAIL.height())
        if (photo := photo_of(row)) and (image := self._thumbnails.get(photo)):
            placed = QRect(slot.topLeft(), image.size().scaled(THUMBNAIL, Qt.AspectRatioMode.KeepAspectRatio))
            placed.moveCenter(slot.center())
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(placed, image)
        else:
            painter.fillRect(slot, QColor(theme.PANEL))
        line = QRect(slot.right() + 7, slot.top() + 2, cell.right() - slot.right() - 7, slot.height() // 2)
        is_test = isinstance(row, Camera) and row.split == "test"
        for text, colour, cut in (
            (row.name, theme.TEXT, Qt.TextElideMode.ElideMiddle),
            (standing_of(row), theme.WARN if is_test else theme.MUTED, Qt.TextElideMode.ElideRight),
        ):
            painter.setPen(QColor(colour))
            fitting = option.fontMetrics.elidedText(text, cut, line.width())
            painter.drawText(line, Qt.AlignmentFlag.AlignVCenter, fitting)
            line.translate(0, line.height() - 2)
