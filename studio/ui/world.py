"""A project's scene as the window holds it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from device.progress import Progress
from studio.cameras.model import Camera, Doubles
from studio.scene.framing import Bounds, opening_camera, robust_bounds, up_direction
from studio.scene.model import Scene
from studio.scene.sh import SH_C0
from studio.ui.pictures import Pixels
lazy from studio.project.model import Project
lazy from studio.scene.read import read_scene

LANDMARKS = 40_000
OPENING_SIZE = (1280, 960)


@dataclass(frozen=True, eq=False)
class World:
    """A project's scene as edited, and what is needed to move around in it."""

    original: Scene
    scene: Scene
    bounds: Bounds
    up: Doubles
    overview: Camera
    landmarks: Doubles
    """The positions of a sample of the splats that are not faint."""
    colours: Pixels
    """(n, 3): theirs, from any direction."""

    @staticmethod
    def of(project: Project, progress: Progress, original: Scene | None = None) -> World:
        """Slow: reads the scene's file, unless `original` is given."""
        if original is None:
            original = read_scene(project.scene_path, progress)
        scene = project.edits.apply(original, progress)
        up = up_direction(scene, project.cameras)
        sample = scene.take(slice(None, None, max(1, len(scene) // LANDMARKS)))
        sample = sample.take(sample.opacities > 0.2)
        colours = (255 * np.clip(0.5 + SH_C0 * sample.sh_dc, 0, 1)).astype(np.uint8)
        overview = opening_camera(scene, *OPENING_SIZE, up)
        return World(
            original, scene, robust_bounds(scene), up, overview, sample.positions.astype(float), colours
        )

    def held_by(self, cameras: Sequence[Camera]) -> World:
        """With up as these cameras have it; itself, if that is about the same."""
        up = up_direction(self.scene, cameras)
        if up @ self.up > np.cos(np.radians(5)):
            return self
        return replace(self, up=up, overview=opening_camera(self.scene, *OPENING_SIZE, up))
