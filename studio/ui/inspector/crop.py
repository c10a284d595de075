"""The box outside which splats are left out."""

from dataclasses import replace
from functools import partial

import numpy as np

from studio.cameras.model import Doubles
from studio.scene.edits import SceneEdits
from studio.ui.inspector.controls import FARTHEST, EditSection, Triple
from studio.ui.inspector.inspection import Inspection
from studio.ui.widgets import button, row
from studio.ui.world import World


class CropSection(EditSection):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__("Crop", inspection)
        self._corners: Doubles | None = None
        self.low, self.high = (Triple(partial(self._set, end), FARTHEST, 3) for end in (0, 1))
        self.subject = button("To the subject", self._to_subject, "Cut away the sky and far floaters")
        self.remove = button("Keep all", self._remove, "Drop the box, and bring back every splat")
        self.form.addRow("From", self.low.layout)
        self.form.addRow("To", self.high.layout)
        self.form.addRow(row(self.subject, self.remove))
        self._workspace.project_changed.connect(self._show)
        for signal in (inspection.scene_changed, inspection.summarised, inspection.visibility_changed):
            signal.connect(self._show)
        self._show()

    def _show(self) -> None:
        edits, summary = self._inspection.edits, self._inspection.summary
        self._corners = edits.crop_bounds() if edits.crop else None
        if not edits.crop and summary and self._workspace.load:
            margin = 1e-5 * abs(np.array([summary.bounds.low, summary.bounds.high])).max()  # for rounding
            self._corners = np.array([summary.bounds.low - margin, summary.bounds.high + margin]).clip(
                -FARTHEST, FARTHEST
            )
        for end, triple in enumerate((self.low, self.high)):
            if self._corners is not None:
                triple.show_values(self._corners[end])
            for box in triple.boxes:
                box.setEnabled(self._corners is not None)
        self.remove.setEnabled(edits.crop is not None)
        self._workspace.show_lines(
            "crop", edits.crop_edges() if edits.crop and self._inspection.visible else None
        )

    def _set(self, end: int, corner: list[float]) -> None:
        if self._corners is not None:
            edits = self._inspection.edits.cropped_to(corner, self._corners[1 - end])
            self._inspection.edit("Crop the scene", edits, merge="scene crop")

    def _to_subject(self) -> None:
        def crop(edits: SceneEdits, world: World) -> SceneEdits:
            # The robust bounds fall a little inside the subject, and a clean scene should lose nothing.
            margin = 0.15 * world.bounds.radius
            return replace(edits, crop=None).cropped_to(world.bounds.low - margin, world.bounds.high + margin)

        self._edit_world("Crop the scene to its subject", crop)

    def _remove(self) -> None:
        self._inspection.edit("Remove the crop", replace(self._inspection.edits, crop=None))
