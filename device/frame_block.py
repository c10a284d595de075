"""The only thing that changes from frame to frame. `shaders/frame.glsl` declares the same layout."""

import struct
from dataclasses import dataclass

_LAYOUT = struct.Struct("<12f 4f 2I 2I 2I I f 4f")
FRAME_BLOCK_BYTES = _LAYOUT.size


@dataclass(frozen=True)
class FrameBlock:
    camera_from_world: tuple[float, ...]
    """Three rows of four; x right, y down, z forward."""
    lens: tuple[float, float, float, float]
    """fx, fy, cx, cy, in pixels of the output size."""
    output_size: tuple[int, int]
    """The picture's width and height as the viewer sees it, before any surface rotation."""
    render_size: tuple[int, int]
    """At most the output size. Changing it reallocates nothing."""
    mirror_size: tuple[int, int] = (4, 4)
    quarter_turns: int = 0
    """The surface's pre-rotation, clockwise: 1 is VK_SURFACE_TRANSFORM_ROTATE_90_BIT_KHR."""
    near: float = 0.2
    overlay: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    """Frames a second, GPU milliseconds, render scale, unused. A rate of 0 hides the overlay."""

    def pack(self) -> bytes:
        return _LAYOUT.pack(
            *self.camera_from_world,
            *self.lens,
            *self.output_size,
            *self.render_size,
            *self.mirror_size,
            self.quarter_turns,
            self.near,
            *self.overlay,
        )
