"""Everything about how a scene is drawn that a user can choose."""

from dataclasses import dataclass
from typing import Literal

Pipeline = Literal["tiles", "quads"]
Sort = Literal["gpu", "cpu"]
Background = Literal["black", "white"]
Variant = Literal["baseline", "half", "subgroup"]
Shading = Literal["colour", "depth", "opacity", "centres", "ellipsoids", "cost"]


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
