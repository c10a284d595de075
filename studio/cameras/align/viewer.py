"""The renders and photos that alignment compares, each made once and only when it is needed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from device.progress import Progress
from studio.cameras.align.features import Features, detect
from studio.cameras.model import Camera, Doubles
from studio.cameras.photos import Photo, Pixels, load_photo
from studio.scene.model import Floats

if TYPE_CHECKING:  # A dataclass's field would set a lazy import off.
    from studio.render.renderer import Renderer

MATCH_SIDE = 640
"""Points are matched at this size."""
JUDGE_SIDE = 2048
"""Poses are finished and compared at the photo's own size, up to this."""

_SAMPLE = 20_000
_HAZE = 0.5  # of the way to the nearer surfaces


@dataclass(eq=False)
class Viewer:
    """Reports progress before every render, so that work of any length can be cancelled."""

    renderer: Renderer
    progress: Progress
    step: str = "Aligning"
    fraction: float = 0.0

    @cached_property
    def surface(self) -> Doubles:
        """A sample of the small, solid splats: a trainer puts those where the photos showed detail."""
        scene = self.renderer.scene
        sample = scene.take(np.linspace(0, len(scene) - 1, min(len(scene), _SAMPLE)).astype(int))
        sizes, opacities = np.sort(sample.log_scales, axis=1)[:, 1].clip(-99), sample.opacities
        chosen = (sizes <= np.quantile(sizes, 0.7)) & (opacities >= np.median(opacities))
        return sample.positions[chosen if chosen.sum() > 10 else slice(None)].astype(np.float64)

    def look(self, camera: Camera) -> Sight:
        """Past the haze that floats near cameras, which hides features and drags blended depth forward."""
        pixels = camera.project(self.surface)
        seen = self.surface[((pixels >= 0) & (pixels < (camera.width, camera.height))).all(axis=1)]
        depths = camera.world_from_camera.inverse().apply(seen)[:, 2]
        clear = _HAZE * float(np.quantile(depths, 0.2)) if len(depths) else 0
        return Sight(self, replace(camera, near=max(camera.near, clear)))

    def render(self, camera: Camera) -> Pixels:
        self.report()
        return self.renderer.render(camera).pixels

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

    @cached_property
    def features(self) -> Features:
        """Does not keep the picture, since a search holds many sights."""
        return detect(self.viewer.render(self.camera))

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
