"""The small pieces that every panel is made of. None of them reads its text as markup."""

import html
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QKeySequence, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QComboBox,
    QDoubleSpinBox,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QInputDialog,
    QLabel,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QStyle,
    QStyleOptionComboBox,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from studio.ui import theme

_FOLDER = "folder"


def label(text: str = "", *, muted: bool = False, wrap: bool = False, heading: bool = False) -> QLabel:
    made = QLabel()
    made.setTextFormat(Qt.TextFormat.PlainText)
    made.setText(text)
    made.setWordWrap(wrap)
    made.setProperty("muted", muted)
    made.setProperty("heading", heading)
    return made


class Elided(QLabel):
    """A line or two that give way, ending in an ellipsis, so that their text never widens the window."""

    def __init__(self, *, muted: bool = False, lines: int = 1) -> None:
        super().__init__()
        self._lines = lines
        self._colour = QColor(theme.MUTED if muted else theme.TEXT)
        self.setTextFormat(Qt.TextFormat.PlainText)

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self._lines * self.fontMetrics().height())

    def shown(self) -> list[str]:
        metrics, lines = self.fontMetrics(), [""]
        for word in self.text().split(" "):
            if len(lines) < self._lines and metrics.horizontalAdvance(lines[-1] + word) > self.width():
                lines.append("")
            lines[-1] += word + " "
        return [metrics.elidedText(line[:-1], Qt.TextElideMode.ElideRight, self.width()) for line in lines]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setPen(self._colour)
            painter.drawText(self.rect(), self.alignment(), "\n".join(self.shown()))


def plain_tip(text: str) -> str:
    """A tooltip that shows `text` as it is, wrapped. Qt would otherwise guess whether it is markup."""
    return f'<p style="white-space: pre-wrap">{html.escape(text)}</p>' if text else ""


def button(
    text: str, clicked: Callable[[], object], tip: str = "", icon: str = "", *, primary: bool = False
) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(plain_tip(tip))
    made.setProperty("primary", primary)
    if icon:
        made.setIcon(theme.icon(icon))
    made.clicked.connect(lambda: clicked())
    return made


def cross(tip: str, clicked: Callable[[], object]) -> QToolButton:
    made = QToolButton(autoRaise=True)
    made.setIcon(theme.icon("mdi6.close", theme.MUTED))
    made.setToolTip(tip)
    made.setAccessibleName(tip)
    made.setFixedSize(20, 20)
    made.clicked.connect(lambda: clicked())
    return made


def row(*widgets: QWidget) -> QHBoxLayout:
    layout = QHBoxLayout()
    layout.setSpacing(4)
    for widget in widgets:
        layout.addWidget(widget)
    return layout


