"""Suits the phone's touch camera to a scene."""

from dataclasses import replace

from device.navigation import Navigation
from studio.cameras.model import Camera, Doubles
from studio.scene.framing import Bounds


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
