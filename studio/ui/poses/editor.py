"""The commands that change a project's cameras by hand. Each is one step to undo."""

import itertools
from dataclasses import replace
from typing import Literal

from device.errors import UserError
from studio.cameras.edit import corrected_all
from studio.cameras.model import Camera
from studio.project.model import Project
from studio.ui.workspace import Workspace


class PoseEditor:
    """Its methods need an open project, and all but `add` and `new_gesture` need a chosen view."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._gestures = itertools.count()

    def new_gesture(self) -> str:
        """Moves that pass the same one, in a row, are undone together."""
        return str(next(self._gestures))

    def move(self, verb: str, camera: Camera, gesture: str | None = None) -> None:
        """Put `camera` in the place of the project's camera with its name."""
        merge = f"{_corrects(camera.name)}{gesture or self.new_gesture()}"
        self._workspace.edit(f"{verb} {camera.name}", self._project.with_camera(camera), merge)

    def reset(self) -> None:
        if original := self._project.original(self._view.name):
            self._workspace.edit(f"Reset {original.name}", self._project.with_camera(original))
        else:
            self._workspace.tell("This camera is not in the camera file, so there is no pose to go back to.")

    def uncorrected(self) -> Camera | None:
        """The view before the corrections that were last made to it alone, if there are any."""
        view, earliest = self._view, None
        for before, after, merge in self._workspace.history():
            if merge and merge.startswith(_corrects(view.name)):
                earliest = before
            elif (before.edits, before.file_cameras) != (after.edits, after.file_cameras):
                break
        return earliest.camera(view.name) if earliest else None

    def apply_to_all(self, frame: Literal["world", "camera"]) -> None:
        view, before = self._view, self.uncorrected()
        if before is None:
            self._workspace.tell("Correct this view first. Its correction can then go to all the others.")
            return
        cameras = corrected_all(self._project.cameras, before, view, frame)
        self._workspace.edit(f"Correct all cameras as {view.name}", self._project.with_cameras(cameras))
        self._workspace.tell(f"Corrected {len(cameras):,} cameras.")

    def add(self) -> None:
        """A camera where the viewport's is."""
        camera = self._workspace.camera
        assert camera is not None
        taken = {each.name for each in self._project.cameras}
        name = next(name for number in itertools.count(1) if (name := f"Camera {number}") not in taken)
        added = replace(camera, name=name, photo=None, distortion=None, split="extra", fitted=False)
        self._workspace.edit(f"Add {name}", self._project.with_camera(added))
        self._workspace.look_through(name)

    def rename(self, name: str) -> None:
        if name != self._view.name:
            try:
                self._workspace.edit(
                    f"Rename {self._view.name}", self._project.renamed(self._view.name, name)
                )
            except UserError as error:
                self._workspace.warn(str(error))

    def delete(self) -> None:
        name = self._view.name
        self._workspace.edit(f"Delete {name}", self._project.without(name))
        self._workspace.tell(f"Deleted the camera {name}. Its photo is untouched, and Undo brings it back.")

    @property
    def _project(self) -> Project:
        assert self._workspace.project is not None
        return self._workspace.project

    @property
    def _view(self) -> Camera:
        assert self._workspace.view is not None
        return self._workspace.view


def _corrects(name: str) -> str:
    return f"pose\0{name}\0"
