import json
import sys
from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from device.errors import UserError
from device.interface import Memory, Timing
from studio.measure import baseline, peers
from studio.measure.bench import bench
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from tests.scenes import front_camera, random_scene
from tests.studio.measure.helpers import slow_down

VIEWS = [front_camera(name="a"), front_camera(name="b")]


class Scripted:
    """A renderer on a remote device whose frames take what `script` says for each view's nth frame."""

    def __init__(self, script, gpu_bytes=1000):
        self.device = SimpleNamespace(name="GPU", is_cpu=True, memory=lambda: Memory({}, gpu_bytes, 5))
        self.device.run_each = lambda cameras, lists, profile: [self.time(each, profile) for each in cameras]
        self.block = lambda camera: camera
        self.scene, self.settings, self._script, self.calls = range(7), Settings(), script, []

    def time(self, camera, profile):
        ms = self._script(camera.name, self.calls.count((camera.name, profile))) * (1.1 if profile else 1)
        self.calls.append((camera.name, profile))
        stages = {"sort": 1.0, "blend": ms - 1.5} if profile else {}
        return Timing(ms, sum(stages.values()) if profile else None, stages, {})

    def work(self, camera):
        return {"visible": 4, "blends_per_pixel": None}


def test_the_method_is_the_mean_of_medians_after_three_warm_ups():
    renderer = Scripted(lambda view, n: 500 if n in (0, 1, 2, 7) else {"a": 10, "b": 30}[view])
    result = bench(renderer, VIEWS)
    assert renderer.calls.count(("a", False)) == renderer.calls.count(("a", True)) == 15
    assert (result.frame_ms, result.fps, result.work) == (20, 50, {"visible": 4})
    assert result.p95_ms > 30
    assert result.profiling_cost_percent == pytest.approx(10)
    assert result.stages == pytest.approx({"sort": 1, "blend": 20.5})


def test_real_stages_add_up_and_a_slowed_one_is_named(device):
    renderer = Renderer(device, random_scene(200))
    slow_down(renderer, "sort")
    result = bench(renderer, VIEWS[:1], frames=3)
    assert sum(result.stages.values()) == pytest.approx(result.gpu_ms, rel=0.03)
    assert result.bottleneck.startswith("The bottleneck is sort:")
    assert 0 < result.work["visible"] <= 200


def noisy(ms, seed, spread=0.02, **rest):
    random = np.random.default_rng(seed)
    return bench(Scripted(lambda view, n: ms * random.lognormal(0, spread), **rest), VIEWS)


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setattr(baseline, "_PAUSE_S", 0)
    # As PowerShell's `>` saves it.
    (tmp_path / "base.json").write_text(json.dumps(noisy(10, 0).as_json()), encoding="utf-16")
    return baseline.read_baseline(tmp_path / "base.json")


@pytest.mark.parametrize(
    ("runs", "said"),
    [
        ([(10, 1)], None),
        ([(8, 1)], None),
        ([(10.3, 1)], None),  # real, but within the tolerance
        ([(20, 1), (15, 2), (10, 3)], None),  # another program was busy
        ([(11, 1), (11, 2), (11, 3)], "blend grew most"),
    ],
)
def test_only_a_real_regression_fails(stored, runs, said):
    results = (noisy(*run) for run in runs)
    _, verdict = baseline.against_baseline(stored, lambda: next(results))
    assert [said in text for text in verdict.regressions] == ([True] if said else [])


def test_a_slower_figure_within_its_noise_passes_and_more_memory_fails(stored):
    wild = replace(noisy(12, 1), noise_ms=3.0)
    assert not baseline.against_baseline(stored, lambda: wild)[1].regressions
    (said,) = baseline.against_baseline(stored, lambda: noisy(10, 1, gpu_bytes=1200))[1].regressions
    assert "GPU memory" in said


def test_a_baseline_of_something_else_is_refused(stored, tmp_path):
    stored.check_comparable("GPU", VIEWS[::-1], 12)
    for arguments, said in (
        (("other GPU", VIEWS, 12), "measured on GPU"),
        (("GPU", [view.scaled_to(8, 8) for view in VIEWS], 12), "another size"),
        (("GPU", VIEWS, 1), "--frames 3"),
    ):
        with pytest.raises(UserError, match=said):
            stored.check_comparable(*arguments)
    for text, said in (
        ("", "not the output"),
        ('{"version": 9}', "version 9"),
        ('{"psnr": 3}', "not the output"),
    ):
        (tmp_path / "other.json").write_text(text, encoding="utf-8")
        with pytest.raises(UserError, match=said):
            baseline.read_baseline(tmp_path / "other.json")


class Tensor(np.ndarray):
    cuda = cpu = float = numpy = lambda self: self


def test_a_peer_gets_the_scene_and_camera_in_its_own_conventions(device, monkeypatch):
    """gsplat needs CUDA, so this stand-in only checks what it is handed, and draws our picture."""
    scene, camera, waits = random_scene(50, sh_degree=2), front_camera(), []
    renderer = Renderer(device, scene)
    image = (renderer.render(camera).pixels / 255)[None].view(Tensor)

    def rasterization(means, quats, scales, opacities, colors, viewmats, Ks, width, height, **options):
        np.testing.assert_allclose(np.linalg.norm(quats, axis=1), 1, rtol=1e-5)
        np.testing.assert_allclose(np.log(scales), scene.log_scales, rtol=1e-5)
        np.testing.assert_array_equal(colors[:, 3, 1], scene.sh_rest[:, 1, 2])
        np.testing.assert_array_equal(viewmats[0] @ [0, 0, 0, 1], [0, 0, 4, 1])
        assert (Ks[0, 0, 2], width, height, options["sh_degree"], options["near_plane"]) == (
            32,
            64,
            48,
            2,
            0.2,
        )
        return image, None, None

    cuda = SimpleNamespace(
        is_available=lambda: True, synchronize=lambda: waits.append(1), get_device_name=str
    )
    torch = SimpleNamespace(
        cuda=cuda, inference_mode=nullcontext, from_numpy=lambda array: array.view(Tensor)
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setitem(
        sys.modules, "gsplat", SimpleNamespace(rasterization=rasterization, __version__="1.5.3")
    )
    monkeypatch.setattr(peers, "WAKE_S", 0)
    results = peers.bench_peers(renderer, [camera], frames=4)
    assert (len(waits), results["gsplat"]["psnr_against_ours"]) == (4 + 7, 100)
    assert "1.5.3 has no working HiGS" in results["HiGS"]["unavailable"]

    monkeypatch.setitem(sys.modules, "gsplat", None)
    with pytest.raises(UserError, match="pip install gsplat"):
        peers.import_gsplat()
