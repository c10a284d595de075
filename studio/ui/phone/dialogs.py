"""The Phone panel's dialogs. They gather or show text, and do no work."""

from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFontDatabase, QGuiApplication
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from device.errors import describe
from studio.files import atomic_write
from studio.ui import theme
from studio.ui.widgets import ask_save_path, button, label

_Buttons = QDialogButtonBox.StandardButton


class FormDialog(QDialog):
    """Stays open, with what was typed, until whoever takes `submitted` accepts it or shows a problem."""

    submitted = Signal(list)

    def __init__(
        self, parent: QWidget, title: str, advice: str, examples: Mapping[str, str], verb: str
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        form = QFormLayout(self)
        form.addRow(label(advice, wrap=True))
        self.fields = [QLineEdit(placeholderText=example) for example in examples.values()]
        for caption, field in zip(examples, self.fields, strict=True):
            form.addRow(caption, field)
        self.problem = label(wrap=True)
        self.problem.setStyleSheet(f"color: {theme.BAD}")
        form.addRow(self.problem)
        buttons = QDialogButtonBox(_Buttons.Cancel)
        self.go = buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole)
        self.go.setDefault(True)
        buttons.accepted.connect(self._submit)
        buttons.rejected.connect(self.reject)
        form.addRow(buttons)

    def show_problem(self, text: str) -> None:
        self.problem.setText(text)
        self.go.setEnabled(True)
        self.resize(self.width(), self.heightForWidth(self.width()))

    def _submit(self) -> None:
        self.problem.clear()
        self.go.setEnabled(False)
        self.submitted.emit([field.text().strip() for field in self.fields])


class ReportDialog(QDialog):
    def __init__(self, parent: QWidget, title: str, text: str, file_name: str) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.resize(820, 560)
        self.text = QPlainTextEdit(readOnly=True)
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.text.setPlainText(text)
        self.status = label(muted=True, wrap=True)
        self.save = button("Save…", lambda: self._save(text, file_name))
        buttons = QDialogButtonBox(_Buttons.Close)
        buttons.rejected.connect(self.reject)
        for action in (button("Copy", lambda: QGuiApplication.clipboard().setText(text)), self.save):
            buttons.addButton(action, QDialogButtonBox.ButtonRole.ActionRole)
        layout = QVBoxLayout(self)
        for part in (self.text, self.status, buttons):
            layout.addWidget(part)

    def _save(self, text: str, suggestion: str) -> None:
        if path := ask_save_path(self, "Save the report", "Text (*.txt)", suggestion):
            try:
                with atomic_write(path) as file:
                    file.write(text.encode())
                self.status.setText(f"Saved as {path}")
            except OSError as error:
                self.status.setText(describe(error))
