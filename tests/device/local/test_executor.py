"""Each kind of pass, run on a real driver."""

import numpy as np
import pytest

from device.check import PlanError
from device.errors import DeviceError
from device.formula import Var
from device.local.timestamps import stage_times
from device.plan import (
    FRAME,
    FRAME_BLOCK,
    HEIGHT,
    LOAD,
    ROUND,
    STATUS,
    SURFACE,
    WIDTH,
    Barrier,
    Binding,
    Buffer,
    Copy,
    Dispatch,
    Draw,
    Fill,
    GraphicsPipeline,
    HostSort,
    Image,
    Indirect,
    Kind,
    Repeat,
    Split,
    Stage,
    Variable,
)
from tests.plans import block_of, filled, glsl, kernel, plan_of, storage, words

ONE = (1, 1, 1)


def run(device, passes, buffers=(), pipelines=(), block=None, **rest):
    device.load(plan_of(device.limits, passes, buffers, pipelines, **rest))
    return device.run(block or block_of(), [FRAME])


def test_a_dispatch_sees_contents_constants_and_push_words(device):
    head = "layout(constant_id = 1) const uint FACTOR = 0;"
    scale = kernel("scale", "b1[i] = b0[i] * FACTOR + push[1];", 2, head, (0, 10))
    step = Dispatch("scale", storage("in", "out"), (WIDTH, 1, 1), (0, HEIGHT + 1))
    run(device, [step], [filled("in", [1, 2, 3]), Buffer("out", 16)], [scale], block_of(3, 4))
    assert words(device, "out") == [15, 25, 35, 0]


def test_the_frame_block_changes_between_replays(device):
    copy = kernel("copy", "b0[0] = frame[4].z;", 1, "layout(binding = 1) uniform F { uvec4 frame[7]; };")
    bindings = (*storage("out"), Binding(1, Kind.UNIFORM_BUFFER, (FRAME_BLOCK,)))
    run(device, [Dispatch("copy", bindings, ONE)], [Buffer("out", 4, host=True)], [copy])
    for width in (5, 7):
        device.run(block_of(8, 8, render_size=(width, 8)), [FRAME])
        assert words(device, "out") == [width]


def test_a_descriptor_array_is_bound_in_order(device):
    head = "layout(binding = 1) readonly buffer Part { uint word; } parts[3];"
    gather = kernel("gather", "b0[0] = parts[0].word; b0[1] = parts[2].word;", 1, head)
    bindings = (*storage("out"), Binding(1, Kind.STORAGE_BUFFER, ("b", "a", "a")))
    buffers = [filled("a", [1]), filled("b", [2]), Buffer("out", 8)]
    run(device, [Dispatch("gather", bindings, ONE)], buffers, [gather])
    assert words(device, "out") == [2, 1]


def test_repeat_counts_its_rounds(device):
    digits = kernel("digits", "b0[0] = b0[0] * 10 + push[0];")
    turn = (Dispatch("digits", storage("out"), ONE, (ROUND + 1,)), Barrier(), Split())
    run(device, [Repeat(WIDTH, turn)], [Buffer("out", 4)], [digits], block_of(4))
    assert words(device, "out") == [1234]


def test_load_runs_once(device):
    lists = {LOAD: [Dispatch("add", storage("out"), ONE)], FRAME: [Copy("out", "copy")]}
    run(device, lists, [Buffer("out", 4), Buffer("copy", 4)], [kernel("add", "b0[0] += 1;")], block_of(9, 9))
    assert words(device, "copy") == [1]


def test_writes_are_seen_across_barriers_between_other_kinds_of_pass(device):
    passes = [
        Dispatch("count", storage("counts"), ONE),
        Barrier(),
        Fill("out", 7),
        Barrier(),
        Barrier(),
        Dispatch("add", storage("out"), Indirect("counts", 4)),
        Barrier(),
        Copy("out", "copy"),
    ]
    pipelines = [kernel("count", "b0[1] = 2; b0[2] = b0[3] = 1;"), kernel("add", "b0[i] += 1;")]
    run(device, passes, [Buffer("counts", 16), Buffer("out", 12), Buffer("copy", 16, host=True)], pipelines)
    assert words(device, "copy") == [8, 8, 7, 0]


def test_validation_reports_a_missing_barrier(device):
    passes = [Dispatch("move", storage(*names), ONE) for names in ("ab", "bc")]
    run(device, passes, [Buffer(name, 4) for name in "abc"], [kernel("move", "b1[0] = b0[0];", 2)])
    assert "SYNC-HAZARD" in device.validation_messages[0]
    device.validation_messages.clear()


def shade(target, vertices):
    vertex = """void main() {
        int corner = gl_VertexIndex % 3;
        gl_Position = vec4(corner == 1 ? 3 : -1, corner == 2 ? 3 : -1, 0, 1); }"""
    fragment = (
        "layout(location = 0) out vec4 c; void main() { c = vec4(gl_FragCoord.y < 1 ? 0.4 : 0, 0, 0, 0.4); }"
    )
    pipeline = GraphicsPipeline("shade", glsl(vertex, "vert"), glsl(fragment, "frag"), blend=True)
    return Draw("shade", (), target, vertices), pipeline


