"""A dialog whose work runs on the threads that own the devices, with progress and Cancel."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QDialog, QProgressBar, QPushButton, QVBoxLayout, QWidget

from device.errors import EXPECTED, UserError, describe
from device.interface import Device
from device.limits import ONEPLUS_12R, Limits
from device.progress import Progress
from studio.measure.paths import PHONE_SIZE, Size
from studio.measure.standard import Subject
from studio.project.model import Project
from studio.render.settings import Settings
from studio.ui import theme
from studio.ui.jobs import Jobs
from studio.ui.profile.host import Host
from studio.ui.widgets import Choice, NumberBox, button, label, row


class _OnDevice(Executor):
    """Runs one call on a device's thread, where `device` is then set."""

    def __init__(self, host: Host, serial: str) -> None:
        self._host, self._serial = host, serial

    def submit[T](self, call: Callable[..., T], /, *args: Any, **keywords: Any) -> Future[T]:
        future: Future[T] = Future()

        def job(device: Device) -> None:
            self.device = device
            try:
                future.set_result(call(*args, **keywords))
            except Exception as error:
                future.set_exception(error)

        self._host.run_on(
            self._serial, job, lambda error: None if future.done() else future.set_exception(error)
        )
        return future


class WorkDialog(QDialog):
    """Put widgets in `body`, and make the buttons that start work with `starter`."""

    def __init__(self, host: Host, title: str, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.host = host
        self.setWindowTitle(title)
        self.jobs = Jobs(self)
        self.jobs.changed.connect(self._show_progress)
        self.jobs.failed.connect(self.complain)
        self._starters: list[QPushButton] = []
        self.message = label(wrap=True)
        self.message.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._step, self._bar = label(muted=True, wrap=True), QProgressBar()
        self._step.setMinimumHeight(2 * self.fontMetrics().height())  # so that a long step moves nothing
        self._bar.setTextVisible(False)
        self._bar.setFixedSize(160, 8)
        self.cancel_button = button("Cancel", self.cancel)
        self.footer = row(self._bar, self.cancel_button)
        self.footer.insertWidget(0, self._step, 1)
        self.body = QVBoxLayout()
        layout = QVBoxLayout(self)
        layout.addLayout(self.body, 1)
        layout.addWidget(self.message)
        layout.addLayout(self.footer)
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._show_progress)
        self.finished.connect(self.cancel)
        self._show_progress()

    @property
    def busy(self) -> bool:
        return bool(self.jobs.running)

    def starter(
        self, text: str, start: Callable[[], object], tip: str = "", primary: bool = False
    ) -> QPushButton:
        """A button that rests while there is work, and shows what is wrong with the user's input."""

        def clicked() -> None:
            self.say("")
            try:
                start()
            except EXPECTED as error:
                self.complain(describe(error))

        made = button(text, clicked, tip, primary=primary)
        made.setAutoDefault(False)
        self._starters.append(made)
        return made

    def on_device[T](
        self,
        serial: str,
        work: Callable[[Device, Progress], T],
        done: Callable[[T], object],
        failed: Callable[[str], object] | None = None,
    ) -> None:
        thread = _OnDevice(self.host, serial)
        self.jobs.start(device_caption(serial), lambda p: work(thread.device, p), done, failed, on=thread)

    def project(self) -> Project:
        project = self.host.project()
        if project is None:
            raise UserError("Open a scene first.")
        return project

    def cancel(self) -> None:
        for job in self.jobs.running:
            job.cancel()

    def say(self, text: str, colour: str = theme.TEXT) -> None:
        self.message.setText(text)
        self.message.setStyleSheet(f"color: {colour}")

    def complain(self, text: str) -> None:
        self.say(text, theme.BAD)

    def _show_progress(self) -> None:
        running = self.jobs.running
        for widget in (self._bar, self.cancel_button):
            widget.setVisible(self.busy)
        for starter in self._starters:
            starter.setEnabled(not self.busy and starter.property("ready") is not False)
        steps = ("Stopping" if job.cancelled else f"{job.title}: {job.step or 'Starting'}" for job in running)
        self._step.setText("\n".join(steps))
        if running:
            self._bar.setValue(round(100 * min(job.fraction or 0 for job in running)))
            self._timer.start(100)
        else:
            self._timer.stop()

    def set_ready(self, starter: QPushButton, ready: bool) -> None:
        starter.setProperty("ready", ready)
        self._show_progress()


class DeviceChoice(Choice):
    """Phones come and go, so it asks for the list each time that it is shown or opened."""

    def __init__(self, host: Host) -> None:
        super().__init__({})
        self._host = host
        self.refresh()

    def refresh(self) -> None:
        chosen, serials = self.value(), self._host.devices()
        self.offer({serial: device_caption(serial) for serial in serials})
        self.show_value(chosen if chosen in serials else serials[0])

    def showPopup(self) -> None:
        self.refresh()
        super().showPopup()


class SizeFields(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.sides = [NumberBox(16, ONEPLUS_12R.image_size, 1, 0, " px") for _ in PHONE_SIZE]
        self.show_value(PHONE_SIZE)
        layout = row(self.sides[0], label("×"), self.sides[1])
        layout.setContentsMargins(0, 0, 0, 0)
        for index in (0, 2):
            layout.setStretch(index, 1)
        self.setLayout(layout)

    def value(self) -> Size:
        return round(self.sides[0].value()), round(self.sides[1].value())

    def show_value(self, size: Size) -> None:
        for box, side in zip(self.sides, size, strict=True):
            box.show_value(side)


def limits_choice() -> Choice:
    captions = {None: "The device's own", ONEPLUS_12R: "OnePlus 12R"}
    return Choice(captions, "Build the plan that this phone would run, on any device")


def device_caption(serial: str) -> str:
    return "This computer" if serial == "local" else serial


def load_subject(project: Project, limits: Limits | None, progress: Progress) -> Subject:
    return Subject(project, project.load_scene(progress), in_colour(project.settings), limits)


def in_colour(settings: Settings) -> Settings:
    """A heat map or a depth view that is on in the window is not what anyone means to measure."""
    return replace(settings, shading="colour")


def show_in_browser(path: Path) -> None:
    QDesktopServices.openUrl(QUrl.fromLocalFile(str(path.resolve())))
