"""The last stages of the tile pipeline: lists for each bin, and blending. See `shaders/bins.glsl`."""

from device.formula import Var, divide, divide_up, greatest, least
from device.plan import (
    HEIGHT,
    ROUND,
    STATUS,
    WIDTH,
    Barrier,
    Buffer,
    Dispatch,
    Fill,
    Format,
    Image,
    Indirect,
    Pass,
    Repeat,
    Split,
    Stage,
    Variable,
)
from studio.render.constants import BIN, Shade
from studio.render.context import CAPACITY, STATE, Context
from studio.render.display import CANVAS, SHOWN
from studio.render.parts import FRAME_BINDING, Parts, folded, storage, storage_image
from studio.render.projection import PAINTS, SHAPES
from studio.render.sorting import SORTED

DEPTHS = "depths"
"""The image that the list for `Shade.MEASURE_DEPTH` draws on."""
WEIGHTS = "weights"
WEIGHT_UNIT = 256
"""`Shade.MEASURE_WEIGHTS` sums each splat's blend weights in WEIGHTS; a whole pixel is this much."""

_ENTRY_CAPACITY, _ROUNDS, _PARTIAL_CAPACITY = Var("bin entries"), Var("rounds"), Var("partial images")
_COUNTS, _ENTRIES, _JOBS, _PLACES, _PARTIALS = "bin counts", "bin lists", "jobs", "list places", "partials"
_SHARES = "bin shares"
_BAND_BINS = 1024
_FIRST_PARTIALS, _MOST_PARTIALS = 64, 2048
_MOST_ROUNDS = 128
_COUNTS_BYTES = 8 << 20
_UNSPLIT_LENGTH = 3 << 14


def tile_parts(context: Context, list_name: str) -> Parts:
    limits = context.limits
    depth, weights = context.shade == Shade.MEASURE_DEPTH, context.shade == Shade.MEASURE_WEIGHTS
    across, down = divide_up(WIDTH, BIN), divide_up(HEIGHT, BIN)
    bins = across * down
    most_blocks = min(context.constants.most_blocks, context.packed.cluster_count)
    blocks = greatest(least(divide(min(context.page_bytes, _COUNTS_BYTES) // 4, bins), most_blocks), 1)
    entry_limit = min(context.page_bytes // 4, 1 << 26)
    # Partial images are too coarse for depths, and a splat's weight depends on all those before it.
    unsplit = entry_limit if depth or weights else _UNSPLIT_LENGTH
    push = (CAPACITY, context.capacity_limit, _ENTRY_CAPACITY, entry_limit, _ROUNDS)
    rest = (blocks, unsplit, _PARTIAL_CAPACITY, limits.groups)
    once, each_round = (*push, 0, *rest), (*push, ROUND, *rest)

    target = ("DEPTH",) if depth else ()
    defines = (*(("WEIGHTS",) if weights else target), *context.blend_defines)
    count = context.pipeline("bin count", "bin_count.comp")
    place = context.pipeline("bin place", "bin_place.comp")
    cut = context.pipeline("bin jobs", "bin_jobs.comp")
    fill = context.pipeline("bin fill", "bin_fill.comp")
    blend = context.pipeline("blend", "blend.comp", *defines)
    finish = context.pipeline("finish", "finish.comp", *target)

    common = (FRAME_BINDING, storage(1, STATE))
    binning = (*common, storage(5, context.page_names(SORTED, 8)), storage(6, _COUNTS), storage(12, _SHARES))
    placing = (*common, storage(9, _PLACES))
    drawing = (*common, storage_image(10, DEPTHS if depth else CANVAS), storage_image(11, _PARTIALS))
    weight_pages = context.pages(WEIGHTS, 4, context.splat_count) if weights else ()
    blending = (
        *drawing,
        storage(2, context.page_names(SHAPES, 16)),
        storage(3, context.page_names(PAINTS, 8)),
        storage(7, _ENTRIES),
        storage(8, _JOBS),
        *([storage(12, [page.name for page in weight_pages])] if weights else []),
    )
    # Measuring leaves the canvas as it was, so it must leave the canvas's size too.
    shown = Buffer("measured" if depth or weights else SHOWN, 16)
    finishing = (*drawing, storage(8, _JOBS), storage(13, STATUS), storage(14, shown.name))

    bands = blocks * divide_up(down, divide(_BAND_BINS, across))
    one_round: tuple[Pass, ...] = (
        Stage("bin"),
        Dispatch(
            fill.name,
            (*binning, storage(7, _ENTRIES)),
            folded(least(bands * 4, limits.groups**2), limits),
            each_round,
        ),
        Barrier(),
        Split(),
        Stage("blend"),
        Dispatch(blend.name, blending, Indirect(_JOBS), each_round),
        Barrier(),
    )
    passes: tuple[Pass, ...] = (
        *(Fill(page.name) for page in weight_pages),
        Barrier(),
        Stage("bin"),
        Dispatch(count.name, binning, folded(bands, limits), once),
        Barrier(),
        Dispatch(place.name, (*placing, storage(6, _COUNTS)), folded(divide_up(bins, 8), limits), once),
        Barrier(),
        Dispatch(cut.name, (*placing, storage(8, _JOBS)), (1, 1, 1), once),
        Repeat(_ROUNDS, one_round),
        Dispatch(finish.name, finishing, folded(512, limits), once),
    )
    usual_pairs = max(context.splat_count * 3 // 2, 1 << 19)
    return Parts(
        buffers=(
            Buffer(_COUNTS, blocks * bins * 4),
            Buffer(_ENTRIES, divide_up(_ENTRY_CAPACITY, 4) * 16),
            Buffer(_PLACES, bins * 8),
            Buffer(_JOBS, (2 + _MOST_PARTIALS // 2 + bins + _MOST_PARTIALS) * 16),
            Buffer(_SHARES, bands * 16 * 4),
            shown,
            *weight_pages,
        ),
        images=(
            Image(DEPTHS, WIDTH, HEIGHT, Format.R32F) if depth else Image(CANVAS, WIDTH, HEIGHT),
            Image(_PARTIALS, 32 * BIN, divide_up(_PARTIAL_CAPACITY, 32) * BIN, Format.RGBA16F),
        ),
        pipelines=(count, place, cut, fill, blend, finish),
        lists={list_name: passes},
        variables=(
            Variable(_ENTRY_CAPACITY.name, min(usual_pairs, entry_limit), entry_limit),
            Variable(_ROUNDS.name, 1, _MOST_ROUNDS),
            Variable(_PARTIAL_CAPACITY.name, _FIRST_PARTIALS, _MOST_PARTIALS),
        ),
    )
