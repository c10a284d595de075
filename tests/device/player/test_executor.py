"""The C executor, through adb, held to the local executor's own tests and to its pixels."""

import re
from dataclasses import replace

import numpy as np
import pytest

from device.android.remote import PhoneDevice
from device.errors import DeviceError
from device.formula import Operation, Operator, evaluate
from device.limits import ONEPLUS_12R, Feature
from device.plan import FRAME, HEIGHT, STATUS, WIDTH, Buffer, Dispatch, Fill, HostSort, Stage
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from tests.device.local import test_executor as local
from tests.device.player.raw import use_null_driver
from tests.plans import block_of, filled, kernel, plan_of, storage, words
from tests.rig.fixtures import rig as rig
from tests.rig.host import VALIDATION, host_player
from tests.scenes import front_camera, random_scene


@pytest.fixture
def phone(rig):
    rig.player(host_player(), **VALIDATION)
    with PhoneDevice(rig.adb()) as phone:
        yield phone
        assert "khronos_validation" in rig.sh(f"cat /proc/{phone.pid}/maps")
    assert not re.search("Validation|VUID|HAZARD", rig.log()), rig.log()
    assert rig.log().endswith("status 0.")
    assert rig.processes() == {}


def test_every_kind_of_pass(phone):
    local.test_a_dispatch_sees_contents_constants_and_push_words(phone)
    local.test_the_frame_block_changes_between_replays(phone)
    local.test_a_descriptor_array_is_bound_in_order(phone)
    local.test_repeat_counts_its_rounds(phone)
    local.test_load_runs_once(phone)
    local.test_writes_are_seen_across_barriers_between_other_kinds_of_pass(phone)
    for vertices in (6, local.Indirect("counts")):
        local.test_a_draw_clears_and_blends_over(phone, vertices)
    for claimed, room in [(0, 500), (300, 500), (10**9, 500), (500, 200)]:
        local.test_host_sort_is_stable_and_stays_inside_its_buffers(phone, claimed, room)
    local.test_the_time_goes_to_the_stage_that_did_the_work(phone, "b")


def test_a_variable_grows_up_to_its_limit(phone):
    assert local.growing(phone, 5).counters == {"answer": 42}
    assert words(phone, "items") == [0, 1, 2, 3, 4]
    assert words(phone, STATUS)[8] == 42
    with pytest.raises(DeviceError, match="needs 6 for 'room'"):
        phone.run_each([block_of(6), block_of(3)], [FRAME])
    assert len(phone.run_each([block_of(5), block_of(2)], [FRAME])) == 2
    assert phone.run(block_of(4), [FRAME], profile=False).gpu_ms is None


def test_formulas_agree_with_python(phone):
    random = np.random.default_rng(0)

    def formula(depth):
        if not depth:
            return [WIDTH, HEIGHT, 0, int(random.integers(200))][random.integers(4)]
        return Operation(
            Operator(random.integers(6)), formula(depth - 1), formula(int(random.integers(depth)))
        )

    keep = kernel("keep", "b0[i] = push[i];")
    for _ in range(10):
        push = (*(formula(3) for _ in range(15)), (WIDTH * (5 << 32)) // (1 << 32))
        step = Dispatch("keep", storage("out"), (16, 1, 1), push)
        phone.load(plan_of(phone.limits, [step], [Buffer("out", 64)], [keep]))
        phone.run(block_of(7, 11), [FRAME])
        assert words(phone, "out") == [evaluate(each, {"width": 7, "height": 11}) % 2**32 for each in push]


def test_large_buffers_travel_whole_and_are_sorted(phone):
    random = np.random.default_rng(1)
    count = 700_001
    pairs = np.stack([random.integers(0, 2**32, count), np.arange(count)], axis=1)
    keys = filled("keys", np.concatenate([[count, 0, 0, 0], pairs.ravel()]), host=True)
    padded = replace(filled("padded", pairs.ravel()), size=pairs.size * 4 + 8)
    buffers = [keys, padded, Buffer("indices", 4 * count, host=True), Buffer("unused", 1 << 20)]
    phone.load(plan_of(phone.limits, [HostSort("keys", "indices")], buffers))
    phone.run(block_of(), [FRAME, FRAME])
    assert phone.read("indices") == np.argsort(pairs[:, 0], kind="stable").astype(np.uint32).tobytes()
    assert phone.read("padded") == bytes(padded.contents.data) + bytes(8)
    memory = phone.memory()
    assert "unused" not in memory.resources
    assert memory.gpu_bytes >= sum(memory.resources.values()) > 20 * count


def test_its_pixels_equal_the_local_executors(phone, device):
    assert phone.limits == device.limits
    scene = random_scene(3000)
    for settings in (Settings(variant="baseline"), Settings(pipeline="quads", sort="cpu", scale=0.5)):
        there, here = (Renderer(each, scene, settings, ONEPLUS_12R) for each in (phone, device))
        for camera in (front_camera(), front_camera(37, 91)):
            frame, expected = there.render(camera), here.render(camera)
            assert expected.pixels.std() > 10
            assert np.array_equal(frame.pixels, expected.pixels)
            assert frame.timing.counters == expected.timing.counters
            assert list(frame.timing.stages) == list(expected.timing.stages)


def test_only_the_plans_features_are_enabled(rig, monkeypatch):
    """With the desktop's own check out of the way, the validation layers object."""
    monkeypatch.setattr("device.android.remote.check_plan", lambda plan: None)
    head = "#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require\n"
    half = kernel("half", "b0[0] = uint(float16_t(b0[0]) * float16_t(push[0]));", head=head)
    rig.player(host_player(), **VALIDATION)
    for features in (Feature.FLOAT16, Feature(0)):
        with PhoneDevice(rig.adb()) as phone:
            step = Dispatch("half", storage("out"), (1, 1, 1))
            phone.load(plan_of(replace(phone.limits, features=features), [step], [Buffer("out", 4)], [half]))
        assert ("Float16" in rig.log()) == (not features)


def test_timestamps_are_right_across_a_48_bit_wrap(rig):
    use_null_driver(rig)
    with PhoneDevice(rig.adb()) as phone:
        passes = [Fill("out"), Stage("a"), Fill("out"), Stage("b"), Stage("a")]
        phone.load(plan_of(phone.limits, passes, [Buffer("out", 4)]))
        timing = phone.run(block_of(), [FRAME])
    assert timing.stages == pytest.approx({FRAME: 1, "a": 2, "b": 1})
    assert timing.gpu_ms == pytest.approx(4)
