"""What the sections that edit a scene are made of. Each change is one undo step."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QHBoxLayout

from studio.cameras.model import Camera, Doubles
from studio.scene.edits import SceneEdits
from studio.scene.model import Floats
from studio.ui.inspector.inspection import Inspection
from studio.ui.widgets import NumberBox, Section, row
from studio.ui.world import World

FARTHEST = 1e9


class Triple:
    """Three numbers in a row. Typing one leaves the other two exactly as they were, unrounded."""

    def __init__(
        self, edited: Callable[[list[float]], object], limit: float, decimals: int, suffix: str = ""
    ) -> None:
        self._edited, self._values = edited, [0.0] * 3
        self.boxes = [NumberBox(-limit, limit, 1 if suffix else 0.1, decimals, suffix) for _ in "xyz"]
        self.layout: QHBoxLayout = row(*self.boxes)
        for axis, box in enumerate(self.boxes):
            box.setToolTip("xyz"[axis])
            box.edited.connect(partial(self._on_edit, axis))

    def show_values(self, values: Sequence[float] | Doubles) -> None:
        self._values = list(values)
        for box, value in zip(self.boxes, values, strict=True):
            box.show_value(value)

    def _on_edit(self, axis: int, value: float) -> None:
        self._edited([*self._values[:axis], value, *self._values[axis + 1 :]])


class EditSection(Section):
    def __init__(self, title: str, inspection: Inspection) -> None:
        super().__init__(title)
        self._inspection, self._workspace = inspection, inspection.workspace

    def _edit_world(self, title: str, change: Callable[[SceneEdits, World], SceneEdits]) -> None:
        """An edit that is worked out from the scene as it stands, so not while the last is being applied."""
        world = self._workspace.world
        if world is None or self._workspace.load is None:
            self._workspace.tell("The last edit is still being applied.")
            return
        self._inspection.edit(title, change(self._inspection.edits, world))

    def _pick(
        self,
        prompt: str,
        find: Callable[[Camera, Floats, int, int], Doubles],
        found: Callable[[Doubles], object],
    ) -> None:
        """Ask for a click, and work something out from the depths around it."""

        def picked(camera: Camera, x: int, y: int) -> None:
            edits = self._inspection.edits
            self._workspace.local.run(
                "Measuring depth",
                lambda renderer, _: find(camera, renderer.depth(camera), x, y),
                lambda result: self._inspection.edits == edits and found(result),
                key="pick depth",
            )

        self._workspace.pick(prompt, picked)
