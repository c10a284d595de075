from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from device.errors import UserError
from studio.cameras.formats.colmap_lenses import MODELS, to_camera
from studio.cameras.model import Camera, Distortion, Pose
from studio.cameras.read import read_cameras
from studio.cameras.write import format_for, write_cameras
from tests.datasets import assert_same_cameras, random_pose, ring, save_photo

TERM = st.floats(-0.5, 0.5).filter(bool)
PERSPECTIVE = st.none() | st.lists(TERM, min_size=1, max_size=8).map(
    lambda terms: Distortion("opencv", (*terms, *[0.0] * (8 - len(terms))))
)
FISHEYE = st.tuples(TERM, TERM, TERM, TERM).map(lambda terms: Distortion("fisheye", terms))
NAME = st.text("abXY09_é写 -", min_size=1, max_size=8).map(lambda stem: f"n{stem}.jpg")


@st.composite
def camera_lists(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    lenses = draw(st.sampled_from([PERSPECTIVE, FISHEYE]))
    return [
        Camera(
            name,
            random_pose(rng),
            *rng.uniform(10, 5000, 4).tolist(),
            *rng.integers(1, 9000, 2).tolist(),
            distortion=draw(lenses),
            split=draw(st.sampled_from(["train", "test", "extra", "unknown"])),
            fitted=draw(st.booleans()),
        )
        for name in draw(st.lists(NAME, min_size=1, max_size=4, unique=True))
    ]


@pytest.mark.parametrize("format", ["inria", "transforms", "colmap", "colmap-text"])
@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(cameras=camera_lists())
def test_every_format_round_trips(format, cameras, tmp_path_factory):
    path = tmp_path_factory.mktemp("cameras") / "written"
    write_cameras(cameras, path, format)
    assert_same_cameras(read_cameras(path), cameras)


@settings(max_examples=30, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**32), focal=st.floats(10, 5000), size=st.tuples(*[st.integers(1, 9000)] * 2))
def test_llff_round_trips_through_its_own_layout(seed, focal, size, tmp_path_factory):
    pose = random_pose(np.random.default_rng(seed))
    right, down, forward = pose.rotation.T
    matrix = np.column_stack([down, right, -forward, pose.translation, (size[1], size[0], focal)])
    path = tmp_path_factory.mktemp("llff") / "poses_bounds.npy"
    np.save(path, [[*matrix.ravel(), 1, 9]])
    wanted = Camera("pose_00000", pose, focal, focal, size[0] / 2, size[1] / 2, *size)
    assert_same_cameras(read_cameras(path), [wanted])


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model.name)
def test_every_colmap_lens_is_kept(model, tmp_path):
    camera = replace(to_camera(model, 64, 48, np.linspace(50, 0.1, model.parameters)), name="a.jpg")
    for format in ("colmap", "inria"):
        write_cameras([camera], tmp_path / format, format)
        assert_same_cameras(read_cameras(tmp_path / format), [camera])


def test_the_name_chooses_the_format(tmp_path):
    names = ("fixed.json", "Transforms_fixed.json", "sparse")
    assert [format_for(tmp_path / name) for name in names] == ["inria", "transforms", "colmap"]


def test_written_files_still_find_their_photos(tmp_path):
    photos = [save_photo(tmp_path / "set" / "images" / name) for name in ("a.png", "b.png")]
    cameras = [replace(camera, photo=photo) for camera, photo in zip(ring(2), photos, strict=True)]
    write_cameras(cameras, tmp_path / "transforms.json")
    assert [camera.photo for camera in read_cameras(tmp_path / "transforms.json")] == photos
    for name in ("cameras.json", "sparse"):
        write_cameras(cameras, tmp_path / name)
        assert [camera.photo for camera in read_cameras(tmp_path / name, photos[0].parent)] == photos


def test_another_tools_colmap_model_is_not_replaced(tmp_path):
    (tmp_path / "points3D.bin").write_bytes(b"points")
    with pytest.raises(UserError, match="already holds a COLMAP model"):
        write_cameras(ring(1), tmp_path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"points"]


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    plain, other = ring(2)
    with pytest.raises(UserError, match="mirrored"):
        write_cameras([replace(plain, world_from_camera=Pose(-np.eye(3), np.zeros(3)))], tmp_path / "sparse")
    with pytest.raises(UserError, match="fisheye and other lenses"):
        fisheye = replace(other, distortion=Distortion("fisheye", (0.1, 0, 0, 0)))
        write_cameras([plain, fisheye], tmp_path / "transforms.json")
    assert not list(tmp_path.iterdir())