@pytest.mark.parametrize("vertices", [6, Indirect("counts")])
def test_a_draw_clears_and_blends_over(device, vertices):
    draw, pipeline = shade("image", vertices)
    buffers = [filled("counts", [3, 2, 0, 0]), Buffer("out", 4 * WIDTH * HEIGHT)]
    passes = [draw, Barrier(), draw, Barrier(), Copy("image", "out")]
    run(device, passes, buffers, [pipeline], block_of(1, 2), images=[Image("image", WIDTH, HEIGHT)])
    assert list(device.read("out")) == pytest.approx([163, 0, 0, 163, 0, 0, 0, 163], abs=1)


def test_only_a_phone_can_present(device):
    draw, pipeline = shade(SURFACE, 3)
    run(device, {FRAME: [], "present": [draw]}, pipelines=[pipeline])
    with pytest.raises(PlanError, match="phone's screen"):
        device.run(block_of(), ["present"])


@pytest.mark.parametrize(("claimed", "room"), [(0, 500), (300, 500), (10**9, 500), (500, 200)])
def test_host_sort_is_stable_and_stays_inside_its_buffers(device, claimed, room):
    random = np.random.default_rng(claimed)
    pairs = np.stack([random.choice([0, 5, 2**31, 2**32 - 1], 500), random.permutation(500)], axis=1)
    buffers = [
        filled("given", [claimed, 0, 0, 0, *pairs.ravel()]),
        Buffer("keys", 4016, host=True),
        Buffer("indices", 4 * room, host=True),
        Buffer("out", 4 * room),
    ]
    timing = run(
        device,
        [Stage("a"), Copy("given", "keys"), HostSort("keys", "indices"), Copy("indices", "out")],
        buffers,
    )
    expected = [value for _, value in sorted(pairs[: min(claimed, room)].tolist(), key=lambda pair: pair[0])]
    assert words(device, "out") == expected + [0] * (room - len(expected))
    assert list(timing.stages) == ["a", "host sort"]


def growing(device, limit):
    body = "b1[0] = push[0]; b1[8] = 42; for (uint n = 0; n < min(push[0], b0.length()); n++) b0[n] = n;"
    step = Dispatch("grow", storage("items", STATUS), ONE, (WIDTH,))
    rest = {"variables": (Variable("room", 2, limit),), "counters": ("answer",)}
    return run(
        device, [step], [Buffer("items", 4 * Var("room"))], [kernel("grow", body, 2)], block_of(5), **rest
    )


def test_a_variable_grows_until_the_frame_is_whole(device):
    assert growing(device, 5).counters == {"answer": 42}
    assert words(device, "items") == [0, 1, 2, 3, 4]
    device.run(block_of(3), [FRAME])
    assert device.variables["room"] == 5


def test_a_request_past_the_limit_fails_and_the_next_frame_works(device):
    with pytest.raises(DeviceError, match="needs 5 for room"):
        growing(device, 4)
    device.run(block_of(4), [FRAME])
    assert words(device, "items") == [0, 1, 2, 3]


def test_stages_are_named_in_order_and_add_up(device):
    step = [Fill("out"), Barrier()]
    lists = {FRAME: [Stage("a"), *step, Stage("b"), *step, Stage("a"), *step], "extra": step}
    run(device, lists, [Buffer("out", 1 << 16)])
    timing = device.run(block_of(), [FRAME, "extra"])
    assert list(timing.stages) == ["a", "b", "extra"]
    assert 0 < sum(timing.stages.values()) == timing.gpu_ms <= timing.frame_ms
    plain = device.run(block_of(), [FRAME], profile=False)
    assert (plain.gpu_ms, plain.stages) == (None, {})


def test_timestamps_are_right_across_a_48_bit_wrap():
    junk = 0xABCD << 48
    ticks = [2**48 - 3000, 2**48 - 1000, junk + 3000, 2999]
    assert stage_times("abc", ticks, 48, 50.0) == pytest.approx({"a": 0.1, "b": 0.2, "c": 0.0})


@pytest.mark.parametrize("slow", "abc")
def test_the_time_goes_to_the_stage_that_did_the_work(device, slow):
    spin = kernel("spin", "uint x = i; for (uint n = 0; n < push[0]; n++) x = x * x + n; b0[i] = x;")
    draw, pipeline = shade("image", 3)  # lavapipe's clock behaves differently once it has drawn
    passes = [draw]
    for name in "abc":
        work = Dispatch(
            "spin", storage("out"), (1024 if name == slow else 1, 1, 1), (20000 * (name == slow),)
        )
        passes += [Barrier(), Stage(name), work]
    run(device, passes, [Buffer("out", 4096)], [spin, pipeline], images=[Image("image", 4, 4)])
    # The least of a few, since any one run may be held up by another process.
    runs = [device.run(block_of(), [FRAME]).stages for _ in range(3)]
    assert max("abc", key=lambda name: min(stages[name] for stages in runs)) == slow
