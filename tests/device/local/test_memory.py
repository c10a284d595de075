"""What the executor allocates, keeps and frees."""

from dataclasses import replace

import numpy as np
import pytest

from device.errors import Cancelled, DeviceError
from device.limits import Feature
from device.plan import FRAME, WIDTH, Blob, Buffer, Copy, Fill
from tests.plans import block_of, filled, plan_of, words

MB = 1 << 20


def copying(limits, blob, name="scene", size=None):
    size = size or blob.data.nbytes
    return plan_of(limits, [Copy(name, "out")], [Buffer(name, size, blob), Buffer("out", size)])


def uploads(device, plan):
    fractions = []
    device.load(plan, lambda step, fraction: fractions.append(fraction))
    return fractions


def random_blob(size, seed=0):
    return Blob(memoryview(np.random.default_rng(seed).bytes(size)))


def test_a_large_upload_streams_through_8_mb_and_reads_back(device):
    blob = random_blob(21 * MB + 3)
    fractions = uploads(device, copying(device.limits, blob, size=22 * MB))
    assert fractions == sorted(fractions) and len(fractions) > 4 and fractions[-1] == 1
    assert 22 * MB < device.memory().gpu_bytes < 30.1 * MB
    assert device.read("scene") == blob.data.tobytes().ljust(22 * MB, b"\0")


def test_equal_contents_are_kept_under_any_name_without_hashing(device):
    first, equal, other = (
        random_blob(3 * MB, 1),
        random_blob(3 * MB, 1),
        bytearray(random_blob(3 * MB, 1).data),
    )
    other[-1] ^= 1
    assert uploads(device, copying(device.limits, first))
    assert not uploads(device, copying(device.limits, first))
    assert not uploads(device, copying(device.limits, equal, "renamed"))
    assert device.read("renamed") == first.data
    assert uploads(device, copying(device.limits, Blob(memoryview(other))))
    assert device.read("scene") == other
    assert "digest" not in vars(first) | vars(equal)


def test_contents_survive_a_change_of_features(device):
    blob = random_blob(64, 2)
    for features in (device.limits.features, Feature(0)):
        device.load(copying(replace(device.limits, features=features), blob))
        device.run(block_of(), [FRAME])
        assert device.read("out") == blob.data


def test_a_cancelled_upload_leaves_nothing_half_written(device):
    def cancel(step, fraction):
        raise Cancelled

    plan = copying(device.limits, random_blob(9 * MB, 3))
    with pytest.raises(Cancelled):
        device.load(plan, cancel)
    assert "scene" not in device.memory().resources
    with pytest.raises(DeviceError, match="No scene is loaded"):
        device.run(block_of(), [FRAME])
    device.load(plan)
    assert device.read("scene") == plan.buffers[0].contents.data


def test_a_list_that_never_runs_costs_nothing(device):
    lists = {FRAME: [Fill("small")], "rare": [Copy("table", "large")]}
    device.load(
        plan_of(device.limits, lists, [Buffer("small", 4), Buffer("large", MB), filled("table", [5])])
    )
    device.run(block_of(), [FRAME])
    assert device.memory().resources.keys() == {"frame", "status", "small"}
    device.run(block_of(), ["rare"])
    assert device.memory().resources["large"] == MB


def test_resizing_frees_first_and_replaces_only_what_changed(device):
    lists = {FRAME: [Fill("sized", 1)], "mark": [Fill("fixed", 9)]}
    device.load(plan_of(device.limits, lists, [Buffer("sized", WIDTH * MB), Buffer("fixed", 4)]))
    device.run(block_of(4), [FRAME, "mark"])
    device.run(block_of(5), [FRAME])
    memory = device.memory()
    assert memory.resources["sized"] == 5 * MB < memory.gpu_bytes < 5.1 * MB < memory.process_bytes
    assert words(device, "fixed") == [9]


def test_a_new_plan_starts_zeroed(device):
    plan = plan_of(device.limits, [Fill("work", 9)], [Buffer("work", 4), Buffer("empty", 0)])
    device.load(plan)
    device.run(block_of(), [FRAME])
    device.load(plan)
    assert (words(device, "work"), device.read("empty")) == ([0], b"")
