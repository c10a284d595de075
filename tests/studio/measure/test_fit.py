import json
from dataclasses import replace
from functools import cache
from itertools import product
from math import exp

import numpy as np
import pytest
from click.testing import CliRunner

from device.errors import UserError
from device.progress import silent
from studio.cameras.model import Pose
from studio.cli.main import main
from studio.measure.fit.bands import refit_bands
from studio.measure.fit.export import output_files
from studio.measure.fit.fitter import QUICK, Fitter
from studio.measure.fit.polish import polish
from studio.measure.fit.reducer import study
from studio.measure.fit.search import Budget, Cost, Descent, Knob, Point
from studio.measure.fit.views import split_views
from studio.measure.metrics import psnr
from studio.measure.score import score
from studio.measure.standard import Subject
from studio.project.file import save_project
from studio.project.open import open_project
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.edits import SceneEdits
from studio.scene.pack_codes import Quantised
from tests.scenes import front_camera, random_scene
from tests.ui.fixtures import write_small_project


def cone(count, seed=0):
    """Views from one side, as a wall has."""
    eyes = np.random.default_rng(seed).normal([1.5, -1, -4], 0.6, (count, 3))
    poses = (Pose.looking_at(eye, np.zeros(3), np.array([0.0, -1, 0])) for eye in eyes)
    return [replace(front_camera(name=f"{i}"), world_from_camera=pose) for i, pose in enumerate(poses)]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    return write_small_project(tmp_path_factory.mktemp("fit") / "small")


@pytest.mark.parametrize("seed", range(12))
def test_the_descent_ends_within_budget_and_near_the_best_mix(seed):
    random = np.random.default_rng(seed)
    savings, harms = random.uniform(0.02, 0.2, (2, 3)), random.uniform(0.1, 2, 3)
    savings[random.integers(2), random.integers(3)] = 0  # a knob that is useless for one budget

    def model(steps):
        ms, size = np.exp(-savings @ steps)
        return Point(ms, 1e9 * size, 1e-3 * (harms @ np.square(steps)))

    budget = [Budget(0.5, None), Budget(None, 5e8), Budget(0.6, 6e8)][seed % 3]
    tried = {}
    Descent(lambda steps: tried.setdefault(steps, model(steps)), [Knob(14)] * 3, budget).run()
    grid = map(model, product(np.arange(0, 10, 0.5), repeat=3))
    best, found = (min(p.error for p in points if budget.holds(p)) for points in (grid, tried.values()))
    assert found < 1.35 * best
    assert len(tried) < 60


