"""Suits the phone's touch camera to a scene."""

from collections.abc import Sequence
from dataclasses import replace

from device.navigation import Navigation
from studio.cameras.model import Camera, Doubles
from studio.scene.framing import Bounds, opening_camera, robust_bounds, up_direction
from studio.scene.model import Scene


def scene_navigation(
    bounds: Bounds, up: Doubles, camera: Camera, chosen: Navigation | None = None
) -> Navigation:
    """The `chosen` settings, with the scene's size and up, and a pivot in the middle of the camera's view."""
    pose = camera.world_from_camera
    depth = pose.inverse().apply(bounds.centre)[2]
    pivot = pose.translation + depth * pose.rotation[:, 2] if depth > bounds.radius / 10 else bounds.centre
    size = 2 * bounds.radius
    return replace(
        chosen or Navigation(), scene_size=size, pivot=tuple(pivot.tolist()), up=tuple(up.tolist())
    )


def opening_view(
    scene: Scene, cameras: Sequence[Camera], view: Camera | None, chosen: Navigation
) -> tuple[Camera, Navigation]:
    """Where a phone starts: at `view`, or else the first camera, or else framing the whole scene."""
    up = up_direction(scene, cameras)
    camera = view or next(iter(cameras), None) or opening_camera(scene, 1080, 1080, up)
    return camera, scene_navigation(robust_bounds(scene), up, camera, chosen)
