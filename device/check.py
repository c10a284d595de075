"""Holds a plan to the limits that it was built for, so that a phone's plan is proven on any computer."""

from collections.abc import Iterable, Mapping
from math import prod

from device.errors import DeviceError
from device.formula import evaluate
from device.frame_block import FRAME_BLOCK_BYTES
from device.limits import Feature, Limits
from device.plan import (
    FIRST_COUNTER,
    FRAME_BLOCK,
    PUSH_BYTES,
    STATUS,
    STATUS_WORDS,
    SURFACE,
    Binding,
    ComputePipeline,
    Copy,
    Dispatch,
    Draw,
    Fill,
    Format,
    GraphicsPipeline,
    HostSort,
    Indirect,
    Kind,
    Pass,
    Plan,
    Repeat,
)
from device.spirv import Needs, needs_of
from device.walk import flatten, indirect_of, resources_of, unroll

# SPIR-V's numbers. Every Vulkan device has Matrix, Shader, ImageQuery and DerivativeControl.
_CORE_CAPABILITIES = {0, 1, 50, 51}
_CAPABILITIES = {
    Feature.FLOAT16: {9},
    Feature.SUBGROUPS: {61, 62, 63, 64, 65},
    Feature.BUFFER_ARRAYS: {30},
}
_CAPABILITY_NAMES = {
    9: "Float16",
    10: "Float64",
    11: "Int64",
    22: "Int16",
    39: "Int8",
    61: "GroupNonUniform",
    62: "GroupNonUniformVote",
    63: "GroupNonUniformArithmetic",
    64: "GroupNonUniformBallot",
    65: "GroupNonUniformShuffle",
    66: "GroupNonUniformShuffleRelative",
}
_NEWEST_SPIRV = (1, 3)  # Vulkan 1.1's
_TEXEL_BYTES = {Format.RGBA8: 4, Format.RGBA16F: 8, Format.R32F: 4}


class PlanError(DeviceError):
    """A plan contradicts itself, or asks for more than its limits allow."""


def check_plan(plan: Plan) -> None:
    """Everything that does not depend on the variables' values."""
    names = [FRAME_BLOCK, STATUS, SURFACE, *(b.name for b in plan.buffers), *(i.name for i in plan.images)]
    for group in (names, [pipeline.name for pipeline in plan.pipelines]):
        for name in group:
            _require(group.count(name) == 1, f"The plan has two things named {name}.")
    _at_most("The plan's count of variables", len(plan.variables), FIRST_COUNTER)
    _at_most("The plan's count of counters", len(plan.counters), STATUS_WORDS - FIRST_COUNTER)
    for pipeline in plan.pipelines:
        for needs in _stages(pipeline):
            _check_shader(pipeline.name, needs, plan.limits)
    checker = _PassChecker(plan)
    for passes in plan.lists.values():
        for step in flatten(passes):
            checker.check(step)


def check_sizes(plan: Plan, lists: Iterable[str], values: Mapping[str, int]) -> None:
    """The sizes and counts that these lists have with these values of the variables."""
    limits = plan.limits
    steps: list[tuple[Pass, Mapping[str, int]]] = []
    for name in lists:
        _require(name in plan.lists, f"The plan has no pass list named {name}.")
        steps += unroll(plan.lists[name], values)
    used = {name for step, _ in steps for name in resources_of(step)}
    sizes = {FRAME_BLOCK: FRAME_BLOCK_BYTES, STATUS: 4 * STATUS_WORDS}
    for image in (image for image in plan.images if image.name in used):
        width, height = evaluate(image.width, values), evaluate(image.height, values)
        _require(
            0 < min(width, height) <= max(width, height) <= limits.image_size,
            f"The image {image.name} would be {width}×{height}, and a side must be 1 to "
            f"{limits.image_size} pixels on this device. Choose another size.",
        )
        sizes[image.name] = width * height * _TEXEL_BYTES[image.format]
    for buffer in (buffer for buffer in plan.buffers if buffer.name in used):
        sizes[buffer.name] = evaluate(buffer.size, values)
        if buffer.contents:
            _at_most(f"The size of {buffer.name}'s contents", buffer.contents.data.nbytes, sizes[buffer.name])
    for name, size in sizes.items():
        _at_most(f"The size of the allocation {name}", size, limits.allocation_bytes)
    for step, seen in steps:
        if isinstance(step, Dispatch | Draw):
            for name in _storage_buffers(step.bindings):
                _at_most(f"The size of the binding {name}", sizes[name], limits.binding_bytes)
        if indirect := indirect_of(step):
            end = indirect.offset + (12 if isinstance(step, Dispatch) else 16)
            _at_most(f"The end of the indirect counts in {indirect.buffer}", end, sizes[indirect.buffer])
        if isinstance(step, Dispatch) and not isinstance(step.groups, Indirect):
            check_groups(step.pipeline, [evaluate(count, seen) for count in step.groups], limits)
        if isinstance(step, Copy):
            _at_most(f"The size of the copy into {step.target}", sizes[step.source], sizes[step.target])


