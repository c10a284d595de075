"""Joins the renderer's stages into the frame plan for a scene, its settings and a device's limits."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol

from device.errors import UserError
from device.limits import Limits
from device.plan import FRAME, HEIGHT, WIDTH, Barrier, Buffer, Copy, Plan
from studio.render import shaders
from studio.render.constants import Shade
from studio.render.context import Context, default_variant, usable_variants, variant_features
from studio.render.display import display_parts
from studio.render.host_sorting import host_sorting_parts
from studio.render.parts import Parts
from studio.render.projection import projection_parts
from studio.render.quads import quad_parts
from studio.render.settings import Settings
from studio.render.sorting import sorting_parts
from studio.render.tiles import DEPTHS, tile_parts
from studio.scene.pack import PackedScene

MEASURE_DEPTH, MEASURE_WEIGHTS = "measure depth", "measure weights"
DEPTH_PIXELS = "depth pixels"
COUNTERS = ("visible", "pairs", "scanned_16", "tile_blends")
"""In the order of `shaders/report.glsl` and `shaders/finish.comp`."""


class _Named(Protocol):
    @property
    def name(self) -> str: ...


def plan_context(
    packed: PackedScene, settings: Settings, limits: Limits, antialiased: bool, spirv: shaders.Spirv
) -> Context:
    variant = settings.variant or default_variant(limits)
    if variant not in usable_variants(limits):
        choices = ", ".join(usable_variants(limits))
        raise UserError(f"This device cannot run the shader variant '{variant}'. Choose from: {choices}.")
    limits = replace(limits, features=variant_features(variant, limits))
    return Context(packed, settings, limits, spirv, antialiased, variant, Shade[settings.shading.upper()])


def build_plan(context: Context) -> Plan:
    depths = Parts(
        buffers=(Buffer(DEPTH_PIXELS, WIDTH * HEIGHT * 4, host=True),),
        lists={MEASURE_DEPTH: (Barrier(), Copy(DEPTHS, DEPTH_PIXELS))},
    )
    parts = (
        _frame_pipeline(context)
        + display_parts(context.limits, context.spirv)
        + _tile_pipeline(replace(context, shade=Shade.MEASURE_DEPTH), MEASURE_DEPTH)
        + depths
        + _tile_pipeline(replace(context, shade=Shade.MEASURE_WEIGHTS), MEASURE_WEIGHTS)
    )
    return Plan(
        context.limits,
        _once(parts.buffers),
        _once(parts.images),
        _once(parts.pipelines),
        parts.lists,
        _once(parts.variables),
        COUNTERS,
    )


def _frame_pipeline(context: Context) -> Parts:
    sort = host_sorting_parts if context.settings.sort == "cpu" else sorting_parts
    draw = quad_parts if context.settings.pipeline == "quads" else tile_parts
    return projection_parts(context, FRAME) + sort(context, FRAME) + draw(context, FRAME)


def _tile_pipeline(context: Context, list_name: str) -> Parts:
    return (
        projection_parts(context, list_name)
        + sorting_parts(context, list_name)
        + tile_parts(context, list_name)
    )


def _once[N: _Named](items: Iterable[N]) -> tuple[N, ...]:
    """Lists share their work arrays, and each has declared them."""
    return tuple({item.name: item for item in items}.values())
