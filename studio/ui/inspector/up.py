"""Which way is up, and the clicks that stand a scene upright."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from studio.cameras.model import Doubles
from studio.scene import upright
from studio.scene.edits import SceneEdits, vector
from studio.scene.framing import up_from_cameras
from studio.ui.inspector.controls import EditSection
from studio.ui.inspector.inspection import Inspection
from studio.ui.widgets import Choice, button, row
from studio.ui.world import World

_UPS: dict[Any, str] = {
    None: "From the cameras or the file",
    **{
        tuple((sign * np.eye(3)[axis] + 0.0).tolist()): f"{'+' if sign > 0 else '−'}{'xyz'[axis]}"
        for axis in (1, 2, 0)
        for sign in (-1, 1)
    },
}


class UpSection(EditSection):
    def __init__(self, inspection: Inspection) -> None:
        super().__init__("Upright", inspection)
        self._reframe = False
        self.choice = Choice(_UPS, "Which way the viewer takes as up. It moves no splat")
        self.over = button("Turn over", self._turn_over, "For a scene that opens upside down")
        self.level = button("By cameras", self._level, "Turn the scene so that the cameras' up is up")
        self.floor = button(
            "By floor…", self._pick_floor, "Turn the scene so that a surface that you click is level"
        )
        self.form.addRow("Up", self.choice)
        self.form.addRow(row(self.over, self.level, self.floor))
        self.choice.chosen.connect(self._choose)
        self._workspace.project_changed.connect(self._show)
        self._workspace.scene_changed.connect(self._on_scene)
        self._show()

    def _show(self) -> None:
        self.choice.show_value(self._inspection.edits.up)
        self.level.setEnabled(bool(self._workspace.project and self._workspace.project.cameras))

    def _change(self, title: str, change: Callable[[SceneEdits, World], SceneEdits]) -> None:
        before = self._inspection.edits
        self._edit_world(title, change)
        self._reframe |= self._inspection.edits != before

    def _on_scene(self) -> None:
        """A dataset's camera turns with the scene, so only the overview shows what happened."""
        if self._reframe and self._workspace.world:
            self._workspace.look(self._workspace.world.overview)
        self._reframe = False

    def _choose(self, up: Any) -> None:
        self._reframe = up != self._inspection.edits.up
        self._inspection.edit("Set up", replace(self._inspection.edits, up=up))

    def _turn_over(self) -> None:
        # Up is pinned, or it would follow the cameras round and nothing would seem to change.
        self._change(
            "Turn the scene over",
            lambda edits, world: replace(
                upright.turned_over(edits, world.up, world.bounds.centre), up=vector(world.up)
            ),
        )

    def _level(self) -> None:
        top = up_from_cameras(self._workspace.project.cameras if self._workspace.project else ())
        if top is None:
            self._workspace.warn(
                "The cameras point every way, and agree on no up. Level the scene by its floor."
            )
        else:
            self._stand_up(top)

    def _pick_floor(self) -> None:
        self._pick("Click a level surface, such as the floor", upright.surface_normal, self._stand_up)

    def _stand_up(self, top: Doubles) -> None:
        self._change(
            "Turn the scene upright", lambda edits, world: upright.stood_up(edits, top, world.bounds.centre)
        )
