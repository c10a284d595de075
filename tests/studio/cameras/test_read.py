import json
import re
import struct
import subprocess
import sys
import unicodedata
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from device.errors import UserError
from studio.cameras.limits import MAX_CAMERAS
from studio.cameras.read import is_camera_file, read_camera_file, read_cameras
from studio.cameras.write import write_cameras
from tests.datasets import assert_same_cameras, assert_same_pose, ring, save_photo

FILES = {
    "inria": "cameras.json",
    "transforms": "transforms.json",
    "colmap-text": "sparse",
    "colmap": "sparse",
}


def written(folder, format, cameras):
    write_cameras(cameras, folder / FILES[format], format)
    (folder / "sparse" / "splatscope.json").unlink(missing_ok=True)
    return [path for path in folder.rglob("*") if path.is_file()]


def test_real_files_give_their_counts(data):
    expected = json.loads((data / "formats" / "expected.json").read_text())
    counts = {name: facts["cameras"] for name, facts in expected.items() if "cameras" in facts}
    assert len(counts) == 5
    assert {name: len(read_cameras(data / "formats" / name)) for name in counts} == counts
    assert all(is_camera_file(data / "formats" / name) for name in counts)


def test_the_foxs_three_formats_agree(data):
    inria = {camera.name: camera for camera in read_cameras(data / "fox" / "inria")}
    frames = {camera.name: camera for camera in read_cameras(data / "fox" / "transforms.json")}
    for camera in read_cameras(data / "fox" / "colmap"):
        assert_same_pose(camera, inria[Path(camera.name).stem], 1e-4)
        assert_same_pose(camera, frames[camera.name], 1e-4)
        assert (camera.distortion, camera.cx) == (frames[camera.name].distortion, frames[camera.name].cx)


SAVINGS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "upper-keys": lambda text: re.sub(r'"\w+":', lambda key: key[0].upper(), text).encode(),
    "lower-model": lambda text: text.replace("PINHOLE", "pinhole").replace("OPENCV", "opencv").encode(),
    "no-blank-lines": lambda text: text.replace("\n\n", "\n").rstrip().encode(),
    "more-blank-lines": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("format", ["inria", "transforms", "colmap-text"])
def test_files_as_editors_save_them(format, saving, tmp_path):
    cameras = ring(3, suffix=" é写.jpg")
    for path in written(tmp_path, format, cameras):
        text = path.read_text("utf-8").replace(r"\u00e9\u5199", "é写")
        path.unlink()
        path.with_name(path.name.upper()).write_bytes(SAVINGS[saving](text))
    photos = [save_photo(tmp_path / "Images" / unicodedata.normalize("NFD", c.name.upper())) for c in cameras]
    found = read_cameras(tmp_path)
    assert_same_cameras(found, cameras)
    assert all(camera.photo.samefile(photo) for camera, photo in zip(found, photos, strict=True))


def test_json_from_powershell_is_utf16(tmp_path):
    (path,) = written(tmp_path, "inria", ring(2))
    path.write_text(path.read_text(), "utf-16")
    assert is_camera_file(path)
    assert_same_cameras(read_cameras(path), ring(2))


def test_colmap_points_are_passed_over(tmp_path):
    (tmp_path / "cameras.txt").write_text("# a comment\n7 SIMPLE_RADIAL 160 120 170 60 40 0.1\n")
    points = " ".join(["1.5 2e1 -1"] * 5000)
    (tmp_path / "images.txt").write_text(
        f"3 0 0 0 2 1 2 3 7 my a.jpg\n{points}\n4 1 0 0 0 0 0 0 7 b.jpg\n1 2 3"
    )
    first, second = read_cameras(tmp_path / "images.txt")
    assert (first.name, second.name, first.fy, first.cx) == ("my a.jpg", "b.jpg", 170, 60)
    assert first.distortion.coefficients[:2] == (0.1, 0)
    np.testing.assert_allclose(first.world_from_camera.translation, [1, 2, -3])


