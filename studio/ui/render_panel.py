"""The Render panel: every setting of how the scene is drawn, on this computer and on the phone."""

from functools import partial

from PySide6.QtWidgets import QLabel, QVBoxLayout, QWidget

from device.limits import ONEPLUS_12R
from studio.render.settings import Settings
from studio.ui.widgets import Choice, NumberBox, Section, button, label, plain_tip
from studio.ui.workspace import Workspace

# By field of Settings: its section, label, tooltip, and choices or (lowest, highest, step, decimals).
_FIELDS: dict[str, tuple[str, str, str, dict[object, str] | tuple[float, float, float, int]]] = {
    "shading": (
        *("Picture", "Show", "What a pixel shows"),
        {
            **{"colour": "Colour", "depth": "Depth", "opacity": "Opacity", "centres": "Centres"},
            **{"ellipsoids": "Ellipsoids", "cost": "Cost of each tile"},
        },
    ),
    "background": (
        "Picture",
        "Background",
        "Also behind transparent photos",
        {"black": "Black", "white": "White"},
    ),
    "antialiased": (
        *("Picture", "Antialiased", "Must match how the scene was trained"),
        {None: "As the file says", True: "On", False: "Off"},
    ),
    "scale": ("Quality for speed", "Render scale", "Draw smaller, then enlarge", (0.25, 1, 0.05, 2)),
    "sh_degree": (
        *("Quality for speed", "SH degree", "How much colour may change with the direction of view"),
        {0: "0: one colour", 1: "1", 2: "2", 3: "3: all"},
    ),
    "alpha_cutoff": (
        *("Quality for speed", "α cut-off", "Fainter parts of a splat are skipped. Trainers use 1/255"),
        (1 / 255, 0.5, 0.002, 4),
    ),
    "full_precision": (
        *("Quality for speed", "Precision", "32-bit floats show what packing costs"),
        {False: "Packed", True: "32-bit floats"},
    ),
    "pipeline": (
        *("Method", "Pipeline", "Tiles blend in a compute shader; quads go through the rasteriser"),
        {"tiles": "Tiles", "quads": "Quads"},
    ),
    "sort": (
        "Method",
        "Sort",
        "Where splats are ordered by depth",
        {"gpu": "On the GPU", "cpu": "On the CPU"},
    ),
    "variant": (
        *("Method", "Shaders", "The baseline uses no optional feature of the GPU"),
        {None: "Fastest allowed", "baseline": "Baseline", "half": "Half floats", "subgroup": "Subgroups"},
    ),
}


class RenderPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.fields: dict[str, Choice | NumberBox] = {}
        sections = {title: Section(title) for title in dict.fromkeys(field[0] for field in _FIELDS.values())}
        for name, (title, caption, tip, values) in _FIELDS.items():
            field = Choice(values) if isinstance(values, dict) else NumberBox(*values)
            signal = field.chosen if isinstance(field, Choice) else field.edited
            signal.connect(partial(self._change, name, caption))
            field.setToolTip(plain_tip(tip))
            sections[title].form.addRow(self._caption(caption), field)
            self.fields[name] = field
        tip = "Build the phone's plan on this computer. Its timings are still this computer's"
        self.limits = Choice({None: "This GPU's own", ONEPLUS_12R: "OnePlus 12R's"}, tip)
        self.limits.chosen.connect(workspace.set_limits)
        sections["Method"].form.addRow(self._caption("Limits"), self.limits)
        self.defaults = button("Back to the defaults", self._reset)
        layout = QVBoxLayout(self)
        for part in (*sections.values(), self.defaults):
            layout.addWidget(part)
        layout.addStretch()
        workspace.project_changed.connect(self._show)
        self._show()

    def _caption(self, text: str) -> QLabel:
        """As wide as the widest, so that the fields of all sections line up."""
        made = label(text)
        made.setMinimumWidth(
            max(self.fontMetrics().horizontalAdvance(field[1]) for field in _FIELDS.values())
        )
        return made

    def _change(self, name: str, caption: str, value: object) -> None:
        merge = name if isinstance(self.fields[name], NumberBox) else None
        self._workspace.change_settings(f"Change {caption}", merge, **{name: value})

    def _reset(self) -> None:
        self._workspace.change_settings("Reset the settings", **vars(Settings()))

    def _show(self) -> None:
        project = self._workspace.project
        settings = project.settings if project else Settings()
        self.setEnabled(project is not None)
        self.defaults.setEnabled(settings != Settings())
        for name, field in self.fields.items():
            field.show_value(getattr(settings, name))
