"""The Phone panel. The window owns the phone's thread: this shows what it is told, and asks by signal."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QGridLayout, QPushButton, QVBoxLayout, QWidget

from device.android.telemetry import Sample
from device.errors import UserError
from device.interface import Device
from device.limits import ONEPLUS_12R
from device.navigation import Navigation
from device.progress import Progress
from studio.navigation import scene_navigation
from studio.ui.phone.controls import Controls
from studio.ui.phone.dialogs import FormDialog, ReportDialog
from studio.ui.phone.readout import Readout
from studio.ui.widgets import Section, ask, ask_save_path, button, label
from studio.ui.workspace import Workspace
lazy from device.android.adb import Server
lazy from device.android.manifest import App
lazy from studio.doctor.checks import examine
lazy from studio.export_apk import describe_app, export_apk

_PAIRING = (
    "On the phone, open Settings > Developer options > Wireless debugging, on the same network as this "
    "computer. Its address is at the top. The first time, also tap “Pair device with pairing code”, which "
    "shows a code and another port."
)
_SERVER = (
    "To use a phone on a colleague's computer, first open a tunnel to their adb server:\n\n"
    "    ssh -N -L 5038:localhost:5037 user@their-computer\n\n"
    "Then enter localhost:5038. Leave it empty for this computer's own phones."
)
_EXPORT = "The app holds the scene as edited, with the settings and the view that you have now."


class PhonePanel(QWidget):
    navigation_changed = Signal(object)  # Navigation
    linked_changed = Signal(bool)
    server_changed = Signal(object)  # "host:port", or None for this computer's own
    take_over_requested = Signal()
    remove_requested = Signal()

    def __init__(self, workspace: Workspace, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.server: str | None = None
        self._workspace = workspace
        self._serial: str | None = None
        self._name, self._crash, self._connected = "", "", False

        self.status = label(muted=True, wrap=True)
        self.take_over = button("Take it over", self._take_over, "Disconnects the other user", primary=True)
        self.crash_log = button("The player died: show its log", self._show_crash, icon="mdi6.alert-outline")
        self.readout, self.controls = Readout(), Controls()
        self.controls.changed.connect(self._announce_navigation)
        self.controls.linked.toggled.connect(self.linked_changed)
        layout = QVBoxLayout(self)
        # The read-out comes last, since its reasons come and go, and would move the controls about.
        parts = self.status, self.take_over, self.crash_log, self.controls, self._tools(), self.readout
        for part in parts:
            layout.addWidget(part)
        layout.addStretch()

        workspace.scene_changed.connect(self._announce_navigation)
        workspace.load_changed.connect(self._enable)
        self.show_crash("")
        self.take_over.hide()
        self.show_phone(None)

    @property
    def navigation(self) -> Navigation:
        world, camera, chosen = self._workspace.world, self._workspace.camera, self.controls.chosen()
        return scene_navigation(world.bounds, world.up, camera, chosen) if world and camera else chosen

    @property
    def linked(self) -> bool:
        return self.controls.linked.isChecked()

    def show_phone(self, serial: str | None, name: str = "", connected: bool = False) -> None:
        if serial != self._serial or connected:
            self.take_over.hide()
        if serial != self._serial or not connected:
            self.readout.clear()
        self._serial, self._name, self._connected = serial, name or serial or "", connected
        self.readout.heading.setText(self._name)
        self.readout.setVisible(connected)
        self.status.setVisible(not connected)
        if self.take_over.isHidden():
            plug_in = "No phone. Switch on USB debugging in its developer options, and plug it in."
            self.status.setText(f"Press Deploy to show the scene on {self._name}." if serial else plug_in)
        self._enable()

    def show_busy(self, user: str | None) -> None:
        self.take_over.setVisible(user is not None)
        if user is None:
            self.show_phone(self._serial, self._name, self._connected)
        else:
            self.status.setText(f"{self._name or 'The phone'} is in use by {user}.")
            self.status.show()

    def show_screen(self, fps: float, refresh_hz: float, scale: float) -> None:
        self.readout.show_screen(fps, refresh_hz, scale)

    def show_telemetry(self, sample: Sample) -> None:
        self.readout.show_sample(sample)

    def show_crash(self, text: str) -> None:
        self._crash = text
        self.crash_log.setVisible(bool(text))

    def _tools(self) -> Section:
        section, grid = Section("Tools"), QGridLayout()
        grid.setSpacing(4)
        self.tools: dict[str, tuple[QPushButton, QAction]] = {}
        entries: list[tuple[str, str, str, Callable[[], object]]] = [
            ("pair", "Wireless…", "Connect a phone over Wi-Fi…", self._ask_pairing),
            ("server", "Shared phone…", "Use another adb server…", self._ask_server),
            ("export", "Export APK…", "Export the scene as an Android app…", self._ask_export),
            ("doctor", "Doctor", "Check this computer and the phone", self._examine),
            ("remove", "Remove from phone…", "Remove Splatscope from the phone…", self._remove),
        ]
        for index, (key, short, long, act) in enumerate(entries):
            action = QAction(long, self)
            action.triggered.connect(lambda _=False, act=act: act())
            self.addAction(action)
            self.tools[key] = button(short, act, long.rstrip("…")), action
            grid.addWidget(self.tools[key][0], index // 2, index % 2, 1, 2 if key == "remove" else 1)
        section.form.addRow(grid)
        return section

    def _enable(self) -> None:
        for key, enabled in (("export", self._workspace.load is not None), ("remove", bool(self._serial))):
            for part in self.tools[key]:
                part.setEnabled(enabled)

    def _announce_navigation(self) -> None:
        self.navigation_changed.emit(self.navigation)

    def _take_over(self) -> None:
        self.show_busy(None)
        self.take_over_requested.emit()

    def _show_crash(self) -> None:
        ReportDialog(self, "The phone's crash log", self._crash, "splatscope-crash.txt").show()

    def _remove(self) -> None:
        if ask(self, f"Remove Splatscope's player and its stored scenes from {self._name}?", "Remove"):
            self.remove_requested.emit()

    def _work_for(
        self, dialog: FormDialog, title: str, work: Callable[[], object], done: Callable[..., object]
    ) -> None:
        def finish(result: object) -> None:
            dialog.accept()
            done(result)

        job = self._workspace.jobs.start(title, lambda _: work(), finish, dialog.show_problem, quiet=True)
        dialog.finished.connect(lambda _: job.cancel())

    def _ask_pairing(self) -> None:
        examples = {
            "Address": "192.168.1.20:41235",
            "Pairing address": "192.168.1.20:37099",
            "Pairing code": "123456",
        }
        dialog = FormDialog(self, "Connect a phone over Wi-Fi", _PAIRING, examples, "Connect")

        def connect(typed: list[str]) -> None:
            work = partial(_connect_wirelessly, self.server, *typed)
            self._work_for(dialog, "Connecting", work, self._workspace.tell)

        dialog.submitted.connect(connect)
        dialog.open()

    def _ask_server(self) -> None:
        dialog = FormDialog(self, "Use another adb server", _SERVER, {"Server": "localhost:5038"}, "Use it")
        dialog.fields[0].setText(self.server or "")

        def use(address: str | None) -> None:
            self.server = address
            self.server_changed.emit(address)

        dialog.submitted.connect(
            lambda typed: self._work_for(
                dialog, "Asking the server", partial(_reachable, typed[0] or None), use
            )
        )
        dialog.open()

    def _ask_export(self) -> None:
        examples = {"App name": "My garden", "Package": "made from the name"}
        dialog = FormDialog(self, "Export an Android app", _EXPORT, examples, "Export…")

        def describe(name: str, package: str) -> App:
            return describe_app(name, package or None)

        dialog.submitted.connect(
            lambda typed: self._work_for(dialog, "", partial(describe, *typed), self._export)
        )
        dialog.open()

    def _export(self, app: App) -> None:
        workspace, navigation = self._workspace, self.navigation
        load, camera = workspace.load, workspace.camera
        name = "".join(letter if letter.isalnum() else "-" for letter in app.label)
        path = ask_save_path(self, "Export an Android app", "Android app (*.apk)", f"{name}.apk")
        if path and load and camera:
            limits = load.limits or ONEPLUS_12R
            work = partial(export_apk, path, app, load.scene, camera, navigation, load.settings, limits)
            workspace.jobs.start("Exporting the app", work, lambda _: workspace.tell(f"Exported {path}"))

    def _examine(self) -> None:
        server, serial = self.server, self._serial

        def work(progress: Progress, device: Device | None = None) -> str:
            return examine(server, serial, device, progress).text()

        def show(text: str) -> None:
            ReportDialog(self, "Doctor", text, "splatscope-report.txt").show()

        if self._connected and self._workspace.phone:
            self._workspace.phone.borrow("Checking", lambda device, progress: work(progress, device), show)
        else:
            self._workspace.jobs.start("Checking", work, show, key="doctor")


def _connect_wirelessly(server: str | None, address: str, pairing_address: str, code: str) -> str:
    if not address or bool(pairing_address) != bool(code):
        raise UserError(
            "Enter the phone's address and, the first time, both the pairing address and the code."
        )
    adb = Server(server)
    if code:
        adb.pair(pairing_address, code)
    return adb.connect(address)


def _reachable(address: str | None) -> str | None:
    Server(address).phones()
    return address
