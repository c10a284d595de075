"""Everything about how a scene is drawn that a user can choose."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal, get_args, get_origin, get_type_hints

from device.errors import UserError

Pipeline = Literal["tiles", "quads"]
Sort = Literal["gpu", "cpu"]
Background = Literal["black", "white"]
Variant = Literal["baseline", "half", "subgroup"]
Shading = Literal["colour", "depth", "opacity", "centres", "ellipsoids", "cost"]

_RANGES = {"scale": (0.25, 1), "sh_degree": (0, 3), "alpha_cutoff": (1e-9, 1)}


@dataclass(frozen=True)
class Settings:
    scale: float = 1.0
    """Render size over output size, 0.25 to 1."""
    sh_degree: int = 3
    """Bands above this are neither uploaded nor evaluated."""
    pipeline: Pipeline = "tiles"
    sort: Sort = "gpu"
    antialiased: bool | None = None
    """None follows the scene's file."""
    background: Background = "black"
    alpha_cutoff: float = 1 / 255
    full_precision: bool = False
    """Keep every attribute as a 32-bit float, to show what packing costs."""
    variant: Variant | None = None
    """None takes the fastest that the limits allow. `baseline` uses no optional feature."""
    shading: Shading = "colour"
    """What a pixel shows. `cost` is a heat map of the splats that each tile blends."""

    def __post_init__(self) -> None:
        for name, kind in _KINDS.items():
            value, bounds = getattr(self, name), _RANGES.get(name)
            if not _fits(value, kind) or (bounds and not bounds[0] <= value <= bounds[1]):
                allowed = f": it goes from {bounds[0]} to {bounds[1]}" if bounds else ""
                raise SettingError(f"the setting `{name}` cannot be {str(value)[:40]!r}{allowed}")


class SettingError(UserError, ValueError):
    """A setting of the wrong type, or outside its range."""


_KINDS = get_type_hints(Settings)


def _fits(value: Any, kind: Any) -> bool:
    if get_origin(kind) is Literal:
        return value in get_args(kind)
    if choices := get_args(kind):
        return any(_fits(value, choice) for choice in choices)
    if kind in (int, float):
        return isinstance(value, Integral if kind is int else Real) and not isinstance(value, bool)
    return type(value) is kind
