"""Runs a standard benchmark on one device or several, and shows its table."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QFormLayout, QHBoxLayout, QListWidget, QListWidgetItem, QWidget

from device.errors import UserError
from device.interface import Device
from device.progress import Progress
from studio.measure.conditions import COOL_DOWN_S, WIRELESS_ADVICE
from studio.measure.lap import Method
from studio.measure.recording import Recording
from studio.measure.recording_files import SUFFIX, read_recording
from studio.measure.report import Report, Work
from studio.measure.report_tables import caption, headline, remarks
from studio.measure.standard import SWEEPS, Run, sweep, tour
from studio.measure.suite import SUSTAIN_S, Suite, run_suite
from studio.ui.profile.dialog import (
    SizeFields,
    WorkDialog,
    device_caption,
    limits_choice,
    load_subject,
    show_in_browser,
)
from studio.ui.profile.host import Host
from studio.ui.profile.table import Table
from studio.ui.widgets import Choice, NumberBox, ask_folder, ask_open_path, ask_save_path, button, label, row

_KINDS = {"tour": "Moving camera", "sweep": "Sweeps of TR 26.958", "suite": "Suite of trained scenes"}
_ROUTES = {"views": "Along the views", "orbit": "Orbit", "recorded": "Recorded"}
_CHECKED, _SERIAL = Qt.CheckState.Checked, Qt.ItemDataRole.UserRole
_RECORD_MS = 33


class BenchmarkDialog(WorkDialog):
    def __init__(self, host: Host, parent: QWidget | None = None) -> None:
        super().__init__(host, "Benchmark", parent)
        self.report: Report | None = None
        self.recorded: Recording | None = None
        self.folders: dict[str, Path] = {}

        self.kind, self.route = Choice(_KINDS), Choice(_ROUTES)
        self.kind.chosen.connect(self.show_kind)
        self.record = button(
            "Record", self._toggle_recording, "Move the view, by mouse or on the phone, then stop"
        )
        self.record.setCheckable(True)
        self._recorder = QTimer(self)
        self._recorder.timeout.connect(self._record_camera)
        self.finished.connect(self._recorder.stop)
        self._route_row = row(
            self.route, self.record, self.starter("Open…", self._open_path, "Follow a recording")
        )
        self._folder_buttons = {
            key: button("Choose…", partial(self._ask_folder, key)) for key in ("scenes", "photos")
        }
        self.devices = QListWidget()
        self.devices.setFixedHeight(4 * self.fontMetrics().lineSpacing())
        self.size_fields, self.limits = SizeFields(), limits_choice()
        self.seconds, self.warm_up, self.sustain, self.cool_down = (
            NumberBox(0, 86400, 1, 1, " s") for _ in range(4)
        )
        self.seconds.setMinimum(0.1)
        for box, value in (
            (self.seconds, Method.seconds),
            (self.warm_up, Method.warm_up_s),
            (self.sustain, SUSTAIN_S),
            (self.cool_down, COOL_DOWN_S),
        ):
            box.show_value(value)
        self.fixed_clocks = QCheckBox("Hold a phone's clocks steady")

        self._left, self._right = QFormLayout(), QFormLayout()
        for form in (self._left, self._right):
            form.setSpacing(6)
        self._left.addRow("Benchmark", self.kind)
        self._left.addRow("Camera", self._route_row)
        self._left.addRow("Trained scenes", self._folder_buttons["scenes"])
        self._left.addRow("Their datasets", self._folder_buttons["photos"])
        self._left.addRow("Devices", self.devices)
        self._left.addRow("Limits", self.limits)
        self._right.addRow("Size", self.size_fields)
        self._right.addRow("One lap", self.seconds)
        self._right.addRow("Warm up for", self.warm_up)
        self._right.addRow("Sustain for", self.sustain)
        self._right.addRow("Cool for at most", self.cool_down)
        self._right.addRow(self.fixed_clocks)
        forms = QHBoxLayout()
        forms.setSpacing(24)
        forms.addLayout(self._left, 3)
        forms.addLayout(self._right, 2)
        self.table = Table("Run writes a report, as a web page and as JSON. Its main figures appear here.")
        self.body.addLayout(forms)
        self.body.addWidget(label(WIRELESS_ADVICE.replace("`", ""), muted=True, wrap=True))
        self.body.addWidget(self.table, 1)
        self.open_button = self.starter("Open the report", self._open_report)
        self.run_button = self.starter(
            "Run…", self._ask_and_run, "Choose the report's file, and start", primary=True
        )
        self.footer.addWidget(self.open_button)
        self.footer.addWidget(self.run_button)
        self.set_ready(self.open_button, False)
        self.show_kind("tour")
        self._list_devices()
        self.resize(960, 560)

    def show_kind(self, kind: str) -> None:
        self.kind.show_value(kind)
        self._left.setRowVisible(self._route_row, kind == "tour")
        for chooser in self._folder_buttons.values():
            self._left.setRowVisible(chooser, kind == "suite")
        self._right.setRowVisible(self.sustain, kind == "suite")
        self.fixed_clocks.setChecked(kind == "sweep")

    def run(self, path: Path) -> None:
        kind, serials = self.kind.value(), self._checked()
        times = (self.seconds.value(), self.warm_up.value(), self.cool_down.value())
        method = Method(self.size_fields.value(), *times, self.fixed_clocks.isChecked())
        work = self._work(method)
        extra = {"sustain_s": self.sustain.value()} if kind == "suite" else {}
        report = self.report = Report(kind, asdict(method) | extra, path, resume=True)
        self.set_ready(self.open_button, False)
        waiting = set(serials)

        def ended(serial: str, error: str | None) -> None:
            if error:
                report.failed(serial, error)
            waiting.remove(serial)
            if not waiting:
                self.jobs.start("Report", lambda _: report.finish(), self._show)

        for serial in serials:
            self.on_device(
                serial,
                lambda device, progress, serial=serial: report.measure(serial, device, work, progress),  # type: ignore[misc]
                partial(ended, serial),
                partial(ended, serial),
            )

    def changeEvent(self, event: Any) -> None:
        if event.type() == event.Type.ActivationChange and self.isActiveWindow():
            self._list_devices()
        super().changeEvent(event)

    def _work(self, method: Method) -> Work:
        """Raises UserError where the form is not complete."""
        kind, limits = self.kind.value(), self.limits.value()
        if not self._checked():
            raise UserError("Tick at least one device.")
        if kind == "suite":
            if "scenes" not in self.folders:
                raise UserError("Choose the folder that holds the trained scenes.")
            suite = Suite(
                self.folders["scenes"], self.folders.get("photos"), {}, limits, method, self.sustain.value()
            )
            return lambda device, earlier, progress: run_suite(device, suite, earlier, progress)
        project = self.project()
        route = self.recorded if self.route.value() == "recorded" else self.route.value()
        if kind == "tour" and route is None:
            raise UserError("Record a path first, or open a recording.")
        if route == "views" and not project.cameras:
            route = "orbit"

        def work(device: Device, earlier: Sequence[Run], progress: Progress) -> list[Run]:
            subject = load_subject(project, limits, progress)
            if kind == "sweep":
                return [sweep(device, subject, SWEEPS, method, progress)]
            return [tour(device, subject, route, method, progress)[0]]

        return work

    def _ask_and_run(self) -> None:
        self._work(Method())
        if path := ask_save_path(self, "Save the report as", "Reports (*.html)", f"{self.kind.value()}.html"):
            self.run(path)

    def _show(self, result: dict[str, Any]) -> None:
        self.table.show_rows(headline(result))
        self.say("\n".join([caption(result), *remarks(result)][:6]))
        self.set_ready(self.open_button, True)

    def _open_report(self) -> None:
        if self.report:
            show_in_browser(self.report.path)

    def _checked(self) -> list[str]:
        items = (self.devices.item(i) for i in range(self.devices.count()))
        return [item.data(_SERIAL) for item in items if item.checkState() == _CHECKED]

    def _list_devices(self) -> None:
        serials = self.host.devices()
        if {self.devices.item(i).data(_SERIAL) for i in range(self.devices.count())} == set(serials):
            return
        checked = set(self._checked()) & set(serials) or {serials[0]}
        self.devices.clear()
        for serial in serials:
            item = QListWidgetItem(device_caption(serial), self.devices)
            item.setData(_SERIAL, serial)
            item.setCheckState(_CHECKED if serial in checked else Qt.CheckState.Unchecked)

    def _ask_folder(self, key: str) -> None:
        if folder := ask_folder(self, f"The folder with a folder of {key} for each scene"):
            self.folders[key] = folder
            self._folder_buttons[key].setText(folder.name.replace("&", "&&"))

    def _open_path(self) -> None:
        if path := ask_open_path(self, "Follow the camera of a recording", f"Recordings (*{SUFFIX})"):
            self.jobs.start("Recording", lambda _: read_recording(path), self._use_path)

    def _use_path(self, recording: Recording) -> None:
        self.recorded = recording
        self.route.show_value("recorded")
        self.say(f"The path has {len(recording.cameras):,} cameras.")

    def _toggle_recording(self) -> None:
        self.record.setText("Stop" if self.record.isChecked() else "Record")
        if self.record.isChecked():
            self.recorded = Recording("path")
            self._recorder.start(_RECORD_MS)
            self.say("Move the view in the window or on the phone, then press Stop.")
        elif self.recorded is not None:
            self._recorder.stop()
            self._use_path(self.recorded)

    def _record_camera(self) -> None:
        if self.recorded is not None:
            self.recorded.add_camera(self.host.camera())
