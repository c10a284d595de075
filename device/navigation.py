"""How touch moves the phone's camera, and touches sent from the desktop. See `player/navigate.h`."""

import struct
from dataclasses import dataclass
from typing import Literal

Mode = Literal["fly", "orbit"]
Vector = tuple[float, float, float]

_NAVIGATION = struct.Struct("<I 2f 3f 3f I f I")
_TOUCH = struct.Struct("<I f 4f")
_CANCELLED = 3


@dataclass(frozen=True)
class Navigation:
    mode: Mode = "fly"
    speed: float = 1.0
    """At 1, a double tap flies a tenth of the scene's size."""
    scene_size: float = 1.0
    pivot: Vector = (0.0, 0.0, 0.0)
    """The point of the scene that orbiting turns it about."""
    up: Vector = (0.0, 0.0, 0.0)
    """The world's up, which keeps the horizon level. Zero turns about the camera's own axes."""
    sensor: bool = False
    """Turning the phone turns the view."""
    target_fps: float = 0.0
    """The rate that dynamic resolution holds; 0 keeps the render scale fixed."""
    overlay: bool = True
    """Show the frame rate, and so keep drawing while the view is still."""

    def pack(self) -> bytes:
        return _NAVIGATION.pack(
            self.mode == "orbit",
            self.speed,
            self.scene_size,
            *self.pivot,
            *self.up,
            self.sensor,
            self.target_fps,
            self.overlay,
        )


@dataclass(frozen=True)
class Touch:
    points: tuple[tuple[float, float], ...]
    """Every finger that is down now, at most two, from 0 to 1 across the picture. Empty lifts them."""
    aspect: float
    """The picture's width over its height."""
    cancelled: bool = False
    """Ends the gesture without counting it as a tap."""

    def pack(self) -> bytes:
        first, second, *_ = (*self.points, (0.0, 0.0), (0.0, 0.0))
        count = _CANCELLED if self.cancelled else min(len(self.points), 2)
        return _TOUCH.pack(count, self.aspect, *first, *second)
