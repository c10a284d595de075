"""Moves the viewport's camera, and remembers the point that it orbits."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer

from studio.cameras.edit import nearest_camera
from studio.cameras.model import Camera, Pose
from studio.scene.framing import near_plane
from studio.ui.stage.navigation import depth_towards, freed, moved, turned
from studio.ui.workspace import Workspace
from studio.ui.world import World

Key = Qt.Key
FLIGHT = {
    **{Key.Key_D: (1, 0, 0), Key.Key_A: (-1, 0, 0), Key.Key_Q: (0, 1, 0), Key.Key_E: (0, -1, 0)},
    **{Key.Key_W: (0, 0, 1), Key.Key_S: (0, 0, -1)},
    **{Key.Key_Right: (1, 0, 0), Key.Key_Left: (-1, 0, 0), Key.Key_Up: (0, 0, 1), Key.Key_Down: (0, 0, -1)},
}
RADII_A_SECOND = 0.5
HURRY = 4.0
WHEEL_STEP = 0.88
"""The share of the distance to the pivot that one notch of the wheel leaves."""


class Navigator(QObject):
    """Its methods need an open project."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self._workspace = workspace
        self._own: Camera | None = None
        self._distance = 1.0
        self._held: set[int] = set()
        self._flown_at = 0.0
        self._flight = QTimer(self, interval=16)
        self._flight.timeout.connect(self._fly)

    @property
    def distance(self) -> float:
        """How far ahead the pivot is. For a camera that came from elsewhere, it is on the scene."""
        camera, _ = self._here()
        if camera is not self._own:
            self._own, self._distance = camera, self.depth_at(camera, camera.cx, camera.cy)
        return self._distance

    def depth_at(self, camera: Camera, x: float, y: float) -> float:
        _, world = self._here()
        return depth_towards(camera, x, y, world.landmarks) or world.bounds.radius

    def turning(self, orbit: bool) -> Callable[[float, float], None]:
        """A drag that turns the view by radians to the right and down, counted from its start."""
        (camera, world), distance = self._here(), self.distance
        last = [0.0, 0.0]

        def turn(right: float, down: float) -> None:
            # By steps from the current camera, so that keys can fly it during the drag.
            pose = (self._workspace.camera or camera).world_from_camera
            self._go(turned(pose, world.up, right - last[0], down - last[1], distance * orbit), distance)
            last[:] = right, down

        return turn

    def panning(self) -> Callable[[float, float], None]:
        """A drag that carries the pivot along, by offsets in focal lengths from its start."""
        (camera, _), distance = self._here(), self.distance
        pose = camera.world_from_camera
        return lambda x, y: self._go(moved(pose, -x * distance, -y * distance, 0), distance)

    def dolly(self, notches: float, orbit: bool) -> None:
        (camera, world), distance = self._here(), self.distance
        radius = world.bounds.radius
        left = min(max(distance * WHEEL_STEP**notches, 2 * near_plane(world.bounds)), 1000 * radius)
        step = distance - left if orbit else notches * radius * (1 - WHEEL_STEP)
        self._go(moved(camera.world_from_camera, 0, 0, step), left if orbit else distance)

    def centre_on(self, seen: Camera, x: float, y: float) -> None:
        """Slide so that the scene at a pixel of `seen` is the pivot."""
        depth = self.depth_at(seen, x, y)
        aside = ((x - seen.cx) / seen.fx * depth, (y - seen.cy) / seen.fy * depth)
        self._go(moved(seen.world_from_camera, *aside, 0), depth)

    def frame(self) -> None:
        _, world = self._here()
        self._own = freed(world.overview, near_plane(world.bounds))
        self._distance = float(np.linalg.norm(world.bounds.centre - self._own.world_from_camera.translation))
        self._workspace.look(self._own)

    def go_to_nearest_photo(self) -> None:
        workspace = self._workspace
        assert workspace.project is not None
        if nearest := nearest_camera(workspace.project.cameras, self._here()[0]):
            workspace.look_through(nearest.name)
        else:
            workspace.tell("No camera of this project has a photo.")

    def hold(self, key: int, down: bool) -> bool:
        """Fly while a key is down. False for a key that does not fly."""
        if key not in FLIGHT and key != Key.Key_Shift:
            return False
        self._held = self._held | {key} if down else self._held - {key}
        if not self._held & FLIGHT.keys():
            self._flight.stop()
        elif not self._flight.isActive():
            self._flown_at = time.monotonic() - self._flight.interval() / 1000
            self._flight.start()
            self._fly()
        return True

    def let_go(self) -> None:
        self._held = set()
        self._flight.stop()

    def _fly(self) -> None:
        camera, world = self._here()
        seconds, self._flown_at = min(time.monotonic() - self._flown_at, 0.1), time.monotonic()
        speed = RADII_A_SECOND * world.bounds.radius * (HURRY if Key.Key_Shift in self._held else 1)
        heading = np.sum([way for key, way in FLIGHT.items() if key in self._held], axis=0)
        self._go(moved(camera.world_from_camera, *(heading * speed * seconds)), self.distance)

    def _go(self, pose: Pose, distance: float) -> None:
        camera, world = self._here()
        self._own = replace(freed(camera, near_plane(world.bounds)), world_from_camera=pose)
        self._distance = distance
        self._workspace.look(self._own)

    def _here(self) -> tuple[Camera, World]:
        camera, world = self._workspace.camera, self._workspace.world
        assert camera is not None and world is not None
        return camera, world
