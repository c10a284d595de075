"""Stand-ins for a render, made in milliseconds, for a device that takes seconds even over a small frame."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from device.progress import Progress
from studio.cameras.edit import frustum_corners
from studio.cameras.model import Camera
from studio.ui.pictures import Picture, view_key
from studio.ui.stage.navigation import depth_towards
from studio.ui.workspace import Workspace
from studio.ui.world import World

DOTTED, WARPED = "dotted", "warped"
_SIDE = 280


def dotted(world: World, camera: Camera, background: str) -> Picture:
    """The centres of a sample of the splats, the nearest on top."""
    zoom = min(1.0, _SIDE / max(camera.width, camera.height))
    camera = camera.scaled_to(max(1, round(camera.width * zoom)), max(1, round(camera.height * zoom)))
    seen = camera.world_from_camera.inverse().apply(world.landmarks)
    order = np.argsort(-seen[:, 2])
    order = order[seen[order, 2] > camera.near]
    x, y = (seen[order, :2] / seen[order, 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy)).T
    inside = (x >= 0) & (x < camera.width) & (y >= 0) & (y < camera.height)
    # Ranks rise towards the eye, so that growing each dot by a maximum also hides what is behind it.
    ranks = np.zeros((camera.height, camera.width), np.float32)
    ranks[y[inside].astype(int), x[inside].astype(int)] = np.arange(1, inside.sum() + 1)
    behind = np.full((1, 3), 255 * (background == "white"), np.uint8)
    colours = np.concatenate([behind, world.colours[order[inside]]])
    pixels = colours[cv2.morphologyEx(ranks, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)).astype(int)]
    return Picture.of(pixels, camera, DOTTED, draft=True)


def warped(render: Picture, camera: Camera, depth: float) -> Picture:
    """A render as a nearby camera would see it if it were a flat picture at `depth`. A turn is exact."""
    corners = np.array([[0.0, 0], [1, 0], [1, 1], [0, 1]]) * (render.camera.width, render.camera.height)
    seen = camera.world_from_camera.inverse().apply(frustum_corners(render.camera, depth))
    moved = seen[:, :2] / np.maximum(seen[:, 2:], 1e-6) * (camera.fx, camera.fy) + (camera.cx, camera.cy)
    # OpenCV's pixel centres are whole numbers.
    warp = cv2.getPerspectiveTransform((corners - 0.5).astype(np.float32), (moved - 0.5).astype(np.float32))
    pixels = cv2.warpPerspective(render.pixels, warp, (camera.width, camera.height))
    return Picture.of(np.asarray(pixels, np.uint8), camera, WARPED, draft=True)


class Sketcher:
    """Passes this computer's renders on, with sketches in between while it is slow or has drawn none."""

    def __init__(self, workspace: Workspace, show: Callable[[Picture], object]) -> None:
        self._workspace, self._show = workspace, show
        self._target: Camera | None = None
        self._render: Picture | None = None
        self._shown: object = None
        self._busy = False
        workspace.local.drawn.connect(self._take)
        workspace.opened.connect(self._forget)

    def follow(self, target: Camera | None) -> None:
        self._target = target
        project, world, render = self._workspace.project, self._workspace.world, self._render
        if self._busy or not (target and project and world and self._needed(target)):
            return
        # Only a view that is being corrected stays near enough to its last render.
        near = render and not render.draft and target.name and render.camera.name == target.name

        def sketch(progress: Progress) -> Picture:
            if not (near and render):
                return dotted(world, target, project.settings.background)
            depth = depth_towards(render.camera, render.camera.cx, render.camera.cy, world.landmarks)
            return warped(render, target, depth or world.bounds.radius)

        def done(picture: Picture) -> None:
            if self._target and self._needed(self._target) and world is self._workspace.world:
                self._shown = view_key(target)
                self._show(picture)

        self._busy = True
        self._workspace.jobs.start("", sketch, done, ended=partial(self._next, target), quiet=True)

    def _needed(self, target: Camera) -> bool:
        return (self._workspace.local.slow or self._render is None) and view_key(target) != self._shown

    def _next(self, sketched: Camera) -> None:
        self._busy = False
        if self._target is not sketched:
            self.follow(self._target)

    def _take(self, render: Picture) -> None:
        """A slow device's render of a camera that has moved on would make the picture jump back."""
        self._render = render
        key = view_key(render.camera)
        if not self._workspace.local.slow or self._target is None or key == view_key(self._target):
            self._shown = key
            self._show(render)
        self.follow(self._target)

    def _forget(self) -> None:
        self._render = self._shown = None
