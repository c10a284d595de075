import threading
from dataclasses import replace

import numpy as np
import pytest

from studio.scene import pack_cache
from studio.scene.edits import SceneEdits
from studio.scene.pack import CLUSTER, pack_scene
from studio.scene.pack_cache import cache_folder, packed_scene
from studio.scene.read import read_scene
from studio.scene.write import write_scene
from tests.scenes import random_scene


@pytest.mark.parametrize("shares", [(1, 1, 1, 1), (89, 1, 3, 7), (0, 1, 0, 0), (0, 0, 0, 1)], ids=str)
def test_a_splat_pays_only_for_its_bands(shares):
    scene = random_scene(100_000)
    kept = np.random.default_rng(0).choice([0, 3, 8, 15], len(scene), p=np.divide(shares, sum(shares)))
    packed = pack_scene(replace(scene, sh_rest=scene.sh_rest * (np.arange(15) < kept[:, None, None])))
    assert 1 <= packed.sh_bytes / (3 * kept.sum()) <= 1.1


@pytest.mark.parametrize("full_precision", [False, True])
def test_every_splat_has_a_place_inside_its_clusters_bounds(full_precision):
    scene = random_scene(70_001, 1)
    scene.positions[::1000] *= 1e6
    packed = pack_scene(scene, full_precision=full_precision)
    (group,) = packed.groups
    assert np.array_equal(group.geometry.view(np.float32)[packed.places, :3], scene.positions)
    bounds = group.clusters[packed.places // CLUSTER]
    assert (np.abs(scene.positions - bounds[:, :3]) <= bounds[:, 4:7] * 1.00001).all()
    assert (np.exp(scene.log_scales).max(axis=1) <= bounds[:, 7] * 1.00001).all()
    assert np.median(group.clusters[:, 4:7]) < 0.3, "outliers must not spoil the order of the rest"


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Packs a file through the cache, and says whether that took packing."""
    calls = []
    monkeypatch.setattr(pack_cache, "LEAST_SPLATS", 1000)
    monkeypatch.setattr(pack_cache, "pack_scene", lambda *args: calls.append(1) or pack_scene(*args))

    def pack(scene):
        calls.clear()
        packed = packed_scene(scene)
        for thread in threading.enumerate():
            if thread.name == "packed scene cache":
                thread.join()
        assert np.array_equal(packed.groups[0].geometry, pack_scene(scene).groups[0].geometry)
        return bool(calls)

    write_scene(random_scene(2000), tmp_path / "a.ply")
    return pack


def test_a_file_is_packed_once_and_again_when_it_changes(opened, tmp_path):
    path = tmp_path / "a.ply"
    assert opened(read_scene(path))
    assert not opened(read_scene(path))
    scene = read_scene(path)
    assert opened(replace(scene, positions=scene.positions + 1))
    write_scene(random_scene(2000, seed=1), path)
    assert opened(read_scene(path))


def test_choosing_up_keeps_the_cached_splats_and_moving_them_does_not(opened, tmp_path):
    scene = read_scene(tmp_path / "a.ply")
    assert opened(scene)
    assert not opened(SceneEdits(up=(0, 0, 1)).apply(scene))
    assert opened(SceneEdits(up=(0, 0, 1), move=(1, 0, 0)).apply(scene))


def test_a_damaged_entry_is_replaced(opened, tmp_path):
    opened(read_scene(tmp_path / "a.ply"))
    (entry,) = cache_folder().iterdir()
    entry.write_bytes(entry.read_bytes()[:50_000])
    assert opened(read_scene(tmp_path / "a.ply"))
    assert not opened(read_scene(tmp_path / "a.ply"))


def test_the_cache_stays_within_its_size(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(pack_cache, "MOST_BYTES", 400_000)
    for seed in range(4):
        write_scene(random_scene(2000, seed=seed), tmp_path / "a.ply")
        opened(read_scene(tmp_path / "a.ply"))
    assert len(list(cache_folder().iterdir())) == 2
    assert not opened(read_scene(tmp_path / "a.ply"))
