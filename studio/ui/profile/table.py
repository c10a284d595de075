"""Read-only tables of figures."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from studio.measure.noise import Change, change_rows
from studio.ui import theme


class Table(QTableWidget):
    def __init__(self, hint: str = "") -> None:
        """`hint` stands in the table until it has been filled."""
        super().__init__()
        self._hint = hint
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.setShowGrid(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().lineSpacing() + 8)
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setStretchLastSection(True)
        self.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.columnCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(theme.MUTED))
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, self._hint)

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        """The first row is the heading."""
        self.clear()
        self.setColumnCount(len(rows[0]))
        self.setRowCount(len(rows) - 1)
        self.setHorizontalHeaderLabels(list(rows[0]))
        for y, row in enumerate(rows[1:]):
            for x, text in enumerate(row):
                self.setItem(y, x, QTableWidgetItem(text))

    def show_changes(self, changes: Mapping[str, Change]) -> None:
        rows = change_rows(changes)
        self.show_rows(rows)
        for y, change in enumerate(changes.values()):
            shade = theme.MUTED if not change.real else theme.BAD if change.difference > 0 else theme.GOOD
            if verdict := self.item(y, len(rows[0]) - 1):
                verdict.setForeground(QColor(shade))
