"""The Profile dock: it records every device's frames, and shows one recording at a time."""

from collections.abc import Mapping
from time import monotonic

from PySide6.QtCore import QSignalBlocker, Qt, QTimer, Signal
from PySide6.QtWidgets import QStackedWidget, QToolButton, QVBoxLayout, QWidget

from device.interface import Memory, Timing
from studio.cameras.model import Camera
from studio.measure.recording import Recording
from studio.ui import theme
from studio.ui.profile.dashboard import Dashboard, held_for
from studio.ui.profile.plot import TimePlot
from studio.ui.profile.recordings import RecordingsMenu
from studio.ui.widgets import Choice, Elided, Empty, label, plain_tip, row

_REDRAW_MS = 34
_FIGURES_MS = 250
_DEFAULT_WIDTH_S = 20.0
_WIDTHS_S = (0.02, 4 * 3600.0)


class ProfilePanel(QWidget):
    """The `add_` methods only store. A timer redraws what changed, at most 30 times a second."""

    camera_picked = Signal(object)
    heat_map_toggled = Signal(bool)
    profiling_toggled = Signal(bool)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.redraws = 0
        self._live: dict[str, Recording] = {}
        self._captions: dict[Recording, str] = {}
        self._earlier: dict[str, Recording] = {}
        self._overlay: tuple[str, Recording] | None = None
        self._width_s, self._end_s = _DEFAULT_WIDTH_S, 0.0
        self._picked = ""
        self._notice_until = 0.0

        self.source = Choice({}, "The device or the saved recording to show")
        self.source.setSizeAdjustPolicy(Choice.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.source.setMinimumContentsLength(14)
        self.source.setPlaceholderText("No frames yet")
        self.source.chosen.connect(self.show_recording)
        self.record = _toggle("mdi6.record-circle-outline", "Profile", "Keep drawing while the view is still")
        self.record.toggled.connect(self.profiling_toggled)
        self.pause = _toggle(
            "mdi6.pause", "", "Pause the plots; recording goes on. Scroll to zoom, drag to pan"
        )
        self.pause.toggled.connect(self._paused)
        self.whole = _toggle("mdi6.arrow-expand-horizontal", "", "Show the whole recording")
        self.whole.setCheckable(False)
        self.whole.clicked.connect(self.show_all)
        self.heat_map = _toggle("mdi6.fire", "", "Heat map: colour each tile by the splats that it blends")
        self.heat_map.toggled.connect(self.heat_map_toggled)
        self.files = RecordingsMenu(self)
        menu_button = _toggle(
            "mdi6.folder-outline", "Recordings", "Save, open, compare and export recordings"
        )
        menu_button.setCheckable(False)
        menu_button.setMenu(self.files)
        menu_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.figures, self.sentence = label(muted=True), Elided(lines=2)
        bar = row(self.source, self.record, self.pause, self.whole, self.heat_map, menu_button, self.figures)
        bar.addSpacing(8)
        bar.addWidget(self.sentence, 1)

        self.dashboard = Dashboard()
        self.dashboard.plot_added.connect(self._connect_plot)
        self._pages = QStackedWidget()
        self._pages.addWidget(
            Empty("mdi6.chart-areaspline", "Move the view, or press Profile, to plot frames.")
        )
        self._pages.addWidget(self.dashboard)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(4, 0, 4, 2)
        layout.setSpacing(2)
        layout.addLayout(bar)
        layout.addWidget(self._pages, 1)

        self._redraw_timer, self._figures_timer = QTimer(self), QTimer(self)
        for timer, interval, slot in (
            (self._redraw_timer, _REDRAW_MS, self.redraw),
            (self._figures_timer, _FIGURES_MS, self.show_figures),
        ):
            timer.setSingleShot(True)
            timer.setTimerType(Qt.TimerType.PreciseTimer)
            timer.setInterval(interval)
            timer.timeout.connect(slot)

    @property
    def profiling(self) -> bool:
        return self.record.isChecked()

    @property
    def shown(self) -> Recording | None:
        return self.source.value()

    @property
    def span(self) -> tuple[float, float]:
        start = max(self._end_s - self._width_s, self.shown.span[0] if self.shown else 0.0)
        return start, start + self._width_s

    def recording(self, device: str) -> Recording:
        """The device's live recording. A device that has just arrived is the one to look at."""
        if device not in self._live:
            self._live[device] = Recording(device)
            self.add_recording(device, self._live[device], show=not self.pause.isChecked())
        return self._live[device]

    def add_frame(
        self,
        device: str,
        timing: Timing,
        camera: Camera | None = None,
        at: float | None = None,
        present_ms: float | None = None,
    ) -> None:
        self.recording(device).add_frame(timing, camera, at, present_ms)
        self._arrived(device)

    def add_memory(self, device: str, memory: Memory) -> None:
        self.recording(device).add_memory(memory)
        self._arrived(device)

    def add_telemetry(self, device: str, readings: Mapping[str, float | str]) -> None:
        self.recording(device).add_telemetry(readings)
        self._arrived(device)

    def add_recording(self, caption: str, recording: Recording, show: bool = True) -> None:
        before = self.shown
        self._captions[recording] = caption
        self.source.offer(self._captions)
        self.source.show_value(before)
        if show or before is None:
            self.show_recording(recording)

    def show_recording(self, recording: Recording) -> None:
        self.source.show_value(recording)
        self.pause.setChecked(False)
        self._width_s = _DEFAULT_WIDTH_S
        if recording not in self._live.values():
            self.show_all()
        self._changed()

    def clear(self) -> None:
        """Close the saved recording that is shown, or start the live one afresh."""
        old = self.shown
        if old is not None:
            del self._captions[old]
            self.source.offer(self._captions)
            self.source.show_value(next(iter(self._captions), None))
            if self._live.get(old.device) is old:
                del self._live[old.device]
                self.show_recording(self.recording(old.device))
            elif self.shown is not None:
                self.show_recording(self.shown)
            self._changed()

    def start_afresh(self) -> None:
        """For another scene. Each device's frames so far stay in the list, until the scene after it."""
        for device, recording in self._live.items():
            if device in self._earlier:
                self._captions.pop(self._earlier[device], None)
            self._captions[recording] = f"Earlier scene ({device})"
        self._earlier |= self._live
        self._live.clear()
        self.source.offer(self._captions)
        self.source.show_value(None)
        self.pause.setChecked(False)
        self._changed()

    def lay_over(self, overlay: tuple[str, Recording] | None) -> None:
        self._overlay = overlay
        self._changed()

    def show_heat_map(self, on: bool) -> None:
        """Follow a change of shading that was made elsewhere."""
        with QSignalBlocker(self.heat_map):
            self.heat_map.setChecked(on)

    def show_all(self) -> None:
        if self.shown:
            start, self._end_s = self.shown.span
            self._width_s = max(1.01 * (self._end_s - start), _WIDTHS_S[0])
            self._changed()

    def zoom(self, factor: float, about: float) -> None:
        end = self.span[1]
        width = min(max(self._width_s * factor, _WIDTHS_S[0]), _WIDTHS_S[1])
        self._end_s, self._width_s = about + (end - about) * width / self._width_s, width
        self._changed()

    def pan(self, seconds: float) -> None:
        self.pause.setChecked(True)
        if self.shown:
            self._end_s = min(self.span[1] + seconds, self.shown.span[1] + self._width_s / 2)
            self._changed()

    def pick(self, start: float, end: float) -> None:
        """Go to the slowest frame of that time, or to the one that is drawn there."""
        recording = self.shown
        if not recording:
            return
        found = recording.slowest(start, end)
        found = recording.frames.row_at(end) if found is None else found
        if found is None:
            return
        self.pause.setChecked(True)
        at = float(recording.frames.times[found])
        for plot in self.dashboard.plots:
            plot.mark(at)
        frame = recording.summary(at, at)
        self._picked = f"The frame at {at:.2f} s. {frame.bottleneck}" if frame else ""
        self.show_figures()
        if camera := recording.camera_at(at):
            self.camera_picked.emit(camera)

    def tell(self, text: str) -> None:
        """Show a message in place of the bottleneck, for a few seconds."""
        self._notice_until = monotonic() + 5
        self.sentence.setText(text)
        self.sentence.setToolTip(plain_tip(text))

    def redraw(self) -> None:
        self._redraw_timer.stop()
        recording = self.shown
        self._pages.setCurrentIndex(1 if recording else 0)
        if recording:
            if self._following:
                last = max(s.times[-1] for s in (recording.frames, recording.telemetry) if len(s))
                # A still view's one frame would otherwise lie on the plot's edge, out of sight.
                self._end_s = last + min(held_for(recording, last), self._width_s / 20)
            self.dashboard.draw(recording, self.span, self._overlay[1] if self._overlay else None)
            self.redraws += 1

    def show_figures(self) -> None:
        self._figures_timer.stop()
        recording, (start, end) = self.shown, self.span
        summary = recording.summary(start, end) if recording else None
        if recording:
            self.dashboard.label(recording, end, summary, self._overlay[0] if self._overlay else "")
        self.figures.setText(
            f"median {summary.median_ms:.2f} · 95% {summary.p95_ms:.2f} · 99% {summary.p99_ms:.2f} ms"
            if summary
            else ""
        )
        if recording and summary:
            self.figures.setToolTip(
                plain_tip(f"Of the {summary.frames:,} frames in view, on {recording.device}")
            )
        if monotonic() > self._notice_until:
            idle = "No frame was drawn in this time. Press Profile to keep drawing." if recording else ""
            self.sentence.setText(self._picked or (summary.bottleneck if summary else idle))
            self.sentence.setToolTip(plain_tip(self.sentence.text()))

    def showEvent(self, event: object) -> None:
        self._changed()

    @property
    def _following(self) -> bool:
        return not self.pause.isChecked() and self.shown in self._live.values()

    def _connect_plot(self, plot: TimePlot) -> None:
        plot.zoomed.connect(self.zoom)
        plot.dragged.connect(self.pan)
        plot.clicked.connect(self.pick)

    def _arrived(self, device: str) -> None:
        if self._live[device] is self.shown and not self.pause.isChecked():
            self._changed()

    def _paused(self, paused: bool) -> None:
        if not paused:
            self._picked = ""
            for plot in self.dashboard.plots:
                plot.mark(None)
            self._changed()

    def _changed(self) -> None:
        for timer in (self._redraw_timer, self._figures_timer):
            if self.isVisible() and not timer.isActive():
                timer.start()


def _toggle(icon: str, text: str, tip: str) -> QToolButton:
    made = QToolButton()
    made.setIcon(theme.icon(icon))
    made.setText(text)
    made.setAccessibleName(text or tip)
    made.setToolTip(plain_tip(tip))
    made.setToolButtonStyle(
        Qt.ToolButtonStyle.ToolButtonTextBesideIcon if text else Qt.ToolButtonStyle.ToolButtonIconOnly
    )
    made.setCheckable(True)
    made.setAutoRaise(True)
    return made