class Section(QWidget):
    """A heading over a form."""

    def __init__(self, title: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.heading = label(title, heading=True)
        self.form = QFormLayout(self)
        self.form.setContentsMargins(0, 2, 0, 6)
        self.form.setVerticalSpacing(5)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.form.addRow(self.heading)


class Empty(QWidget):
    """Stands where there is nothing to show yet, and says what to do next."""

    def __init__(self, icon: str, text: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        picture = QLabel()
        picture.setPixmap(theme.icon(icon, theme.DISABLED).pixmap(QSize(40, 40), self.devicePixelRatio()))
        self.text = label(text, muted=True, wrap=True)
        layout = QVBoxLayout(self)
        layout.addStretch()
        for part in (picture, self.text):
            part.setAlignment(Qt.AlignmentFlag.AlignCenter)
            layout.addWidget(part)
        layout.addStretch()


class NumberBox(QDoubleSpinBox):
    """`edited` is the user's doing only, once a number is whole; `show_value` never emits it."""

    edited = Signal(float)

    def __init__(
        self, low: float, high: float, step: float = 1.0, decimals: int = 2, suffix: str = ""
    ) -> None:
        super().__init__()
        self.setDecimals(decimals)
        self.setRange(low, high)
        self.setSingleStep(step)
        self.setSuffix(suffix)
        self.setKeyboardTracking(False)
        self.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        # A wide range must not widen the panel.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setMinimumWidth(56)
        self.valueChanged.connect(self.edited)

    def show_value(self, value: float) -> None:
        if round(value, self.decimals()) != self.value():  # else keep what is being typed
            with QSignalBlocker(self):
                self.setValue(value)

    def event(self, event: QEvent) -> bool:
        """Undo and Redo are the project's, also while the field has the keys."""
        undoing = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and any(map(event.matches, undoing))
        ):
            event.ignore()
            return True
        return super().event(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Scrolling through a panel must not edit what passes under the pointer."""
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class Choice(QComboBox):
    """One of some values, each with its caption. `chosen` is the user's doing only."""

    chosen = Signal(object)

    def __init__(self, captions: Mapping[Any, str], tip: str = "") -> None:
        super().__init__()
        self.setToolTip(plain_tip(tip))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.offer(captions)
        self.activated.connect(lambda index: self.chosen.emit(self.values[index]))

    def offer(self, captions: Mapping[Any, str]) -> None:
        self.values = list(captions)
        self.clear()
        self.addItems(list(captions.values()))

    def value(self) -> Any:
        return self.values[self.currentIndex()] if self.currentIndex() >= 0 else None

    def show_value(self, value: object) -> None:
        self.setCurrentIndex(self.values.index(value) if value in self.values else -1)

    def initStyleOption(self, option: QStyleOptionComboBox) -> None:
        """A long caption ends in an ellipsis, where Qt would cut it through a letter."""
        super().initStyleOption(option)
        field = self.style().subControlRect(
            QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField, self
        )
        cut = Qt.TextElideMode.ElideRight
        option.currentText = self.fontMetrics().elidedText(option.currentText, cut, field.width() - 2)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def start_dialogs_in(window: QWidget, folder: Path) -> None:
    """For the file dialogs of the window and of all that belongs to it."""
    window.setProperty(_FOLDER, str(folder))


def _start(widget: QWidget | None) -> Path:
    if widget is None:
        return Path.home()
    return Path(widget.property(_FOLDER) or _start(widget.parentWidget()))


def ask_open_path(parent: QWidget, title: str, kinds: str) -> Path | None:
    name, _ = QFileDialog.getOpenFileName(parent, title, str(_start(parent)), kinds)
    return Path(name) if name else None


def ask_folder(parent: QWidget, title: str) -> Path | None:
    name = QFileDialog.getExistingDirectory(parent, title, str(_start(parent)))
    return Path(name) if name else None


def ask_save_path(parent: QWidget, title: str, kinds: str, suggestion: str) -> Path | None:
    """A name typed with no suffix gets the suggestion's before the dialog asks about replacing a file."""
    dialog = QFileDialog(parent, title, str(_start(parent) / suggestion), kinds)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(Path(suggestion).suffix.lstrip("."))
    chosen = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return chosen


def ask(parent: QWidget, question: str, *answers: str) -> str | None:
    """The answer that the user chose, or None for Cancel. The first is the default."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "Splatscope", "", QMessageBox.StandardButton.Cancel, parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(question)
    buttons = [box.addButton(answer, QMessageBox.ButtonRole.AcceptRole) for answer in answers]
    box.setDefaultButton(buttons[0])
    box.exec()
    chosen = [answer for answer, made in zip(answers, buttons, strict=True) if made is box.clickedButton()]
    box.deleteLater()
    return chosen[0] if chosen else None


def ask_text(parent: QWidget, title: str, prompt: str, text: str = "") -> str | None:
    """`prompt` is the product's own words: Qt may read it as markup."""
    answer, accepted = QInputDialog.getText(parent, title, prompt, text=text)
    return answer.strip() if accepted else None
