import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from device.errors import UserError
from studio.measure.metrics import psnr
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.scene.edits import SceneEdits
from studio.scene.sh import basis
from tests.scenes import assert_same_splats, front_camera, random_scene

SCENE = random_scene(200)
SHINY = replace(SCENE, sh_rest=SCENE.sh_rest * 3)


def random_edits(seed):
    rng = np.random.default_rng(seed)
    turn = rng.uniform(-180, 180, 3)
    return SceneEdits(None, rng.normal(size=3), turn, 10 ** rng.uniform(-3, 2), rng.normal(size=3) / 100)


def test_the_basis_is_orthonormal():
    heights, weights = np.polynomial.legendre.leggauss(8)
    z, angle = (grid.ravel() for grid in np.meshgrid(heights, np.arange(16) * np.pi / 8))
    values = basis(np.c_[np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z])
    np.testing.assert_allclose(values.T * np.tile(weights, 16) * np.pi / 8 @ values, np.eye(16), atol=1e-12)


@pytest.mark.parametrize("seed", range(6))
def test_an_edited_scene_looks_the_same_from_its_edited_camera(seed):
    edits, camera = random_edits(seed), front_camera()
    before = render_reference(SHINY, camera)
    edited, moved = edits.apply(SHINY), edits.apply_to_camera(camera)
    assert abs(render_reference(edited, moved).astype(int) - before).max() <= 1
    assert psnr(render_reference(replace(edited, sh_rest=SHINY.sh_rest), moved), before) < 30


def test_a_turned_scene_looks_the_same_on_the_gpu(device):
    edits, camera = random_edits(1), front_camera(96, 72)
    before = Renderer(device, SCENE).render(camera).pixels
    assert (
        psnr(Renderer(device, edits.apply(SCENE)).render(edits.apply_to_camera(camera)).pixels, before) > 48
    )


@pytest.mark.parametrize("degree", range(4))
def test_a_turn_keeps_each_splats_degree(degree):
    scene = random_scene(40, degree)
    scene.sh_rest[:20, :, 3:] = 0
    assert np.array_equal(random_edits(0).apply(scene).degrees(), scene.degrees())


def test_the_order_of_the_steps():
    point = replace(SCENE.take(slice(1)), positions=np.float32([[2, 1, 1]]))
    edits = SceneEdits(origin=(1, 1, 1), turn=(0, 0, 90), scale=3, move=(10, 0, 0))
    assert edits.apply(point).positions.tolist() == [[10, 3, 0]]


def test_what_does_not_change_is_not_copied():
    assert SceneEdits().apply(SCENE) is SCENE
    assert np.shares_memory(SceneEdits(move=(1, 0, 0), scale=2).apply(SCENE).sh_rest, SCENE.sh_rest)
    assert_same_splats(SceneEdits(up=(0, 0, 1)).apply(SCENE), SCENE)


@pytest.mark.parametrize("seed", range(4))
def test_helpers_act_in_the_edited_world(seed):
    edits = random_edits(seed)
    points = edits.world_from_file.apply(SCENE.positions)
    np.testing.assert_allclose(
        edits.with_origin(points[7]).world_from_file.apply(SCENE.positions), points - points[7], atol=1e-9
    )
    turn = Rotation.random(random_state=seed).as_matrix()
    turned = edits.turned_by(turn, points[3]).world_from_file.apply(SCENE.positions)
    np.testing.assert_allclose(turned, (points - points[3]) @ turn.T + points[3], atol=1e-6)
    back = edits.undo_on_camera(edits.apply_to_camera(front_camera()))
    np.testing.assert_allclose([*back.world_from_camera.translation, back.near], [0, 0, -4, 0.2], atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_a_crop_keeps_its_splats_through_later_edits(seed):
    edits = random_edits(seed)
    points = edits.world_from_file.apply(SCENE.positions)
    low, high = np.quantile(points, [0.1, 0.8], axis=0)
    inside = SCENE.sh_dc[((points >= low) & (points <= high)).all(axis=1)]
    cropped = edits.cropped_to(high, low)
    np.testing.assert_allclose(cropped.crop_bounds(), [low, high])
    np.testing.assert_allclose(np.quantile(cropped.crop_edges(), [0, 1], axis=(0, 1)), [low, high])
    later = replace(random_edits(seed + 9), crop=cropped.crop)
    for each in (cropped, later, later.cropped_to(*later.crop_bounds())):
        assert np.array_equal(each.apply(SCENE).sh_dc, inside)


def test_an_empty_crop_is_refused():
    with pytest.raises(UserError, match="none of the scene's splats"):
        SceneEdits().cropped_to((5, 5, 5), (6, 6, 6)).apply(SCENE)


def test_json_round_trip():
    for edits in (SceneEdits(), replace(random_edits(0).cropped_to((0, 0, 0), (1, 2, 3)), up=(0, 0, 1))):
        assert {SceneEdits.from_json(json.loads(json.dumps(edits.to_json()))), edits} == {edits}


@pytest.mark.parametrize(
    "value",
    [
        None,
        [],
        {"shear": 1},
        {"scale": 0},
        {"scale": None},
        {"up": [0, 0, 0]},
        {"move": [1, 2]},
        {"turn": "123"},
        {"origin": [float("nan"), 0, 0]},
        {"crop": {"low": [1, 1, 1], "high": [0, 0, 0]}},
        {"crop": 3},
    ],
)
def test_malformed_json(value):
    with pytest.raises(ValueError):
        SceneEdits.from_json(value)
