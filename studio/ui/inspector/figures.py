"""Counts, bounds and memory."""

from PySide6.QtCore import QLocale, Qt
from PySide6.QtWidgets import QLabel

from device.interface import Device, Memory
from device.limits import ONEPLUS_12R
from device.progress import Progress
from studio.ui.inspector.inspection import Inspection
from studio.ui.station import Load
from studio.ui.widgets import Section, button, label, plain_tip
lazy from studio.measure.paths import PHONE_SIZE
lazy from studio.render.renderer import Renderer

_WAITING = "…"
_RARE = 0.005
"""A smaller share would read as 0%."""
_ROWS = {
    "Splats": "After the crop",
    "SH degree": "The share of the splats whose highest band is each degree",
    **{f"Bounds {axis}": "Of every splat's centre, as edited" for axis in "xyz"},
    "Arrays": "This computer's memory for the splats. A large .ply is mapped, and can be paged out",
    "Packed": "The splats alone on any GPU, with these settings. Deploying uploads this much",
    "This GPU": "The peak of all Vulkan allocations on this computer",
    "Phone": "The peak of all Vulkan allocations with the phone's limits and screen",
}


class FiguresSection(Section):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__("Scene")
        self._inspection, self._workspace = inspection, inspection.workspace
        self._load: Load | None = None
        self._asked = False
        self.values: dict[str, QLabel] = {}
        self.devices = {caption: label(muted=True, wrap=True) for caption in ("This GPU", "Phone")}
        for caption, tip in _ROWS.items():
            self.values[caption] = value = label(wrap=caption == "SH degree")
            value.setToolTip(plain_tip(tip))
            value.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            self.form.addRow(label(caption, muted=True), value)
            if caption in self.devices:
                self.form.addRow(self.devices[caption])
        tip = "Draw this view with the OnePlus 12R's limits and screen on this computer, and read its memory"
        self.try_plan = button("Try its plan here", self._try_plan, tip)
        self.form.addRow("", self.try_plan)
        self.notes = label(muted=True, wrap=True)
        self.form.addRow(self.notes)
        inspection.scene_changed.connect(self._show)
        inspection.summarised.connect(self._show)
        inspection.visibility_changed.connect(self._follow_load)
        self._workspace.local.changed.connect(self._follow_load)
        self._workspace.load_changed.connect(self._follow_load)
        self._workspace.memory_read.connect(self._show_memory)

    def _show(self) -> None:
        scene, summary, world = self._inspection.scene, self._inspection.summary, self._workspace.world
        if scene is None or world is None:
            return
        cropped = f" of {len(world.original):,}" if len(scene) < len(world.original) else ""
        self.values["Splats"].setText(f"{len(scene):,}{cropped}")
        self.values["Arrays"].setText(_size(scene.nbytes))
        degrees, spans = _WAITING, [_WAITING] * 3
        if summary:
            shares = [(degree, n / len(scene)) for degree, n in enumerate(summary.by_degree) if n]
            common = [(degree, share) for degree, share in shares if share >= _RARE]
            degrees = ", ".join(f"{d}\N{NBSP}({s:.0%})" if s < 1 else str(d) for d, s in common)
            ends = zip(summary.bounds.low, summary.bounds.high, strict=True)
            spans = [f"{low:.4g} to {high:.4g}" for low, high in ends]
        self.values["SH degree"].setText(degrees)
        for axis, span in zip("xyz", spans, strict=True):
            self.values[f"Bounds {axis}"].setText(span)
        notes = (*scene.notes, *["Trained with antialiasing."] * scene.antialiased)
        self.notes.setText("\n".join(notes))
        self.notes.setVisible(bool(notes))

    def _follow_load(self) -> None:
        """A figure is shown only for the scene and the settings that it was measured with."""
        load, local = self._workspace.load, self._workspace.local
        if load != self._load:
            self._load, self._asked = load, False
            for key in ("packed size", "phone plan"):
                self._workspace.jobs.cancel(key)
            self.values["Packed"].setText(_WAITING)
            self._show_on("This GPU", _WAITING)
            self._show_on("Phone", "Deploy to measure")
        if local.problem:
            for caption in ("Packed", "This GPU"):
                self.values[caption].setText("unavailable")
        elif load and not self._asked and self._inspection.visible and local.ready:
            self._asked = True
            local.run(
                "Measuring the packed scene",
                lambda renderer, _: (renderer.packed.nbytes, renderer.packed.sh_bytes),
                self._show_packed,
                key="packed size",
                quiet=True,
            )

    def _show_packed(self, sizes: tuple[int, int]) -> None:
        total, sh = sizes
        self.values["Packed"].setText(f"{_size(total)} (SH {_size(sh)})" if sh else _size(total))

    def _show_memory(self, device: str, memory: Memory) -> None:
        is_local = device == self._workspace.local.name
        if not (is_local and self._workspace.previewing):
            self._show_on("This GPU" if is_local else "Phone", _size(memory.gpu_bytes), device)

    def _show_on(self, caption: str, figure: str, device: str = "") -> None:
        self.values[caption].setText(figure)
        self.devices[caption].setText(f"on {device}")
        self.form.setRowVisible(self.devices[caption], bool(device))

    def _try_plan(self) -> None:
        load, camera = self._workspace.load, self._workspace.camera
        if load is None or camera is None:
            return

        def measure(device: Device, progress: Progress) -> tuple[str, str]:
            Renderer(device, load.scene, load.settings, ONEPLUS_12R, progress).time(
                camera.fitted_to(*PHONE_SIZE)
            )
            return f"{_size(device.memory().gpu_bytes)}, tried here", f"{device.name}, not on a phone"

        self._workspace.local.borrow(
            "Trying the phone's plan", measure, lambda found: self._show_on("Phone", *found), key="phone plan"
        )


def _size(count: int) -> str:
    return QLocale.c().formattedDataSize(count, 1, QLocale.DataSizeFormat.DataSizeSIFormat)