def test_the_descent_crosses_a_plateau_and_gives_up_on_the_impossible():
    @cache
    def stair(steps):
        seen.append(Point(exp(-(steps[0] // 3)) + 0.1, 1, sum(steps)))
        return seen[-1]

    seen = []
    Descent(stair, [Knob(9), Knob(2)], Budget(0.5)).run()
    assert min(point.error for point in seen if point.frame_ms <= 0.5) < 4
    Descent(stair, [Knob(9), Knob(2)], Budget(0.01)).run()
    assert len(seen) < 60


def test_refitted_bands_beat_truncated_ones_on_views_that_they_never_saw(device):
    scene, (test, *train) = random_scene(300), cone(9)
    renderer = Renderer(device, scene)
    full, reducer = renderer.render(test).pixels, study(renderer, train, silent)
    renderer.configure(Settings(sh_degree=0))
    truncated = psnr(renderer.render(test).pixels, full)
    scores = []
    for share in (0, 0.2):
        reduced = reducer.reduce(1, share)
        assert np.mean([Quantised().sh_bytes(d) for d in reduced.degrees()]) == pytest.approx(
            48 * share, abs=0.5
        )
        scores.append(psnr(Renderer(device, reduced).render(test).pixels, full))
    assert truncated + 3 < scores[0] < scores[1] - 3


def test_a_splat_that_no_view_saw_is_truncated_and_one_with_few_bands_loses_nothing():
    scene = random_scene(2)
    scene.sh_rest[1, :, 3:] = 0
    bands = refit_bands(scene, 3, cone(3), np.array([[0, 1]] * 3, np.float16))
    np.testing.assert_allclose(bands.fits[1][0, :, 1:], scene.sh_rest[0, :, :3], atol=1e-3)
    assert bands.degrees(np.arange(2), 0.9).tolist() == [0, 1]


def test_pruning_takes_the_hidden_splats_first(device):
    scene = random_scene(200, sh_degree=0)
    scene.positions[::2, 2] -= 50  # behind every camera
    reduced = study(Renderer(device, scene), cone(4), silent).reduce(0.5, 1)
    np.testing.assert_array_equal(reduced.positions, scene.positions[1::2])


def test_pruning_keeps_what_stands_out_and_polishing_mends_the_rest(device):
    scene, (test, *train) = random_scene(1500, sh_degree=0), cone(9)
    scene.sh_dc[:] = 0.1 * scene.sh_dc
    scene.sh_dc[::10] = 2
    renderer = Renderer(device, scene)
    full, targets = renderer.render(test).pixels, [(view, renderer.render(view).pixels) for view in train]
    by_weight = scene.take(np.argsort(-renderer.contributions(train))[:200])
    reduced = study(renderer, train, silent).reduce(200 / 1500, 1)
    scores = [psnr(Renderer(device, by_weight).render(test).pixels, full)]
    for _ in range(3):
        renderer = Renderer(device, reduced)
        scores.append(psnr(renderer.render(test).pixels, full))
        reduced = polish(renderer, targets, silent)
    assert (reduced.sh_dc[:, 0] > 1).sum() > (by_weight.sh_dc[:, 0] > 1).sum()
    assert scores[-1] > max(scores[:2]) + 1


def test_held_out_views_never_carry_a_training_photo(small):
    scene, cameras = random_scene(50), open_project(small).cameras
    train, test = split_views(scene, [replace(camera, split="train") for camera in cameras], (32, 32))
    assert ([camera.name for camera in test], len(train)) == (["view_0", "view_8"], 7)
    assert not any(camera.photo for camera in test)
    train, test = split_views(scene, [], (32, 64))
    assert (len(train), len(test), train[0].width) == (63, 9, 32)


def test_the_search_never_draws_a_test_view(device, small, monkeypatch):
    project, eyes, block = open_project(small), [], Renderer.block

    def spy(renderer, camera):
        eyes.append(camera.world_from_camera.translation)
        return block(renderer, camera)

    monkeypatch.setattr(Renderer, "block", spy)
    fitter = Fitter(device, Subject(project, project.load_scene(), Settings()), (32, 32), QUICK)
    assert fitter.search(device, Budget(1e6)).steps == fitter.full(device).steps  # with either pipeline
    assert {each.settings.pipeline for each in fitter.candidates} == {"tiles", "quads"}
    for view in project.views("test"):
        assert np.linalg.norm(np.array(eyes) - view.world_from_camera.translation, axis=1).min() > 0.1


def test_a_polish_that_costs_too_much_is_paid_for_by_pruning(device, small, monkeypatch):
    """A made-up cost, which grows with the splats' opacity as real blending does."""
    monkeypatch.setattr(Fitter, "cost", lambda _, renderer: Cost(float(renderer.scene.opacities.sum()), 1))
    project = open_project(small)
    subject = Subject(project, project.load_scene(), Settings())
    fitter = Fitter(device, subject, (32, 32), replace(QUICK, scored_views=1), one_pipeline=True)
    budget = Budget(0.6 * fitter.full(device).frame_ms)
    picked = fitter.search(device, budget)
    fitted = fitter.finish(device, picked, budget)
    assert 0.8 * budget.frame_ms < fitted.scene.opacities.sum() <= budget.frame_ms
    assert len(fitted.scene) == fitted.candidate.splats < picked.splats
    assert fitted.candidate.psnr > picked.psnr + 0.5


def fit(*arguments, status=0):
    command = ["fit", *arguments, "--quick", "--fps", 0.01, "--size", "32x32", "--pipeline", "tiles"]
    result = CliRunner().invoke(main, list(map(str, command)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_fit_holds_a_memory_budget_and_its_project_scores_what_it_reported(device, tmp_path):
    folder = write_small_project(tmp_path / "dense", splats=1200)
    edited = replace(open_project(folder), edits=SceneEdits(turn=(0, 0, 40), move=(1, 2, 3)))
    source = save_project(edited, tmp_path / "edited.splatscope").path
    renderer = Renderer(device, edited.load_scene())
    renderer.time(edited.cameras[1].fitted_to(32, 32))
    budget = device.memory().gpu_bytes - 12_000
    (run,) = json.loads(fit(source, "--memory", budget / 1e6, "-o", tmp_path / "out", "--json").stdout)[
        "runs"
    ]
    assert run["fitted"]["gpu_bytes"] <= budget < run["full"]["gpu_bytes"]
    assert len(run["candidates"]) < 30
    assert 30 < run["fitted"]["test_psnr"] < run["full"]["test_psnr"]

    project = open_project(tmp_path / "out")
    renderer = Renderer(device, project.load_scene(), project.settings)
    assert len(renderer.scene) == run["fitted"]["splats"]
    assert score(renderer, project).psnr == pytest.approx(run["fitted"]["test_psnr"], abs=0.01)
    assert "Fit to phone" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "what is being fitted" in fit(tmp_path / "out", "-o", tmp_path / "out", status=2).stderr
    assert "what is being fitted" in fit(source, "-o", source, status=2).stderr
    assert "no fit wrote it" in fit(folder, "-o", source, status=2).stderr
    assert "own folder" in fit(folder, "-o", folder, status=2).stderr


def test_a_fit_is_not_put_where_a_trainers_output_would_open_as_it(tmp_path):
    scene = tmp_path / "output/run/point_cloud/iteration_7000/point_cloud.ply"
    scene.parent.mkdir(parents=True)
    scene.write_bytes(b"ply\n")
    for folder in (tmp_path, tmp_path / "output/run"):
        with pytest.raises(UserError, match="own folder"):
            output_files(folder, open_project(folder))
    assert output_files(tmp_path / "output/run/fitted", open_project(tmp_path))


def test_an_impossible_budget_is_refused_with_the_nearest_figures(device, small, tmp_path):
    ends = ["--scale", 0.25, "--sh-degree", 0, "--alpha-cutoff", 0.2]
    assert "The nearest took" in fit(small, *ends, "--memory", 0.001, "-o", tmp_path / "out", status=2).stderr
    assert not (tmp_path / "out").exists()
