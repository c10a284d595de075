"""What every stage needs to know to add its part to a plan."""

from dataclasses import dataclass, replace
from math import log2

from device.formula import Formula, Var, greatest, least
from device.limits import ONEPLUS_12R, Feature, Limits
from device.plan import Buffer, ComputePipeline
from studio.render.constants import Constants, Shade
from studio.render.settings import Settings, Variant
from studio.render.shaders import Spirv
from studio.scene.pack import CLUSTER, PackedScene

CAPACITY = Var("visible splats")
STATE = "frame state"

# A tile's width and height by its threads, each of which takes a strip two pixels wide. Narrow
# subgroups mean a software driver, where reading a splat costs far more than blending it.
_TILE_SIZES = {4: (8, 16), 8: (16, 16), 16: (16, 8), 32: (16, 8), 64: (16, 16)}
_ADRENO_WAVE = 64
_OTHER_BINDINGS = 8  # storage buffers that a shader may need beside the work arrays' pages
_STOP, _EXACT_STOP = 1 / 64, 1e-4


def usable_variants(limits: Limits) -> list[Variant]:
    """The shader variants that these limits allow, from the safest to the fastest."""
    variants: list[Variant] = ["baseline"]
    if Feature.FLOAT16 in limits.features:
        variants.append("half")
    if Feature.SUBGROUPS in limits.features and limits.subgroup_size in _TILE_SIZES:
        variants.append("subgroup")
    return variants


def default_variant(limits: Limits) -> Variant:
    fastest = usable_variants(limits)[-1]
    return "baseline" if fastest == "half" and not _has_fast_halves(limits) else fastest


def variant_features(variant: Variant, limits: Limits) -> Feature:
    """The features that a plan of this variant uses."""
    features = limits.features & Feature.BUFFER_ARRAYS
    if variant == "subgroup":
        features |= Feature.SUBGROUPS
    if variant == "half" or (variant == "subgroup" and _has_fast_halves(limits)):
        features |= limits.features & Feature.FLOAT16
    return features


def _has_fast_halves(limits: Limits) -> bool:
    """Software drivers, known by their narrow subgroups, only emulate half floats."""
    return not 0 < limits.subgroup_size <= 8


@dataclass(frozen=True)
class Context:
    packed: PackedScene
    settings: Settings
    limits: Limits
    spirv: Spirv
    antialiased: bool
    variant: Variant
    shade: Shade

    @property
    def exact(self) -> bool:
        """Whether blending takes no short cut: no half floats, fitted curve or early stop to speak of."""
        return self.settings.full_precision or self.shade >= Shade.MEASURE_DEPTH

    @property
    def blend_defines(self) -> list[str]:
        half = Feature.FLOAT16 in self.limits.features and not self.exact
        return ["HALF"] * half + ["SUBGROUP"] * (self.variant == "subgroup")

    @property
    def page_bytes(self) -> int:
        return 1 << min(self.limits.binding_bytes, self.limits.allocation_bytes).bit_length() - 1

    @property
    def splat_count(self) -> int:
        return self.packed.cluster_count * CLUSTER

    @property
    def capacity_limit(self) -> int:
        """The most splats in view. Projection binds every page of 36 bytes a splat at once."""
        pages = 1
        if Feature.BUFFER_ARRAYS in self.limits.features:
            pages = max((self.limits.storage_buffers - _OTHER_BINDINGS) * 16 // 36, 1)
        return min(self.splat_count, pages * self.page_bytes // 16, 1 << 28)

    def page_names(self, name: str, element_bytes: int, limit: int | None = None) -> list[str]:
        pages = -(-(limit or self.capacity_limit) * element_bytes // self.page_bytes)
        return [name] if pages == 1 else [f"{name} {page + 1}" for page in range(pages)]

    def pages(self, name: str, element_bytes: int, length: int | None = None) -> tuple[Buffer, ...]:
        """The buffers of a work array: one element a visible splat, unless it has a fixed `length`."""
        size: Formula = (length or CAPACITY) * element_bytes
        return tuple(
            Buffer(page, greatest(least(size, (i + 1) * self.page_bytes) - i * self.page_bytes, 16))
            for i, page in enumerate(self.page_names(name, element_bytes, length))
        )

    @property
    def constants(self) -> Constants:
        threads = self.limits.subgroup_size if self.variant == "subgroup" else _ADRENO_WAVE
        width, height = _TILE_SIZES[threads]
        plain_alpha = self.settings.alpha_cutoff == Settings.alpha_cutoff and self.shade != Shade.ELLIPSOIDS
        slot_bits = (self.capacity_limit - 1).bit_length()
        # Vulkan does not count cores. Phones and software drivers are known by their small bindings.
        many_cores = self.limits.binding_bytes > ONEPLUS_12R.binding_bytes
        return Constants(
            page_shift=self.page_bytes.bit_length() - 1,
            pages_16=len(self.page_names("", 16)),
            pages_8=len(self.page_names("", 8)),
            pages_4=len(self.page_names("", 4)),
            weight_pages=len(self.page_names("", 4, self.splat_count)),
            shading=self.shade,
            antialiased=self.antialiased,
            log2_cutoff=log2(self.settings.alpha_cutoff),
            background=float(self.settings.background == "white"),
            stop=_EXACT_STOP if self.exact else _STOP,
            cells=4 if slot_bits <= 24 else 2,
            tile_width=width,
            tile_height=height,
            tile_threads=threads,
            rows=width * height // (2 * threads),
            half_cells=height == 8 and slot_bits <= 22,
            fitted_curve=plain_alpha and not self.exact,
            busy_bins=96 if many_cores else 32,
            most_blocks=896 if many_cores and self.splat_count > 1 << 20 else 512,
        )

    def pipeline(self, name: str, source: str, *defines: str, **constants: int) -> ComputePipeline:
        """Lists that measure get pipelines of their own, under a longer name."""
        if self.shade >= Shade.MEASURE_DEPTH:
            name += f" ({self.shade.name.lower().replace('_', ' ')})"
        words = replace(self.constants, **constants).words()  # type: ignore[arg-type]
        return ComputePipeline(name, self.spirv(source, *defines), words)
