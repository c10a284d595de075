import shutil
from dataclasses import replace

import pytest

from studio.cameras.model import Distortion
from studio.cameras.write import write_cameras
from studio.project.open import open_project
from studio.ui.opening import with_camera_file


@pytest.mark.parametrize("has_undistorted", [True, False])
def test_cameras_with_no_distortion_do_not_silently_get_distorted_photos(small_project, has_undistorted):
    folder, lens = small_project.scene_path.parent, Distortion("opencv", (0.1, 0, 0, 0, 0, 0, 0, 0))
    write_cameras([replace(c, distortion=lens) for c in small_project.cameras], folder / "transforms.json")
    if has_undistorted:
        shutil.copytree(folder / "images", folder / "undistorted" / "images")
        shutil.copy(folder / "cameras.json", folder / "undistorted")
    project = open_project(small_project.scene_path, folder / "transforms.json")
    other = with_camera_file(project, (folder / "cameras.json").rename(folder / "other.json"))
    expected = folder / "undistorted" / "images" if has_undistorted else folder / "images"
    assert {camera.photo.parent for camera in other.cameras} == {expected}
    assert ("are now those in" if has_undistorted else "may not be its own") in other.notes[-1]
