"""Draws a scene on any device."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from device.errors import UserError
from device.frame_block import FrameBlock
from device.interface import Device, Timing
from device.limits import Limits
from device.plan import FRAME, MIRROR, MIRROR_BLOCKS, PIXELS, READ
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.render import shaders
from studio.render.display import decode_mirror
from studio.render.plan import DEPTH_PIXELS, MEASURE_DEPTH, MEASURE_WEIGHTS, build_plan, plan_context
from studio.render.settings import Settings
from studio.render.tiles import WEIGHT_UNIT, WEIGHTS
from studio.render.work import count_work
from studio.scene.model import Floats, Scene
from studio.scene.pack_cache import packed_scene

MAX_IMAGE_SIDE = 16384


@dataclass(frozen=True, eq=False)
class Frame:
    pixels: NDArray[np.uint8]  # (height, width, 3)
    timing: Timing
    device: str


def frame_block(camera: Camera, scale: float = 1.0) -> FrameBlock:
    """Plain Python, because on a fast GPU NumPy's call overhead would show in the frame time."""
    (a, b, c), (d, e, f), (g, h, i) = camera.world_from_camera.rotation.tolist()
    x, y, z = camera.world_from_camera.translation.tolist()
    rows = (
        *(a, d, g, -(a * x + d * y + g * z)),
        *(b, e, h, -(b * x + e * y + h * z)),
        *(c, f, i, -(c * x + f * y + i * z)),
    )
    size = (camera.width, camera.height)
    drawn = (max(round(camera.width * scale), 1), max(round(camera.height * scale), 1))
    return FrameBlock(rows, (camera.fx, camera.fy, camera.cx, camera.cy), size, drawn, near=camera.near)


class Renderer:
    """Packs a scene and loads its plan on `device`, within a profile's `limits` if one is given."""

    def __init__(
        self,
        device: Device,
        scene: Scene,
        settings: Settings = Settings(),  # noqa: B008
        limits: Limits | None = None,
        progress: Progress = silent,
        spirv: shaders.Spirv = shaders.spirv,
    ) -> None:
        self.device, self.scene, self.settings, self.spirv = device, scene, settings, spirv
        self.limits = device.limits.within(limits) if limits else device.limits
        self.packed = packed_scene(scene, settings.sh_degree, settings.full_precision, progress)
        self.configure(settings, progress)

    def configure(
        self, settings: Settings, progress: Progress = silent, spirv: shaders.Spirv | None = None
    ) -> None:
        """Load the plan for other settings or shaders. The scene is packed again only if it must be."""
        packed = self.packed
        if self._packing(settings) != self._packing(self.settings):
            packed = packed_scene(self.scene, settings.sh_degree, settings.full_precision, progress)
        antialiased = self.scene.antialiased if settings.antialiased is None else settings.antialiased
        context = plan_context(packed, settings, self.limits, antialiased, spirv or self.spirv)
        plan = build_plan(context)
        self.device.load(plan, progress)
        self.packed, self.settings, self.spirv = packed, settings, context.spirv
        self.context, self.plan = context, plan

    def block(self, camera: Camera) -> FrameBlock:
        longest = min(MAX_IMAGE_SIDE, self.limits.image_size)
        if not (0 < camera.width <= longest and 0 < camera.height <= longest):
            raise UserError(
                f"{camera.width}x{camera.height} cannot be drawn on {self.device.name}: "
                f"choose a size of 1 to {longest} pixels a side."
            )
        return frame_block(camera, self.settings.scale)

    def render(self, camera: Camera) -> Frame:
        timing = self.device.run(self.block(camera), (FRAME, READ))
        rgba = np.frombuffer(self.device.read(PIXELS), np.uint8).reshape(camera.height, camera.width, 4)
        rgb = np.empty((camera.height, camera.width, 3), np.uint8)
        for channel in range(3):  # several times faster than one copy with rows of three
            rgb[..., channel] = rgba[..., channel]
        return Frame(rgb, timing, self.device.name)

    def time(self, camera: Camera, profile: bool = True) -> Timing:
        """Draw a frame and leave it on the device."""
        return self.device.run(self.block(camera), (FRAME,), profile)

    def mirror(self, camera: Camera, size: tuple[int, int]) -> Frame:
        """The frame as a phone's mirror sends it: shrunk to `size`, and compressed."""
        timing = self.device.run(replace(self.block(camera), mirror_size=size), (FRAME, MIRROR))
        return Frame(decode_mirror(self.device.read(MIRROR_BLOCKS), size), timing, self.device.name)

    def depth(self, camera: Camera) -> Floats:
        """Each pixel's blended camera z; NaN where the scene is more than half transparent."""
        self._measure(camera, MEASURE_DEPTH)
        depths = np.frombuffer(self.device.read(DEPTH_PIXELS), np.float32)
        return np.where(depths > 0, depths, np.float32("nan")).reshape(camera.height, camera.width)

    def contributions(self, cameras: Sequence[Camera], progress: Progress = silent) -> Floats:
        """Each splat's blend weight, summed over every pixel of these views."""
        pages = self.context.page_names(WEIGHTS, 4, self.context.splat_count)
        total = np.zeros(self.context.splat_count, np.uint64)
        for done, camera in enumerate(cameras, 1):
            self._measure(camera, MEASURE_WEIGHTS)
            total += np.concatenate([np.frombuffer(self.device.read(page), np.uint32) for page in pages])
            progress("Measuring contributions", done / len(cameras))
        return (total[self.packed.places] / WEIGHT_UNIT).astype(np.float32)

    def work(self, camera: Camera) -> dict[str, float]:
        """The counts of one frame, which hold on any device that runs this plan."""
        return count_work(self.context, self.block(camera), self.time(camera, profile=False).counters)

    def _measure(self, camera: Camera, list_name: str) -> None:
        block = self.block(camera)
        self.device.run(replace(block, render_size=block.output_size), (list_name,), profile=False)

    def _packing(self, settings: Settings) -> tuple[int, bool]:
        return min(settings.sh_degree, self.scene.sh_degree), settings.full_precision
