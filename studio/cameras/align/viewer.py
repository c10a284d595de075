"""The renders and photos that alignment compares, each made once and only when it is needed."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from device.progress import Progress
from studio.cameras.align.features import Features, detect
from studio.cameras.model import Camera
from studio.cameras.photos import Photo, Pixels, load_photo
from studio.scene.model import Floats

if TYPE_CHECKING:
    from studio.render.renderer import Renderer

MATCH_SIDE = 640
"""Points are matched at this size."""
JUDGE_SIDE = 2048
"""Poses are finished and compared at the photo's own size, up to this."""


@dataclass(eq=False)
class Viewer:
    """Reports progress before every render, so that work of any length can be cancelled."""

    renderer: Renderer
    progress: Progress
    step: str = "Aligning"
    fraction: float = 0.0

    def look(self, camera: Camera) -> Sight:
        return Sight(self, camera)

    def target(self, camera: Camera, lens_known: bool = True) -> Target:
        return Target(self, camera, lens_known)

    def report(self) -> None:
        self.progress(self.step, self.fraction)


@contextmanager
def viewing(renderer: Renderer, progress: Progress) -> Iterator[Viewer]:
    """A heat map or a reduced render scale is set aside meanwhile."""
    settings = renderer.settings
    plain = replace(settings, shading="colour", scale=1.0)
    if plain != settings:
        renderer.configure(plain)
    try:
        yield Viewer(renderer, progress)
    finally:
        if plain != settings:
            renderer.configure(settings)


@dataclass(eq=False)
class Sight:
    """What the scene looks like from one camera."""

    viewer: Viewer
    camera: Camera

    def _render(self) -> Pixels:
        self.viewer.report()
        return self.viewer.renderer.render(self.camera).pixels

    @cached_property
    def pixels(self) -> Pixels:
        return self._render()

    @cached_property
    def features(self) -> Features:
        """Does not keep the picture, since a search holds many sights."""
        return detect(self._render())

    @cached_property
    def depth(self) -> Floats:
        self.viewer.report()
        return self.viewer.renderer.depth(self.camera)


@dataclass(eq=False)
class Target:
    """A photo whose pose is wanted."""

    viewer: Viewer
    camera: Camera
    lens_known: bool

    def _load(self, side: int) -> Photo:
        self.viewer.report()
        return load_photo(self.camera, self.viewer.renderer.settings.background, side)

    @cached_property
    def small(self) -> Photo:
        return self._load(MATCH_SIDE)

    @cached_property
    def large(self) -> Photo:
        return self._load(JUDGE_SIDE)

    @cached_property
    def features(self) -> Features:
        return detect(self.small.pixels, self.small.mask)


def on_grid(camera: Camera, photo: Photo) -> Camera:
    return camera.scaled_to(photo.camera.width, photo.camera.height)
