"""Points that the user matches between a view's photo and the scene, and the pose that follows."""

from collections import deque

import numpy as np
from PySide6.QtCore import QObject, Signal

from device.errors import UserError
from device.progress import Progress
from studio.cameras.edit import solve_from_points, unproject
from studio.cameras.model import Camera, Doubles
from studio.ui.jobs import Job
from studio.ui.poses.editor import PoseEditor
from studio.ui.workspace import Workspace
lazy from studio.render.renderer import Renderer

FEWEST = 4


class PointPairs(QObject):
    """The nth point of the photo goes with the nth of the scene, whichever was clicked first."""

    changed = Signal()

    def __init__(self, workspace: Workspace, editor: PoseEditor) -> None:
        super().__init__(workspace)
        self.on_photo: list[tuple[float, float]] = []
        """From 0 to 1 across the photo."""
        self.in_world: list[Doubles] = []
        self._workspace, self._editor = workspace, editor
        self._photo: object = None
        self._finding: deque[Job] = deque()
        workspace.scene_changed.connect(self.clear)
        workspace.camera_changed.connect(self._follow_view)

    @property
    def count(self) -> int:
        return min(len(self.on_photo), len(self.in_world))

    def mark_photo(self, x: float, y: float) -> None:
        """A second click before the point has its partner moves it."""
        on_their_way = sum(not job.cancelled for job in self._finding)
        self.on_photo[len(self.in_world) + on_their_way :] = [(x, y)]
        self.changed.emit()

    def mark_render(self, camera: Camera, x: float, y: float) -> None:
        def find(renderer: Renderer, progress: Progress) -> Doubles:
            point = unproject(camera, np.array([[x, y]]), renderer.depth(camera))[0]
            if not np.isfinite(point).all():
                raise UserError("Nothing solid is there. Click on a part of the scene.")
            return point

        workspace = self._workspace
        self._finding.append(
            workspace.local.run(
                "", find, self._add_point, workspace.tell, ended=self._finding.popleft, quiet=True
            )
        )

    def take_back(self) -> None:
        last = max(len(self.on_photo), len(self.in_world), 1) - 1
        del self.on_photo[last:], self.in_world[last:]
        self.changed.emit()

    def clear(self) -> None:
        for job in self._finding:
            job.cancel()
        self.on_photo, self.in_world = [], []
        self.changed.emit()

    def solve(self) -> None:
        view, count = self._workspace.view, self.count
        if view is None or count < FEWEST:
            self._workspace.tell(f"A pose needs {FEWEST} pairs of points, and there are {count}.")
            return
        photo_xy = np.array(self.on_photo[:count]) * (view.width, view.height)
        try:
            camera, error = solve_from_points(view, np.array(self.in_world[:count]), photo_xy)
        except UserError as failure:
            self._workspace.warn(str(failure))
            return
        self._editor.move("Solve", camera)
        self._workspace.look_through(view.name)
        self._workspace.tell(f"Solved from {count} pairs. They now miss by {error:.1f} pixels (RMS).")

    def _add_point(self, point: Doubles) -> None:
        self.in_world[len(self.on_photo) :] = [point]
        self.changed.emit()

    def _follow_view(self) -> None:
        photo = self._workspace.view and self._workspace.view.photo
        if photo != self._photo:
            self._photo = photo
            self.clear()
