"""The phone's latest figures. One that it cannot give says so, with the reason."""

from PySide6.QtCore import QTimer

from device.android.telemetry import FIGURES, Sample, describe
from studio.ui.widgets import Section, label, plain_tip

STALE_MS = 2000


class Readout(Section):
    def __init__(self) -> None:
        super().__init__("")
        self.screen_rate, self.scale = label(), label()
        self.screen_rate.setToolTip(
            plain_tip("Frames that reached the screen, and the rate that the display granted")
        )
        self.form.addRow("On screen", self.screen_rate)
        self.form.addRow("Render scale", self.scale)
        self._stale = QTimer(self, singleShot=True, interval=STALE_MS)
        self._stale.timeout.connect(lambda: self.screen_rate.setText("no new frames"))
        self.values = {name: label() for name in FIGURES}
        for name, value in self.values.items():
            self.form.addRow(FIGURES[name], value)
        self.reasons = label(muted=True, wrap=True)
        self.form.addRow(self.reasons)
        self.clear()

    def clear(self) -> None:
        for value in (self.screen_rate, self.scale, *self.values.values()):
            value.setText("–")
        self.reasons.hide()
        self._stale.stop()

    def show_screen(self, fps: float, refresh_hz: float, scale: float) -> None:
        display = f" at {refresh_hz:.0f} Hz" if refresh_hz else ""
        self.screen_rate.setText(f"{fps:.1f} FPS{display}" if fps else "–")
        self.scale.setText(f"{scale:.2f}")
        self._stale.start()

    def show_sample(self, sample: Sample) -> None:
        missing: dict[str, list[str]] = {}
        for name, value in self.values.items():
            reading = sample[name]
            value.setText("unavailable" if isinstance(reading, str) else describe(name, reading))
            if isinstance(reading, str):
                missing.setdefault(reading, []).append(FIGURES[name])
        self.reasons.setText("\n".join(f"{', '.join(names)}: {reason}." for reason, names in missing.items()))
        self.reasons.setVisible(bool(missing))
