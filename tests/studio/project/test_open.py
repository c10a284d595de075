import json
from dataclasses import replace

import numpy as np
import pytest

from device.errors import UserError
from studio.cameras.model import Pose, Similarity
from studio.cameras.splits import split_of_added
from studio.cameras.write import write_cameras
from studio.project.dataset import export_cameras
from studio.project.open import open_project
from tests.datasets import assert_same_pose, random_pose, ring, save_photo

CAMERAS = ring(20, suffix=".png")


def scene_at(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"ply\n")
    return path


def dataset(folder, name="cameras.json", cameras=CAMERAS, images="images"):
    for camera in CAMERAS:
        save_photo(folder / images / camera.name)
    write_cameras(cameras, folder / name)
    return folder


def held_out(project):
    return [camera.name[:3] for camera in project.views()]


def test_a_copy_or_a_fit_saved_beside_the_trained_scene_does_not_take_its_place(tmp_path):
    run = tmp_path / "output" / "1a2b"
    trained = scene_at(run / "point_cloud" / "iteration_7000" / "point_cloud.ply")
    scene_at(run / "small.spz")
    scene_at(tmp_path / "phone.fit.ply")
    assert open_project(run).scene_path == open_project(tmp_path).scene_path == trained


def test_a_trainers_output_finds_its_last_step_and_its_own_photos(tmp_path):
    garden = dataset(dataset(tmp_path / "garden", "sparse"), "sparse", images="images_4")
    run = dataset(garden / "output" / "1a2b", images="unused")
    last = [scene_at(run / "point_cloud" / f"iteration_{n}" / "point_cloud.ply") for n in (7000, 30000)][1]
    scene_at(run / "input.ply")
    (run / "cfg_args").write_text(
        "Namespace(eval=True, images='images_4', resolution=2, source_path='D:\\\\gone\\\\garden', "
        "white_background=True, other=print('never run'))"
    )
    for opened in (run, last, garden):
        project = open_project(opened)
        assert (project.scene_path, project.images_path) == (last, garden / "images_4")
        assert project.settings.background == "white"
        assert project.photo(project.cameras[0]).pixels.shape == (12, 16, 3)
    other = open_project(run, images=garden / "images")
    assert "trained on images_4" in other.notes[0] and other.resolution is None


def test_a_model_trained_on_every_photo_has_no_test_views(tmp_path):
    scene_at(dataset(tmp_path) / "scene.ply")
    (tmp_path / "cfg_args").write_text("Namespace(eval=False)")
    with pytest.raises(UserError, match="eval=False"):
        open_project(tmp_path).views()


@pytest.mark.parametrize("name", ["cameras.json", "sparse"])
def test_neither_order_nor_a_missing_photo_nor_an_edit_shifts_the_split(name, tmp_path):
    scene_at(dataset(tmp_path, name, CAMERAS[::-1]) / "scene.ply")
    (tmp_path / "images" / "v03.png").unlink()
    project = open_project(tmp_path)
    assert held_out(project) == held_out(project.without("v01").renamed("v02", "z")) == ["v00", "v08", "v16"]
    export_cameras(project.without("v01"), tmp_path / "fewer.json")
    assert held_out(open_project(tmp_path, tmp_path / "fewer.json")) == ["v00", "v08", "v16"]


def test_test_views_that_come_first_survive_the_removal_of_one(tmp_path):
    ordered = CAMERAS[8::8] + [camera for at, camera in enumerate(CAMERAS) if at % 8]
    scene_at(dataset(tmp_path, cameras=ordered) / "scene.ply")
    project = open_project(tmp_path)
    assert held_out(project) == ["v08", "v16"]
    assert project.unposed_photos == (tmp_path / "images" / "v00.png",)
    assert [split_of_added(name, project.cameras) for name in ("v00.png", "w.png")] == ["test", "extra"]


def test_frames_without_photos_make_the_split_ambiguous_unless_it_is_declared(tmp_path):
    scene_at(dataset(tmp_path, "transforms.json") / "scene.ply")
    (tmp_path / "images" / "v19.png").unlink()
    assert held_out(open_project(tmp_path)) == ["v00", "v08", "v16"]
    (tmp_path / "images" / "v03.png").unlink()
    with pytest.raises(UserError, match=r"ambiguous.*v03\.png.*--views"):
        open_project(tmp_path).views()
    document = json.loads((tmp_path / "transforms.json").read_text())
    lists = {"train_filenames": ["images/v01.png"], "test_filenames": ["images/v01.png", "./images/v05.png"]}
    (tmp_path / "transforms.json").write_text(json.dumps(document | lists))
    assert held_out(open_project(tmp_path)) == ["v05"]


