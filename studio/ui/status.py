"""The status bar: what is going on, and the figures of the last frame with the device that drew it."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar

from device.interface import Memory
from studio.ui.jobs import Job
from studio.ui.pictures import Measurement
from studio.ui.stage.comparison import LOCAL, PHOTO, SOURCES, Comparison
from studio.ui.widgets import Elided, cross, label

TICK_MS = 150
"""Also how long a job runs before its progress shows, so that quick ones do not flicker."""
MESSAGE_MS = 8000


class StatusBar(QStatusBar):
    def __init__(self, comparison: Comparison) -> None:
        super().__init__(sizeGripEnabled=False)
        self.source = LOCAL
        """Whose figures are shown."""
        self._comparison, self._workspace = comparison, comparison.workspace
        self._measured: dict[str, Measurement] = {}
        self._memory: dict[str, Memory] = {}
        self._told = ""
        self.message, self.figures = Elided(), label()
        self.message.setContentsMargins(4, 0, 0, 0)
        self.figures.setContentsMargins(8, 0, 8, 0)
        self.bar = QProgressBar(textVisible=False)
        self.bar.setFixedSize(120, 8)
        self.cancel = cross("Cancel", self._cancel)
        for widget in (self.bar, self.cancel, self.message, self.figures):
            self.addPermanentWidget(widget, stretch=widget is self.message)
        self._tick = QTimer(self, singleShot=True, interval=TICK_MS)
        self._tick.timeout.connect(self._show)
        self._expiry = QTimer(self, singleShot=True, interval=MESSAGE_MS)
        self._expiry.timeout.connect(lambda: self._tell(""))
        self._workspace.told.connect(self._tell)
        self._workspace.measured.connect(self.note_frame)
        self._workspace.memory_read.connect(self._note_memory)
        self._workspace.opened.connect(self._measured.clear)
        for signal in (self._workspace.jobs.changed, comparison.changed):
            signal.connect(self.refresh)
        self.setMinimumHeight(self.cancel.height() + 6)
        self._show()

    def refresh(self) -> None:
        if not self._tick.isActive():
            self._tick.start()

    @property
    def _job(self) -> Job | None:
        """The one under way, rather than one that waits behind it."""
        jobs = [job for job in self._workspace.jobs.running if not job.quiet]
        return next((job for job in reversed(jobs) if job.step), jobs[0] if jobs else None)

    def _cancel(self) -> None:
        if job := self._job:
            job.cancel()

    def _tell(self, text: str) -> None:
        self._told = text
        if text:
            self._expiry.start()
        self._show()

    def note_frame(self, measurement: Measurement) -> None:
        self._measured[measurement.device] = measurement
        self.refresh()

    def _note_memory(self, device: str, memory: Memory) -> None:
        self._memory[device] = memory
        self.refresh()

    def _show(self) -> None:
        job = self._job
        self.bar.setVisible(job is not None)
        self.cancel.setVisible(job is not None)
        if job:
            self.bar.setMaximum(100 if job.fraction else 0)
            self.bar.setValue(round(100 * (job.fraction or 0)))
            step = "cancelling" if job.cancelled else job.step
            self.message.setText(f"{job.title}: {step}" if step and step not in job.title else job.title)
            self._tick.start()
        else:
            self.message.setText(self._told)
        self.figures.setText("  ·  ".join(self._figures()))

    def _figures(self) -> list[str]:
        comparison, figures = self._comparison, []
        source = self.source if self.source in comparison.available else LOCAL
        device = comparison.stations[source].name
        if (likeness := comparison.likeness.get(source)) and not likeness.rough and comparison.scoring:
            size = likeness.picture.camera
            against = (
                "" if comparison.reference == PHOTO else f" against {SOURCES[comparison.reference].lower()}"
            )
            reduced = comparison.reference == PHOTO and not comparison.photo.whole
            figures.append(f"{likeness.psnr:.2f} dB{against}" + f" at {size.width} × {size.height}" * reduced)
            figures += [] if likeness.ssim is None else [f"{likeness.ssim:.3f} SSIM"]
            figures += ["fitted pose"] * (comparison.reference == PHOTO and size.fitted)
        if measurement := self._measured.get(device):
            if (visible := measurement.timing.counters.get("visible")) is not None:
                figures.append(f"{visible:,} visible")
            figures.append(f"{measurement.timing.frame_ms:.1f} ms")
        if memory := self._memory.get(device):
            figures.append(f"{sum(memory.resources.values()) / 1e6:,.0f} MB")
        return [*figures, device] if device else figures
