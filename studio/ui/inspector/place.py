"""The origin, and moving, turning and scaling the scene with its cameras."""

from dataclasses import replace
from functools import partial
from typing import Any

from studio.cameras.model import Doubles
from studio.scene import upright
from studio.scene.edits import LARGEST_SCALE, SMALLEST_SCALE, SceneEdits
from studio.ui.inspector.controls import FARTHEST, EditSection, Triple
from studio.ui.inspector.inspection import Inspection
from studio.ui.widgets import NumberBox, button, row


class PlaceSection(EditSection):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__("Place", inspection)
        self._shown = inspection.edits
        self.pick = button("Pick…", self._pick_origin, "Put the origin at a point that you click")
        self.centre = button("Centre", self._centre, "Put the origin at the middle of the subject")
        self.moved = Triple(partial(self._set, "move"), FARTHEST, 3)
        self.turned = Triple(partial(self._set, "turn"), 360, 1, "°")
        self.scaled = NumberBox(SMALLEST_SCALE, LARGEST_SCALE, 0.1, 6)
        self.reset = button("Reset", self._reset, "Back to the file's own position, turn and size")
        self.form.addRow("Origin", row(self.pick, self.centre))
        self.form.addRow("Move", self.moved.layout)
        self.form.addRow("Turn", self.turned.layout)
        self.form.addRow("Scale", row(self.scaled, self.reset))
        self.scaled.edited.connect(partial(self._set, "scale"))
        self._workspace.project_changed.connect(self._show)
        self._workspace.opened.connect(self._remember)
        self._workspace.scene_changed.connect(self._carry_viewport)
        self._show()

    def _show(self) -> None:
        edits = self._inspection.edits
        self.moved.show_values(edits.move)
        self.turned.show_values(edits.turn)
        self.scaled.show_value(edits.scale)
        self.reset.setEnabled(edits.moves_splats)

    def _set(self, name: str, value: Any) -> None:
        edits = replace(self._inspection.edits, **{name: value})
        self._inspection.edit(f"{name.capitalize()} the scene", edits, merge=f"scene {name}")

    def _reset(self) -> None:
        edits = self._inspection.edits
        self._inspection.edit("Reset the scene's place", SceneEdits(up=edits.up, crop=edits.crop))

    def _centre(self) -> None:
        self._edit_world("Set the origin", lambda edits, world: edits.with_origin(world.bounds.centre))

    def _pick_origin(self) -> None:
        self._pick("Click the point that should be the origin", upright.surface_point, self._set_origin)

    def _set_origin(self, point: Doubles) -> None:
        self._edit_world("Set the origin", lambda edits, _: edits.with_origin(point))

    def _remember(self) -> None:
        self._shown = self._inspection.edits

    def _carry_viewport(self) -> None:
        """A new origin or unit only renames places, so a free view goes along with the scene."""
        before, now, camera = self._shown, self._inspection.edits, self._workspace.camera
        self._remember()
        if (
            camera
            and not self._workspace.at_view
            and (before.origin, before.scale) != (now.origin, now.scale)
        ):
            self._workspace.look(now.apply_to_camera(before.undo_on_camera(camera)))
