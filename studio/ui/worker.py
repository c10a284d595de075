"""The half of a station that runs on the device's thread, and that no other thread touches."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from device.interface import Device, Memory
from device.limits import Limits
from device.progress import Progress
from studio.cameras.model import Camera, Pose
from studio.render.settings import Settings
from studio.scene.model import Scene
from studio.ui.pictures import Measurement, Picture
lazy from studio.render.renderer import Renderer

PROFILE_BATCH_S = 0.03
MEMORY_INTERVAL_S = 1.0
# Lavapipe compiles again when a side of the image stops being a power of two, and few real sides are one.
_BLIND = Camera("", Pose(np.eye(3), np.zeros(3)), 12, 12, 6, 6, 12, 12, near=1e30)


@dataclass(frozen=True)
class Load:
    """What a device should hold. Scenes compare by identity."""

    scene: Scene
    settings: Settings
    limits: Limits | None = None


class Worker:
    """Opens its device when it is first needed, and changes what the device holds only where it must."""

    def __init__(self, open_device: Callable[[Progress], Device]) -> None:
        self.report_memory: Callable[[str, Memory], object] = lambda device, memory: None
        self._open_device = open_device
        self._device: Device | None = None
        self._renderer: Renderer | None = None
        self._held: Load | None = None
        self._memory_at = 0.0

    def lend(self, progress: Progress) -> Device:
        """The device, for other plans."""
        self._renderer = self._held = None
        if self._device is None:
            self._device = self._open_device(progress)
        return self._device

    def hold(self, load: Load, progress: Progress) -> Renderer:
        held, renderer = self._held, self._renderer
        if renderer is not None and held == load:
            return renderer
        device = self.lend(progress)
        if renderer and held and (held.scene, held.limits) == (load.scene, load.limits):
            renderer.configure(load.settings, progress)
        else:
            del renderer, held  # Two packed scenes need not be in memory at once.
            renderer = Renderer(device, load.scene, load.settings, load.limits, progress)
        self._renderer, self._held, self._memory_at = renderer, load, 0.0
        return renderer

    def prepare(self, load: Load, progress: Progress) -> str:
        """Gives the device's name."""
        renderer = self.hold(load, progress)
        # A driver may compile its pipelines in their first frame, which would pass for the frame's own time.
        progress("Preparing the shaders", 0)
        renderer.render(_BLIND)
        return renderer.device.name

    def draw(self, load: Load, camera: Camera, shrink: int, progress: Progress) -> Picture:
        renderer = self.hold(load, progress)
        camera = camera.scaled_to(-(-camera.width // shrink), -(-camera.height // shrink))
        frame = renderer.render(camera)
        if shrink == 1:
            self._read_memory(renderer.device)
        return Picture.of(
            frame.pixels, camera, frame.device, draft=shrink > 1, timing=frame.timing, load=load
        )

    def time(self, load: Load, camera: Camera, progress: Progress) -> list[Measurement]:
        """A batch of frames, so that a fast GPU does not flood the UI thread with signals."""
        renderer = self.hold(load, progress)
        measurements: list[Measurement] = []
        until = time.monotonic() + PROFILE_BATCH_S
        while not measurements or measurements[-1].at < until:
            timing = renderer.time(camera)
            measurements.append(Measurement(renderer.device.name, timing, camera, time.monotonic()))
        self._read_memory(renderer.device)
        return measurements

    def release(self) -> None:
        device, self._device, self._renderer, self._held = self._device, None, None, None
        if device is not None:
            device.close()

    def _read_memory(self, device: Device) -> None:
        if time.monotonic() - self._memory_at >= MEMORY_INTERVAL_S:
            self._memory_at = time.monotonic()
            self.report_memory(device.name, device.memory())
