"""The checker accepts a plan at each limit, and refuses it one step past."""

from dataclasses import replace

import pytest

from device.check import PlanError, check_plan, check_sizes
from device.limits import ONEPLUS_12R, Feature
from device.plan import (
    FRAME,
    HEIGHT,
    ROUND,
    WIDTH,
    Binding,
    Buffer,
    ComputePipeline,
    Copy,
    Dispatch,
    Fill,
    HostSort,
    Image,
    Indirect,
    Kind,
    Repeat,
)
from device.spirv import needs_of
from tests.plans import block_of, filled, glsl, kernel, plan_of, storage

LIMITS = replace(ONEPLUS_12R, binding_bytes=1024, allocation_bytes=4096, groups=64, image_size=100)
ONE = (1, 1, 1)
STEP = Dispatch("k", storage("a"), ONE)


def check(passes=(STEP,), pipeline=None, size=16, limits=LIMITS, width=1):
    buffers = [Buffer("a", size), Buffer("b", 16), filled("c", [1, 2])]
    images = [Image("image", WIDTH, HEIGHT)]
    plan = plan_of(limits, passes, buffers, [pipeline or kernel("k", "b0[0] = 1;")], images)
    check_plan(plan)
    check_sizes(plan, [FRAME], {"width": width, "height": 1, "round": 0})


def sized(constants):
    head = """layout(local_size_x_id = 0, local_size_y = 2) in; layout(constant_id = 1) const uint N = 1;
        shared uint s[N > 4 ? N * 2 + gl_WorkGroupSize.x : 1];"""
    return kernel("k", "s[i] = i; barrier(); b0[i] = s[0];", 1, head, constants)


@pytest.mark.parametrize(
    ("case", "limit", "message"),
    [
        (lambda n: check(size=WIDTH, width=n), 1024, "binding a is 1,025, over the limit of 1,024"),
        (lambda n: check([Fill("a")], size=n), 4096, "allocation a"),
        (lambda n: check([Copy("image", "a")], size=4096, width=n), 100, "101×1"),
        (lambda n: check([Copy("a", "b")], size=n), 16, "copy into b"),
        (lambda n: check([replace(STEP, groups=(1, WIDTH, 1))], width=n), 64, "groups on one axis"),
        (lambda n: check([Repeat(n, (replace(STEP, groups=(ROUND, 1, 1)),))]), 65, "groups on one axis"),
        (lambda n: check([replace(STEP, groups=Indirect("b", n))]), 4, "indirect counts"),
        (lambda n: check([replace(STEP, push=(0,) * n)]), 16, "push constants"),
        (lambda n: check([replace(STEP, bindings=storage(*"a" * n))]), 32, "storage buffers"),
        (lambda n: check(pipeline=sized((n, 1))), 512, "invocations"),
        (lambda n: check(pipeline=sized((64, n))), 4064, "shared memory is 32,776"),
    ],
)
def test_each_limit(case, limit, message):
    case(limit)
    with pytest.raises(PlanError, match=message):
        case(limit + 1)


def test_shared_memory_counts_padding():
    head = "struct S { float f; vec3 v; }; shared bool flag; shared S items[3]; shared mat2 m;"
    body = "flag = true; items[i].f = 1; m[0] = vec2(1);"
    assert needs_of(kernel("k", body, 0, head).spirv).shared_bytes == 16 + 3 * 32 + 16


@pytest.mark.parametrize(
    ("extension", "expression", "capability", "feature"),
    [
        ("GL_EXT_shader_explicit_arithmetic_types", "float16_t(i) * 2.0hf", "Float16", Feature.FLOAT16),
        ("GL_KHR_shader_subgroup_arithmetic", "subgroupAdd(i)", "GroupNonUniform", Feature.SUBGROUPS),
        ("GL_EXT_shader_explicit_arithmetic_types", "uint64_t(i) * 3ul", "Int64", None),
    ],
)
def test_a_capability_needs_its_feature(extension, expression, capability, feature):
    pipeline = kernel("k", f"b0[0] = uint({expression});", 1, f"#extension {extension} : require")
    others = ~feature if feature else ~Feature(0)
    with pytest.raises(PlanError, match=capability):
        check(pipeline=pipeline, limits=replace(LIMITS, features=others))
    if feature:
        check(pipeline=pipeline, limits=replace(LIMITS, features=feature))


@pytest.mark.parametrize(
    ("passes", "message"),
    [
        ([replace(STEP, pipeline="other")], "no ComputePipeline named other"),
        ([replace(STEP, bindings=storage("image"))], "no buffer named image"),
        ([replace(STEP, bindings=())], "binding 0, which its pass does not bind"),
        ([replace(STEP, bindings=(Binding(0, Kind.STORAGE_IMAGE, ("image",)),))], "does not bind"),
        ([STEP, replace(STEP, bindings=storage("a", "b"))], "differ in their bindings"),
        ([HostSort("a", "b")], "no host buffer named a"),
        ([Repeat(1, (Repeat(1, ()),))], "inside another"),
    ],
)
def test_a_pass_must_fit_its_plan(passes, message):
    with pytest.raises(PlanError, match=message):
        check(passes)


def test_damaged_or_newer_spirv_is_refused():
    good = kernel("k", "b0[0] = 1;").spirv
    for damaged in (b"", b"#version 450" * 4, good[:-1], good[:100]):
        with pytest.raises(PlanError, match="damaged"):
            check(pipeline=ComputePipeline("k", damaged))
    with pytest.raises(PlanError, match=r"Vulkan 1\.1"):
        check(pipeline=ComputePipeline("k", glsl("void main() {}", target="vulkan1.3")))


def test_a_validating_device_holds_indirect_counts_to_the_limit(device):
    pipelines = [kernel("count", "b0[0] = b0[2] = 1; b0[1] = push[0];"), kernel("k", "b0[0] = 1;")]
    lists = {
        "count": [Dispatch("count", storage("b"), ONE, (WIDTH,))],
        FRAME: [replace(STEP, groups=Indirect("b"))],
    }
    device.load(plan_of(LIMITS, lists, [Buffer("a", 4), Buffer("b", 12)], pipelines))
    device.run(block_of(64), ["count", FRAME])
    with pytest.raises(PlanError, match="groups on one axis is 65"):
        device.run(block_of(65), ["count", FRAME])
