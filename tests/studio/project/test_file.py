import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from device.errors import UserError
from studio.cameras.edit import nudged
from studio.project.autosave import abandoned, autosave, discard, recover
from studio.project.dataset import export_cameras
from studio.project.file import save_project
from studio.project.open import open_project
from studio.render.settings import Settings
from studio.scene.edits import SceneEdits
from tests.datasets import assert_same_cameras, assert_same_pose, ring, write_dataset
from tests.scenes import random_scene

EDITS = SceneEdits(turn=(10, 20, 30), scale=2, move=(1, 2, 3))


@pytest.fixture
def project(tmp_path):
    write_dataset(tmp_path / "work" / "données", random_scene(8), ring(4), drawn=False)
    return open_project(tmp_path / "work" / "données")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_project_moves_with_its_folder_and_the_dataset_never_changes(project, tmp_path):
    before = contents(project.scene_path.parent)
    edited = replace(
        project,
        edits=EDITS,
        settings=Settings(scale=0.5),
        named_settings={"fast": Settings(sh_degree=0)},
        extras={"Tab": [1]},
    )
    edited = (
        edited.with_camera(nudged(edited.camera("v01"), (1, 0, 0))).renamed("v01", "front").without("v02")
    )
    save_project(edited.with_camera(replace(ring(1)[0], name="added")), tmp_path / "work" / "p.splatscope")
    assert contents(project.scene_path.parent) == before
    moved = (tmp_path / "work").rename(tmp_path / "elsewhere")
    found = open_project(moved / "p.splatscope")
    assert_same_cameras(found.cameras[:3], edited.cameras)
    for name in ("edits", "settings", "named_settings", "extras", "notes"):
        assert getattr(found, name) == getattr(edited, name)
    assert found.camera("front").photo == moved / "données" / "images" / "v01.png"
    assert_same_pose(found.original("front"), EDITS.apply_to_camera(ring(4)[1]))
    assert (found.camera("added").split, found.original("added")) == ("extra", None)
    assert [photo.name for photo in found.unposed_photos] == ["v02.png"]


def test_an_edit_leaves_the_other_cameras_exactly_alone(project):
    edited = replace(project, edits=EDITS)
    assert edited.renamed("v00", "x").file_cameras[1:] == project.file_cameras[1:]
    assert edited.renamed("v00", "x").cameras[1:] == edited.cameras[1:]
    for name in ("v01", " ", "a\nb"):
        with pytest.raises(UserError):
            edited.renamed("v00", name)


def test_a_project_opens_without_its_photos_and_finds_them_again(project, tmp_path):
    path = save_project(project.renamed("v00", "x"), tmp_path).path
    moved = Path(shutil.move(project.images_path, tmp_path / "moved"))
    project.cameras_path.unlink()
    bare = open_project(tmp_path)
    assert len(bare.cameras) == 4 and len(bare.notes) == 2
    assert open_project(path, images=moved).camera("x").photo == moved / "v00.png"
    project.scene_path.unlink()
    with pytest.raises(UserError, match="needs the scene"):
        open_project(path)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"splatscope_project": 2}, "version 2, and this Splatscope reads up to 1"),
        ({"settings": {"scale": 9}}, "`scale` cannot be"),
        ({"settings": {"pipeline": "rays"}}, "`pipeline` cannot be"),
    ],
)
def test_a_newer_or_damaged_project_is_refused(change, message, project, tmp_path):
    path = save_project(project, tmp_path / "p").path
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(UserError, match=message):
        open_project(path)


def test_the_datasets_files_cannot_be_written_over(project):
    for write in (save_project, export_cameras):
        for path in (project.cameras_path, project.scene_path, project.cameras[0].photo):
            with pytest.raises(UserError, match="Choose another name"):
                write(project, path)


def test_edits_are_recovered_from_a_killed_process_only(project):
    code = (
        "import sys; from studio.project.open import open_project;"
        "from studio.project.autosave import autosave;"
        "autosave(open_project(sys.argv[1]).renamed('v00', 'kept')); print(flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": Path(__file__).parents[3]}
    with subprocess.Popen([sys.executable, "-c", code, project.scene_path], **pipes) as process:
        assert process.stdout.readline()
        autosave(project.without("v03"))
        discard(project)
        assert recover(project) is None and abandoned() == []
        process.kill()
    assert recover(project).camera("kept").photo == project.cameras[0].photo
    assert recover(replace(project, path=project.scene_path.with_name("other.splatscope"))) is None
    assert [found.scene_path for found in abandoned()] == [project.scene_path]
    discard(project)
    assert abandoned() == []
