from dataclasses import replace

import pytest

from device.errors import UserError
from studio.cameras import matching
from studio.cameras.matching import PhotoFolder, match_photos
from studio.cameras.names import find_camera
from tests.datasets import ring


def named(*names):
    return [replace(camera, name=name) for camera, name in zip(ring(len(names)), names, strict=True)]


def folder_of(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
    return PhotoFolder(folder)


@pytest.mark.parametrize(
    ("name", "files", "wanted"),
    [
        ("a", ["a.JPG", "a.txt", "._a.png"], "a.JPG"),
        ("a.jpg", ["a.png"], "a.png"),
        ("a.jpg", ["a.png", "a.jpg"], "a.jpg"),
        ("images\\a.jpg", ["a.jpg"], "a.jpg"),
        ("frame.0001", ["frame.0001.png", "frame.png"], "frame.0001.png"),
        ("left/a", ["left/a.png", "right/a.png"], "left/a.png"),
        ("a", ["a.png", "masks/a.png"], "a.png"),
        ("left/a", ["right/a.png"], None),
    ],
)
def test_a_name_finds_its_photo(name, files, wanted, tmp_path):
    matches = match_photos(named(name), folder_of(tmp_path, *files))
    assert matches.cameras[0].photo == (wanted and tmp_path / wanted)
    assert not matches.ambiguous


def test_a_name_that_fits_several_photos_takes_none(tmp_path):
    photos = folder_of(tmp_path, "a.jpg", "a.png", "b.png")
    matches = match_photos(named("a"), photos)
    assert matches.cameras[0].photo is None
    assert "a.jpg" in matches.ambiguous["a"] and "a.png" in matches.ambiguous["a"]
    assert photos.unposed(matches.cameras) == (tmp_path / "b.png",)


def test_a_training_view_does_not_take_the_test_photo_of_its_name(tmp_path):
    matches = match_photos(named("train/r_0", "test/r_0"), folder_of(tmp_path / "test", "r_0.png"))
    assert [camera.photo for camera in matches.cameras] == [None, tmp_path / "test" / "r_0.png"]
    matches = match_photos(named("train/r_0", "test/r_0"), folder_of(tmp_path / "other", "r_0.png"))
    assert len(matches.ambiguous) == 2


def test_a_view_is_found_with_or_without_folder_and_extension():
    cameras = named("0001.jpg", "train/r_0", "test/r_0")
    for name in ("0001", "0001.JPG", "images/0001.png"):
        assert find_camera(cameras, name) is cameras[0]
    assert find_camera(cameras, "./test/r_0.png") is cameras[2]
    with pytest.raises(UserError, match="several views: train/r_0, test/r_0"):
        find_camera(cameras, "r_0")
    with pytest.raises(UserError, match="no view named '1'"):
        find_camera(cameras, "1")


def test_an_endless_folder_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(matching, "MAX_FOLDER_ENTRIES", 2)
    with pytest.raises(UserError, match="more than 2 files"):
        folder_of(tmp_path, "a.png", "b.png", "c.png")
