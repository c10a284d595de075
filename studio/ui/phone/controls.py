"""How touch moves the phone's camera, and how its screen is drawn."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox

from device.navigation import Navigation
from studio.ui.widgets import Choice, NumberBox, Section, plain_tip

_GESTURES = (
    "Swipe to turn. Double-tap to go forward, hold to go back, tap a side to go that way. "
    "Pinch to zoom, and pan with two fingers. Orbit does the same to the model"
)


def _switch(text: str, tip: str, on: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setToolTip(plain_tip(tip))
    box.setChecked(on)
    return box


class Controls(Section):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__("Touch and screen")
        default = Navigation()
        self.mode = Choice({"fly": "Fly through the scene", "orbit": "Orbit the model"}, _GESTURES)
        self.speed = NumberBox(0.1, 10, 0.25, 2, " ×")
        self.speed.show_value(default.speed)
        self.speed.setToolTip(plain_tip("At 1, a double tap flies a tenth of the scene's size"))
        rates = {0.0: "Off: fixed scale"} | {float(fps): f"{fps} FPS" for fps in (24, 30, 45, 60, 90, 120)}
        self.target = Choice(rates, "Lower the render scale as far as 0.25 to hold this frame rate")
        self.linked = _switch(
            "Link the cameras", "This computer's camera and the phone's follow each other", True
        )
        self.sensor = _switch("Look around by turning the phone", "Always off in benchmarks", default.sensor)
        tip = "While it is shown, the phone keeps drawing a still view, and warms up"
        self.overlay = _switch("Show the frame rate", tip, default.overlay)
        for caption, field in (("Mode", self.mode), ("Speed", self.speed), ("Hold rate", self.target)):
            self.form.addRow(caption, field)
        for box in (self.linked, self.sensor, self.overlay):
            self.form.addRow(box)
        for signal in (
            self.mode.chosen,
            self.speed.edited,
            self.target.chosen,
            self.sensor.toggled,
            self.overlay.toggled,
        ):
            signal.connect(lambda _: self.changed.emit())

    def chosen(self) -> Navigation:
        return Navigation(
            self.mode.value(),
            self.speed.value(),
            sensor=self.sensor.isChecked(),
            target_fps=self.target.value(),
            overlay=self.overlay.isChecked(),
        )