def check_groups(pipeline: str, groups: Iterable[int], limits: Limits) -> None:
    _at_most(f"The count of {pipeline}'s groups on one axis", max(groups), limits.groups)


def _stages(pipeline: ComputePipeline | GraphicsPipeline) -> list[Needs]:
    if isinstance(pipeline, ComputePipeline):
        modules = [pipeline.spirv]
    else:
        modules = [pipeline.vertex_spirv, pipeline.fragment_spirv]
    try:
        return [needs_of(module, pipeline.constants) for module in modules]
    except ValueError as error:
        raise PlanError(f"The shader of {pipeline.name} is damaged: {error}. Build it again.") from None


def _check_shader(name: str, needs: Needs, limits: Limits) -> None:
    _require(needs.version <= _NEWEST_SPIRV, f"{name} is not built for Vulkan 1.1. Build it again for that.")
    allowed = _CORE_CAPABILITIES.union(*(_CAPABILITIES[feature] for feature in limits.features))
    extra = ", ".join(_CAPABILITY_NAMES.get(each, str(each)) for each in sorted(needs.capabilities - allowed))
    _require(not extra, f"{name} needs the SPIR-V capability {extra}, which is outside the device's limits.")
    _at_most(f"The count of invocations in a group of {name}", prod(needs.group_size), limits.invocations)
    _at_most(f"The size of {name}'s shared memory", needs.shared_bytes, limits.shared_bytes)


class _PassChecker:
    """Drivers crash on a pass that does not fit its pipeline, so such a pass never reaches one."""

    def __init__(self, plan: Plan) -> None:
        self.limits = plan.limits
        self.pipelines = {pipeline.name: pipeline for pipeline in plan.pipelines}
        self.buffers = {STATUS, *(buffer.name for buffer in plan.buffers)}
        self.host_buffers = {buffer.name for buffer in plan.buffers if buffer.host}
        self.images = {image.name for image in plan.images}
        self.layouts: dict[str, dict[int, tuple[Kind, int]]] = {}

    def check(self, step: Pass) -> None:
        _require(not isinstance(step, Repeat), "The plan has one Repeat inside another.")
        match step:
            case Dispatch() | Draw():
                self.check_shaded(step)
            case Fill():
                _known([step.buffer], self.buffers, "buffer")
            case Copy():
                _known([step.source], self.buffers | self.images, "buffer or image")
                _known([step.target], self.buffers, "buffer")
            case HostSort():
                _known([step.keys, step.indices], self.host_buffers, "host buffer")

    def check_shaded(self, step: Dispatch | Draw) -> None:
        name, kind = step.pipeline, ComputePipeline if isinstance(step, Dispatch) else GraphicsPipeline
        _require(isinstance(self.pipelines.get(name), kind), f"The plan has no {kind.__name__} named {name}.")
        _at_most(f"The size of {name}'s push constants", 4 * len(step.push), PUSH_BYTES)
        if isinstance(step, Draw):
            _known([step.target], {SURFACE, *self.images}, "image")
        if indirect := indirect_of(step):
            _known([indirect.buffer], self.buffers, "buffer")
        for binding in step.bindings:
            if binding.kind == Kind.UNIFORM_BUFFER:
                _known(binding.resources, {FRAME_BLOCK}, "uniform buffer")
            elif binding.kind == Kind.STORAGE_BUFFER:
                _known(binding.resources, self.buffers, "buffer")
            else:
                _known(binding.resources, self.images, "image")
        bound = len(_storage_buffers(step.bindings))
        _at_most(f"The count of {name}'s storage buffers", bound, self.limits.storage_buffers)
        layout = {binding.number: (binding.kind, len(binding.resources)) for binding in step.bindings}
        _require(
            self.layouts.setdefault(name, layout) == layout, f"{name}'s passes differ in their bindings."
        )
        for needs in _stages(self.pipelines[name]):
            for (group, number), (wanted, count) in needs.descriptors.items():
                given, given_count = layout.get(number, (None, 0))
                _require(
                    group == 0 and given == wanted and given_count >= count,
                    f"{name} declares {count} {wanted.name} at set {group}, binding {number}, "
                    "which its pass does not bind.",
                )


def _storage_buffers(bindings: Iterable[Binding]) -> list[str]:
    return [name for each in bindings if each.kind == Kind.STORAGE_BUFFER for name in each.resources]


def _known(names: Iterable[str], known: set[str], what: str) -> None:
    for name in names:
        _require(name in known, f"The plan has no {what} named {name}.")


def _at_most(what: str, value: int, limit: int) -> None:
    _require(value <= limit, f"{what} is {value:,}, over the limit of {limit:,}.")


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise PlanError(message)
