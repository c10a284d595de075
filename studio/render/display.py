"""From the drawn canvas to its three destinations: exact pixels, a compressed mirror, and a screen.

Results are written to images and copied out, because no storage binding need then hold a whole picture.
"""

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from device.formula import Formula, divide_up, least
from device.limits import Limits
from device.plan import (
    HEIGHT,
    MIRROR,
    MIRROR_BLOCKS,
    MIRROR_HEIGHT,
    MIRROR_WIDTH,
    PIXELS,
    PRESENT,
    READ,
    SURFACE,
    WIDTH,
    Barrier,
    Binding,
    Buffer,
    ComputePipeline,
    Copy,
    Dispatch,
    Draw,
    GraphicsPipeline,
    Image,
    Kind,
    Stage,
)
from studio.render.parts import FRAME_BINDING, Parts, storage, storage_image
from studio.render.shaders import Spirv

CANVAS = "canvas"
"""An RGBA8 image of the output size, with the last whole picture in its top left. FRAME declares it."""
SHOWN = "shown"
"""A buffer that starts with that picture's width and height. FRAME declares it."""

_CANVAS_BINDINGS = (FRAME_BINDING, Binding(1, Kind.SAMPLED_IMAGE, (CANVAS,)), storage(2, SHOWN))
_GROUP_SIDE = 8  # in read.comp and mirror.comp
_BLOCK_SIDE = 4


def display_parts(limits: Limits, spirv: Spirv, screen: str = SURFACE) -> Parts:
    """The lists READ, MIRROR and PRESENT. `screen` is the image that PRESENT draws on."""
    across, down = divide_up(MIRROR_WIDTH, _BLOCK_SIDE), divide_up(MIRROR_HEIGHT, _BLOCK_SIDE)
    present = Parts(
        pipelines=(GraphicsPipeline(PRESENT, spirv("present.vert"), spirv("present.frag")),),
        lists={PRESENT: (Stage("present"), Draw(PRESENT, _CANVAS_BINDINGS, screen, 3))},
    )
    return (
        _copied_out(READ, spirv("read.comp"), PIXELS, WIDTH, HEIGHT, 1, limits)
        + _copied_out(MIRROR, spirv("mirror.comp"), MIRROR_BLOCKS, across, down, 2, limits)
        + present
    )


def decode_mirror(blocks: bytes, size: tuple[int, int]) -> NDArray[np.uint8]:
    """MIRROR_BLOCKS as (height, width, 3) pixels."""
    return np.array(PIL.Image.frombytes("RGBA", size, blocks, "bcn", 1).convert("RGB"))


def _copied_out(
    name: str, shader: bytes, buffer: str, across: Formula, down: Formula, words: int, limits: Limits
) -> Parts:
    """A list whose shader gives `words` texels for each cell of a grid, which then go to `buffer`."""
    image = Image(f"{name} image", across * words, down)
    x, y = (least(divide_up(cells, _GROUP_SIDE), limits.groups) for cells in (across, down))
    work = Dispatch(name, (*_CANVAS_BINDINGS, storage_image(3, image.name)), (x, y, 1))
    return Parts(
        buffers=(Buffer(buffer, across * down * (4 * words), host=True),),
        images=(image,),
        pipelines=(ComputePipeline(name, shader),),
        lists={name: (Stage(name), work, Barrier(), Copy(image.name, buffer))},
    )