def test_blender_frames_take_their_size_from_their_photos(tmp_path):
    for split in ("train", "val", "test"):
        frame = {"file_path": f"./{split}/r_0", "transform_matrix": np.eye(4).tolist()}
        document = {"camera_angle_x": np.pi / 2, "frames": [frame]}
        (tmp_path / f"transforms_{split}.json").write_text(json.dumps(document))
        save_photo(tmp_path / split / "r_0.png", size=(40, 20))
    save_photo(tmp_path / "test" / "r_0_depth_0001.png")
    file = read_camera_file(tmp_path)
    found = [(c.name, c.split, c.photo.parent.name, c.width, round(c.fy)) for c in file.cameras]
    assert found == [("train/r_0", "train", "train", 40, 20), ("test/r_0", "test", "test", 40, 20)]
    np.testing.assert_array_equal(file.cameras[0].world_from_camera.rotation, np.diag([1, -1, -1]))
    assert file.photos.unposed(file.cameras) == ()


def test_llff_poses_are_paired_with_photos_only_when_the_counts_agree(tmp_path):
    row = [*np.column_stack([[0, 1, 0], [1, 0, 0], [0, 0, -1], [0, 0, 0], [24, 32, 30]]).ravel(), 1.0, 9]
    np.save(tmp_path / "poses_bounds.npy", [row, row])
    for name in ("b.jpg", "a.jpg"):
        save_photo(tmp_path / "images" / name)
    assert [camera.photo.name for camera in read_cameras(tmp_path)] == ["a.jpg", "b.jpg"]
    (tmp_path / "images" / "a.jpg").unlink()
    file = read_camera_file(tmp_path)
    assert not any(camera.photo for camera in file.cameras)
    assert "cannot be paired" in file.notes[0]


def test_a_scaled_rotation_is_mended_and_repeated_names_are_numbered(tmp_path):
    camera = ring(1)[0]
    scaled = replace(camera.world_from_camera, rotation=2 * camera.world_from_camera.rotation)
    written(tmp_path, "inria", [replace(camera, world_from_camera=scaled)] * 3)
    found = read_cameras(tmp_path)
    assert [each.name for each in found] == ["v00", "v00 (2)", "v00 (3)"]
    assert_same_pose(found[0], camera)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"fx": None}, "camera 1: `fx` is missing"),
        ({"fx": -3}, "must be positive"),
        ({"width": 10**6}, "from 1 to 65,535"),
        ({"position": [0, float("nan"), 0]}, "3 finite numbers"),
        ({"rotation": [[1, 0, 0], [1, 1, 0], [0, 0, 1]]}, "sheared"),
        ({"splatscope": {"version": 7}}, "version 7"),
    ],
)
def test_a_bad_value_is_named(change, message, tmp_path):
    (path,) = written(tmp_path, "inria", ring(1))
    path.write_text(json.dumps([json.loads(path.read_text())[0] | change]))
    with pytest.raises(UserError, match=message):
        read_cameras(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("c.json", b"", "is empty"),
        ("c.json", b"[]", "no cameras"),
        ("c.json", b'[{"id": 0', "cut short"),
        ("c.json", b"[" * 100_000, "not valid JSON"),
        ("c.json", b"[" + b"{}," * (MAX_CAMERAS + 1) + b"{}]", "limit of 100,000"),
        ("c.json", b"[" + b"[]," * 2_000_000 + b"[]]", "limit of 100,000"),
        ("c.json", b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        ("c.json", b"// a comment\n[]", "does not start with"),
        ("c.ply", b"ply\n", "not a camera file"),
        ("cameras.bin", struct.pack("<Q", 2**60), "limit of 100,000"),
        ("cameras.bin", struct.pack("<Q", 5), "cut short"),
        ("cameras.bin", struct.pack("<QIiQQ", 1, 1, 99, 8, 8), "model 99 is unknown"),
        ("cameras.txt", b"", "needs cameras.txt and images.txt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(name, content, message, tmp_path):
    (tmp_path / "images.bin").write_bytes(bytes(8))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=message):
        read_cameras(tmp_path / name)


def test_reading_loads_no_heavy_library(tmp_path):
    (path,) = written(tmp_path, "inria", ring(1))
    code = (
        "import sys; from studio.cameras.read import read_cameras; read_cameras(sys.argv[1]);"
        "sys.exit(bool({'cv2', 'scipy', 'PIL'} & sys.modules.keys()))"
    )
    subprocess.run([sys.executable, "-c", code, path], cwd=Path(__file__).parents[3], check=True)
