import json
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner

from studio.cameras.read import read_cameras
from studio.cameras.write import write_cameras
from studio.cli.main import main
from studio.project.file import save_project
from studio.project.open import open_project
from studio.scene.edits import SceneEdits
from studio.scene.read import read_scene
from studio.scene.write import write_scene
from tests.datasets import assert_same_pose
from tests.scenes import assert_same_splats, front_camera, random_scene

SCENE = random_scene(60)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_scene(SCENE, "in.ply")


def convert(*words):
    return CliRunner().invoke(main, ["convert", *words])


def test_through_spz_and_back_with_fewer_bands():
    assert convert("in.ply", "a.spz").exit_code == 0
    assert convert("a.spz", "b.ply", "--sh-degree", "1").exit_code == 0
    wanted = replace(SCENE, sh_rest=SCENE.sh_rest[:, :, :3])
    assert_same_splats(read_scene("b.ply"), wanted, 1e-6, 0.08, 0.002, 0.014, 0.004)


def test_a_project_is_written_as_edited():
    edits = SceneEdits(turn=(30, 0, 10), scale=2).cropped_to((-9, -9, 0), (9, 9, 9))
    write_cameras([front_camera()], "cameras.json")
    save_project(replace(open_project("in.ply"), edits=edits), Path("a.splatscope"))
    assert convert("a.splatscope", "out.ply").exit_code == 0
    assert_same_splats(read_scene("out.ply"), edits.apply(SCENE))
    assert convert("a.splatscope", "out.json").exit_code == 0
    eye = read_cameras("out.json")[0].world_from_camera.translation
    assert eye == pytest.approx(edits.world_from_file.rotation @ (0, 0, -8))
    assert "inputs" in convert("a.splatscope", "in.ply", "--overwrite").stderr


def test_nothing_is_replaced_unasked():
    Path("out.ply").write_bytes(b"precious")
    refusal = convert("in.ply", "out.ply")
    assert (refusal.exit_code, Path("out.ply").read_bytes()) == (2, b"precious")
    assert "--overwrite" in refusal.stderr
    assert convert("in.ply", "./in.ply", "--overwrite").exit_code == 2
    assert convert("in.ply", "out.ply", "--overwrite").exit_code == 0
    assert_same_splats(read_scene("out.ply"), SCENE)


def test_cameras():
    write_cameras([front_camera()], "cameras.json")
    assert convert("cameras.json", "transforms.json").exit_code == 0
    assert read_cameras("transforms.json")[0].world_from_camera.translation.tolist() == [0, 0, -4]
    assert "holds cameras" in convert("cameras.json", "a.ply").stderr
    assert "does not write" in convert("in.ply", "a.json").stderr


@pytest.mark.parametrize("name", ["transforms_new.json", "sparse", "new.json"])
@pytest.mark.parametrize("source", [".", "edited.splatscope", "transforms.json"])
def test_cameras_in_nerfstudios_world_still_fit_when_reopened(source, name):
    turn, shift = [[0, 1, 0, 0.5], [0, 0, 1, -2], [1, 0, 0, 3]], [[0, -1, 0, 1], [1, 0, 0, 0], [0, 0, 1, 2]]
    Path("dataparser_transforms.json").write_text(json.dumps({"transform": turn, "scale": 0.25}))
    write_cameras([front_camera()], path := Path("transforms.json"))
    path.write_text(json.dumps(json.loads(path.read_text()) | {"applied_transform": shift}))
    project = open_project(".")
    if source == "edited.splatscope":
        project = save_project(replace(project, edits=SceneEdits(turn=(30, 0, 10), scale=2)), source)
    assert convert(source, name).exit_code == 0
    write_scene(project.load_scene(), "o.ply")
    assert_same_pose(open_project("o.ply", name).cameras[0], project.cameras[0])
    if source != "transforms.json":  # and away from the trainer's output
        Path("dataparser_transforms.json").unlink()
        assert_same_pose(open_project("o.ply", name).cameras[0], project.cameras[0])
