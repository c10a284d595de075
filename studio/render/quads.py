"""The last stage of the quad pipeline: sorted splats through the rasteriser, back to front."""

from device.formula import divide_up, least
from device.plan import (
    HEIGHT,
    STATUS,
    WIDTH,
    Barrier,
    Binding,
    Buffer,
    Dispatch,
    Draw,
    Format,
    GraphicsPipeline,
    Image,
    Indirect,
    Kind,
    Split,
    Stage,
)
from studio.render.context import CAPACITY, STATE, Context
from studio.render.display import CANVAS, SHOWN
from studio.render.parts import FRAME_BINDING, Parts, storage, storage_image
from studio.render.projection import PAINTS, SHAPES
from studio.render.sorting import SORTED

_LAYER, _COUNTS = "quad layer", "quad counts"
_FINISH_GROUP = (16, 8)


def quad_parts(context: Context, list_name: str) -> Parts:
    """Takes the place of `tile_parts`."""
    count = context.pipeline("quad count", "quad_count.comp")
    finish = context.pipeline("quad finish", "quad_finish.comp")
    stages = context.spirv("quad.vert"), context.spirv("quad.frag")
    quads = GraphicsPipeline("quads", *stages, count.constants, blend=True)

    common = (FRAME_BINDING, storage(1, STATE))
    counting = (*common, storage(7, _COUNTS), storage(13, STATUS), storage(14, SHOWN))
    drawing = (
        *common,
        storage(2, context.page_names(SHAPES, 16)),
        storage(3, context.page_names(PAINTS, 8)),
        storage(5, context.page_names(SORTED, 8)),
    )
    finishing = (*common, storage_image(10, CANVAS), Binding(11, Kind.SAMPLED_IMAGE, (_LAYER,)))
    x, y = (
        least(divide_up(side, group), context.limits.groups)
        for side, group in zip((WIDTH, HEIGHT), _FINISH_GROUP, strict=True)
    )
    passes = (
        # What it reads was settled before the sort, so it runs beside the sort's last pass.
        Dispatch(count.name, counting, (1, 1, 1), (CAPACITY, context.capacity_limit)),
        Barrier(),
        Split(),
        Stage("draw"),
        Draw(quads.name, drawing, _LAYER, Indirect(_COUNTS)),
        Barrier(),
        Dispatch(finish.name, finishing, (x, y, 1), (CAPACITY,)),
    )
    # An 8-bit target would clamp after every splat. Trained skies are far brighter than 1 behind leaves,
    # and one view of the test building then falls from 49 dB to 34.
    layer = Image(_LAYER, WIDTH, HEIGHT, Format.RGBA16F)
    return Parts(
        buffers=(Buffer(_COUNTS, 16), Buffer(SHOWN, 16)),
        images=(Image(CANVAS, WIDTH, HEIGHT), layer),
        pipelines=(count, quads, finish),
        lists={list_name: passes},
    )
