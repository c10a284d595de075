"""How much work a frame was, in counts that do not depend on the GPU."""

from collections.abc import Mapping

from device.frame_block import FrameBlock
from studio.render.context import Context


def stage_bytes(context: Context, block: FrameBlock, counters: Mapping[str, int]) -> dict[str, float]:
    """The least that each stage reads and writes, given what the frame counted. Caches serve some of it."""
    visible, pairs = counters["visible"], counters["pairs"]
    packed_splat = context.packed.nbytes / context.splat_count
    width, height = block.render_size
    return {
        "project": visible * (packed_splat + 36),
        "sort": visible * (3 * (8 + 8 + 8) + 4),
        "bin": visible * (8 + 8) + pairs * 4,
        "blend": counters["scanned_16"] * 16 * 4 + counters["tile_blends"] * 24 + width * height * 4,
    }


def count_work(context: Context, block: FrameBlock, counters: Mapping[str, int]) -> dict[str, float]:
    width, height = block.render_size
    tile_pixels = context.constants.tile_width * context.constants.tile_height
    if context.settings.pipeline != "tiles":  # a rasteriser does not say what it blended
        return {"visible": counters["visible"]}
    return {
        "visible": counters["visible"],
        "pairs": counters["pairs"],
        "blends_per_pixel": counters["tile_blends"] * tile_pixels / (width * height),
        "bytes_moved": sum(stage_bytes(context, block, counters).values()),
    }
