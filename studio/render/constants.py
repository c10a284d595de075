"""The specialisation constants that every splat shader shares, in the order of `shaders/constants.glsl`."""

from dataclasses import astuple, dataclass
from enum import IntEnum

from studio.render.parts import float_word

BIN = 64
"""A bin's side in pixels."""


class Shade(IntEnum):
    """`Settings.shading`, and the two lists that measure instead of drawing."""

    COLOUR = 0
    DEPTH = 1
    OPACITY = 2
    CENTRES = 3
    ELLIPSOIDS = 4
    COST = 5
    MEASURE_DEPTH = 6
    MEASURE_WEIGHTS = 7


@dataclass(frozen=True)
class Constants:
    page_shift: int
    """A page of a work array holds 2 ** page_shift bytes."""
    pages_16: int
    """Pages in an array of 16 bytes a visible splat; likewise the next two."""
    pages_8: int
    pages_4: int
    weight_pages: int
    shading: Shade
    antialiased: bool
    log2_cutoff: float
    background: float
    stop: float
    """The transmittance at which a pixel counts as opaque."""
    cells: int
    """Cells along a bin's side. Each costs a list entry two bits, which the slot number cannot use."""
    tile_width: int
    tile_height: int
    tile_threads: int
    rows: int
    """Each of a tile's threads takes this many rows of two pixels."""
    half_cells: bool
    """Whether entries spend two more bits to tell a cell's top half from its bottom."""
    fitted_curve: bool
    """Whether a polynomial stands for the exponential and the default cut-off."""
    busy_bins: int
    """How many equal lists keep the GPU busy. A frame that crowds into fewer is split more finely."""
    most_blocks: int
    """Into how many runs the sorted splats are cut for binning: a multiple of 32, up to 1,024."""
    sh_degree: int = 0

    def words(self) -> tuple[int, ...]:
        return tuple(float_word(v) if isinstance(v, float) else int(v) for v in astuple(self))
