"""Fit to phone: plots each candidate's quality against its time, and exports or deploys the one picked."""

from functools import partial
from math import log10
from pathlib import Path
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QCheckBox, QFormLayout, QHBoxLayout, QWidget

from device.interface import Device
from device.progress import Progress
from studio.measure.fit.candidates import Candidate
from studio.measure.fit.export import export_fit, output_files
from studio.measure.fit.fitter import QUICK, Effort, Fitter
from studio.measure.fit.search import Budget
from studio.project.file import SUFFIX
from studio.project.model import Project
from studio.ui import theme
from studio.ui.devices.phones import THIS_COMPUTER
from studio.ui.profile.dialog import DeviceChoice, SizeFields, WorkDialog, limits_choice, load_subject
from studio.ui.profile.host import Host
from studio.ui.widgets import NumberBox, ask_save_path, label

_LOSSLESS_DB = 99
_STEPS_BEYOND = 3
_TIME_TICKS = [
    [(log10(step) + power, f"{step * 10.0**power:g}") for power in range(-2, 6) for step in steps]
    for steps in ((1, 2, 5), (1.5, 3, 4, 7))
]
_INVITATION = "Press Search to time lighter versions of the scene on the device. Each becomes a point here."


class FitDialog(WorkDialog):
    def __init__(self, host: Host, parent: QWidget | None = None) -> None:
        super().__init__(host, "Fit to phone", parent)
        self.fitter: Fitter | None = None
        self.picked: Candidate | None = None
        self._serial, self._device_name, self._budget = "", "", Budget()

        self.device, self.limits, self.size_fields = DeviceChoice(host), limits_choice(), SizeFields()
        self.fps, self.memory = NumberBox(0.1, 1e5, 5, 1, " FPS"), NumberBox(1, 1e6, 50, 0, " MB")
        self.fps.show_value(30)
        self.memory.show_value(1000)
        self.quick = QCheckBox("Quick: few views, rougher")
        forms = QHBoxLayout()
        forms.setSpacing(24)
        columns: tuple[dict[str, QWidget], ...] = (
            {"Device": self.device, "Limits": self.limits, "Screen": self.size_fields},
            {"Frame rate": self.fps, "GPU memory": self.memory, "": self.quick},
        )
        for fields in columns:
            form = QFormLayout()
            form.setSpacing(6)
            for name, field in fields.items():
                form.addRow(name, field)
            forms.addLayout(form, 1)

        self.plot = pg.PlotWidget(background=theme.BASE, enableMenu=False)
        self.plot.showGrid(x=True, y=True, alpha=0.15)
        for side, title in (("bottom", "ms a frame, off-screen"), ("left", "dB on training views")):
            axis = self.plot.getAxis(side)
            axis.setPen(theme.LINE)
            axis.setTextPen(theme.MUTED)
            axis.setLabel(title)
            axis.enableAutoSIPrefix(False)
        # On a linear scale, the points near the budget crowd into a corner.
        self.plot.getAxis("bottom").setTicks(_TIME_TICKS)
        self.points = pg.ScatterPlotItem(hoverable=True, tip=lambda x, y, data: describe(data))
        self.points.sigClicked.connect(lambda _, points, event: self.pick(points[0].data()))
        dashes = pg.mkPen(theme.TEXT, style=Qt.PenStyle.DashLine)
        self._deadline = pg.InfiniteLine(
            pen=dashes, label="", labelOpts={"position": 0.95, "color": theme.TEXT}
        )
        self._deadline.hide()
        self.plot.addItem(self.points)
        self.plot.addItem(self._deadline)
        self.details = label(wrap=True)
        self.body.addLayout(forms)
        self.body.addWidget(self.plot, 1)
        self.body.addWidget(self.details)

        self.search_button = self.starter("Search", self._search, primary=True)
        tip = "Polish the picked point, score it on the test views, and save it as a project"
        self.export_button = self.starter("Export…", lambda: self._ask_export(False), tip)
        self.deploy_button = self.starter("Export and deploy…", lambda: self._ask_export(True), tip)
        for each in (self.search_button, self.export_button, self.deploy_button):
            self.footer.addWidget(each)
        self.pick(None)
        self.resize(760, 580)
        host.when_opened(self._let_go)
        for signal in (self.finished, self.jobs.changed):
            signal.connect(self._let_go)

    def showEvent(self, event: QShowEvent) -> None:
        if event.spontaneous():  # Coming back from being minimised must not change the device.
            return
        self.device.refresh()
        phones = [serial for serial in self.device.values if serial != THIS_COMPUTER]
        if phones and self.fitter is None and not self.busy:  # A fit made here says little about a phone.
            self.device.show_value(phones[0])

    def pick(self, candidate: Candidate | None) -> None:
        self.picked = candidate
        for each in (self.export_button, self.deploy_button):
            self.set_ready(each, candidate is not None)
        candidates = self.fitter.candidates if self.fitter else []
        for side in ("bottom", "left"):
            self.plot.getAxis(side).setStyle(showValues=bool(candidates))
        # A lossless point has no finite PSNR: it goes just above the rest.
        ceiling = 2 + max(
            (each.psnr for each in candidates if each.psnr < _LOSSLESS_DB), default=_LOSSLESS_DB
        )
        self.points.setData(
            [
                {
                    "pos": (log10(each.frame_ms), min(each.psnr, ceiling)),
                    "data": each,
                    "size": 15 if each is candidate else 9,
                    "pen": pg.mkPen(theme.TEXT if each is candidate else None, width=2),
                    "brush": theme.GOOD if self._budget.holds(each) else theme.DISABLED,
                }
                for each in sorted(candidates, key=lambda each: each is candidate)  # the picked one on top
            ]
        )
        if candidate:
            self.details.setText(f"On {self._device_name}: {describe(candidate)}")
        else:
            self.details.setText("Click a point to pick it." if candidates else _INVITATION)

    def export(self, path: Path, deploy: bool = False) -> None:
        fitter, picked, budget, serial = self.fitter, self.picked, self._budget, self._serial
        if fitter is None or picked is None:
            return
        output_files(path, fitter.subject.project)

        def work(device: Device, progress: Progress) -> tuple[Project, dict[str, Any]]:
            fitted = fitter.finish(device, picked, budget, progress)
            return export_fit(fitter.subject.project, fitted, serial, path, progress)

        def done(result: tuple[Project, dict[str, Any]]) -> None:
            project, report = result
            self.details.clear()  # The figures from before the polish would seem to contradict these.
            self.say(f"{report['runs'][0]['summary']}\nWrote {project.path}, with a report beside it.")
            if deploy and project.path:
                self.host.open_project(project.path, deploy_to=serial)

        self.on_device(serial, work, done)

    def _search(self) -> None:
        project, limits, size = self.project(), self.limits.value(), self.size_fields.value()
        serial, effort = self.device.value(), QUICK if self.quick.isChecked() else Effort()
        fps = self.fps.value()
        budget = Budget(1000 / fps, 1e6 * self.memory.value())
        self._serial, self._budget = serial, budget
        self._forget()
        self.details.clear()
        self._deadline.setPos(log10(1000 / fps))

        def show(fitter: Fitter, device_name: str) -> None:
            """The points so far, which can also be exported if the search is cancelled."""
            self.fitter, self._device_name = fitter, device_name
            self._deadline.show()
            self._deadline.label.setFormat(f"{fps:g} FPS")
            self.pick(self.picked)
            self.plot.enableAutoRange()

        def work(device: Device, progress: Progress) -> tuple[Fitter, Candidate | None, str]:
            fitter = Fitter(device, load_subject(project, limits, progress), size, effort, progress)

            def before_candidate(step: str, fraction: float) -> None:
                self.jobs.post(partial(show, fitter, device.name))
                progress(step, fraction)

            return fitter, fitter.search(device, budget, before_candidate, _STEPS_BEYOND), device.name

        def done(result: tuple[Fitter, Candidate | None, str]) -> None:
            fitter, best, device_name = result
            self.picked = best
            show(fitter, device_name)
            if best is None:
                self.complain(str(fitter.unreachable(device_name, budget)))
            else:
                self.say("Green points hold the budget. The best is picked; click another to change.")

        self.on_device(serial, work, done)

    def _let_go(self) -> None:
        """A search holds its whole scene, so it is kept only while it is in sight or that scene is open."""
        fitter = self.fitter
        if fitter and self.isHidden() and fitter.subject.project.scene_path != self.project().scene_path:
            self._forget()

    def _forget(self) -> None:
        self.fitter = None
        self.pick(None)
        self.say("")
        self._deadline.hide()

    def _ask_export(self, deploy: bool) -> None:
        name = f"{self.fitter.subject.name if self.fitter else ''}-fitted{SUFFIX}"
        if path := ask_save_path(self, "Save the fitted project", f"Projects (*{SUFFIX})", name):
            self.export(path, deploy)


def describe(candidate: Candidate) -> str:
    quality = "Lossless" if candidate.psnr >= _LOSSLESS_DB else f"{candidate.psnr:.2f} dB"
    return f"{quality} in {candidate.describe()}."
