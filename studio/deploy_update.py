"""A phone's live view as cameras and pixels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from device.frame_block import FrameBlock
from device.interface import Memory, Timing
from studio.cameras.model import Camera, Pose
from studio.render.display import decode_mirror
lazy from device.android.live import LiveNews, LiveSample


@dataclass(frozen=True)
class LiveFrame:
    timing: Timing
    """With two frames in flight, `frame_ms` leaves out the time that this one waited behind the other."""
    camera: Camera
    at: float
    """When it was drawn, on this computer's `time.monotonic`."""
    cpu_ms: float
    present_ms: float
    screen_fps: float
    """0 when it was drawn off screen."""
    refresh_hz: float
    scale: float


@dataclass(frozen=True, eq=False)
class Update:
    frames: tuple[LiveFrame, ...] = ()
    mirror: NDArray[np.uint8] | None = None
    """The newest, as (height, width, 3). One comes only when the picture has changed."""
    mirror_camera: Camera | None = None
    """What it shows, at the size of the phone's screen."""
    memory: Memory | None = None
    camera: Camera | None = None
    """Where touch has moved the camera, at the size of the desktop's own."""
    notes: tuple[str, ...] = ()


def camera_of(block: FrameBlock) -> Camera:
    rows = np.reshape(block.camera_from_world, (3, 4))
    return Camera(
        "phone", Pose(rows[:, :3], rows[:, 3]).inverse(), *block.lens, *block.output_size, block.near
    )


def _frame(it: LiveSample) -> LiveFrame:
    scale = max(it.block.render_size) / max(it.block.output_size)
    camera = camera_of(it.block)
    return LiveFrame(it.timing, camera, it.at, it.cpu_ms, it.present_ms, it.screen_fps, it.refresh_hz, scale)


def update_of(news: LiveNews, notes: tuple[str, ...]) -> Update:
    mirror = news.mirror
    return Update(
        tuple(map(_frame, news.samples)),
        decode_mirror(mirror.blocks, mirror.block.mirror_size) if mirror else None,
        camera_of(mirror.block) if mirror else None,
        news.memory,
        camera_of(news.moved) if news.moved else None,
        notes,
    )