def test_a_blender_models_repeated_names_find_their_folders(tmp_path):
    names = [f"r_{index}" for index in (0, 1, 2, 0, 1)]
    write_cameras(
        [replace(c, name=n) for c, n in zip(CAMERAS, names, strict=False)], tmp_path / "cameras.json"
    )
    photo = save_photo(tmp_path / "lego" / "test" / "r_1.png")
    (tmp_path / "lego" / "transforms_train.json").touch()
    (tmp_path / "cfg_args").write_text("Namespace(eval=True, images='images', source_path='/data/lego')")
    project = open_project(scene_at(tmp_path / "scene.ply"))
    assert [(c.name, c.photo) for c in project.views()][1:] == [("test/r_1", photo), ("test/r_2", None)]


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("cfg.yml", "data_dir: set\ndata_factor: 1\ntest_every: 9\n", ["v00", "v09", "v18"]),
        (
            "config.yml",
            "!!python/object:nerfstudio.engine.trainer.TrainerConfig\n"
            "data: &id003 !!python/object/apply:pathlib.PosixPath\n- set\n"
            "pipeline:\n  eval_mode: fraction\n  train_split_fraction: 0.9\n",
            ["v09", "v18"],
        ),
    ],
)
def test_other_trainers_say_their_dataset_and_split(name, text, wanted, tmp_path):
    dataset(tmp_path / "set", "transforms.json")
    scene_at(tmp_path / "run" / "ply" / "point_cloud_29999.ply")
    (tmp_path / "run" / name).write_text(text)
    assert held_out(open_project(tmp_path / "run")) == wanted


@pytest.mark.parametrize("exported", ["out.json", "transforms_out.json", "sparse"])
def test_nerfstudios_world_is_entered_once(exported, tmp_path):
    transform, applied = (random_pose(np.random.default_rng(seed)) for seed in (0, 1))

    def rows(pose: Pose):
        return np.column_stack([pose.rotation, pose.translation]).tolist()

    stored = [replace(camera, world_from_camera=applied @ camera.world_from_camera) for camera in CAMERAS]
    path = dataset(tmp_path / "set", "transforms.json", stored) / "transforms.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"applied_transform": rows(applied)}))
    scene = scene_at(tmp_path / "run" / "exports" / "splat.ply")
    (tmp_path / "run" / "dataparser_transforms.json").write_text(
        json.dumps({"transform": rows(transform), "scale": 0.25})
    )
    wanted = Similarity(0.25, np.eye(3), np.zeros(3)).move_pose(transform @ CAMERAS[0].world_from_camera)
    project = open_project(scene, path)
    assert_same_pose(project.cameras[0], wanted)
    export_cameras(project, tmp_path / exported)
    assert_same_pose(open_project(scene, tmp_path / exported).cameras[0], wanted)


def test_nerfstudio_multiplies_an_applied_scale_apart_from_the_transform(tmp_path):
    path = dataset(tmp_path, "transforms.json") / "transforms.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"applied_scale": 4}))
    shift = [[1, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 3]]
    (tmp_path / "dataparser_transforms.json").write_text(json.dumps({"transform": shift, "scale": 0.5 * 4}))
    found = open_project(scene_at(tmp_path / "splat.ply")).cameras[0].world_from_camera
    assert found.translation == pytest.approx(
        0.5 * (CAMERAS[0].world_from_camera.translation + np.arange(1, 4))
    )


def test_what_cannot_be_opened_says_what_to_do(tmp_path):
    def refused(message, *arguments):
        with pytest.raises(UserError, match=message):
            open_project(*arguments)

    refused("does not exist", tmp_path / "none")
    refused("holds no scene", tmp_path)
    refused("cameras but no trained scene", dataset(tmp_path))
    refused("holds cameras, not a scene", tmp_path / "cameras.json")
    scenes = [scene_at(tmp_path / name) for name in ("a.ply", "b.spz")]
    refused("several scenes: a.ply, b.spz", tmp_path)
    refused("is not a folder", scenes[0], None, tmp_path / "none")
    (tmp_path / "cameras.json").write_text("[1]")
    refused("camera 1", scenes[0], tmp_path / "cameras.json")
    assert "were not opened" in open_project(scenes[0]).notes[0]
