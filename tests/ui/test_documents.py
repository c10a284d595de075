import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog

from device.errors import UserError
from studio.cameras.edit import nudged
from studio.cameras.write import write_cameras
from studio.project.autosave import abandoned
from studio.project.file import save_project
from studio.project.open import open_project
from studio.ui.opening import sort_dropped
from studio.ui.preferences import SAMPLE, Source
from studio.ui.profile.benchmark_dialog import BenchmarkDialog
from studio.ui.stage.comparison import LOCAL
from studio.ui.workspace import Workspace
from tests.ui.driver import LEFT, PLAIN, Driver, wait, wait_until
from tests.ui.fixtures import write_small_project

ROOT = Path(__file__).parents[2]
EDIT_AND_WAIT = """
import sys
from pathlib import Path
from PySide6.QtCore import Qt
from studio.ui.workspace import Workspace
from tests.ui.driver import Driver, wait, wait_until

window = Driver(Workspace())
window.open(Path(sys.argv[1]))
window.trigger("Drag the render")
window.key(Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier)
wait_until(lambda: list(Path.home().rglob("autosave/*.splatscope")))
print(*window.workspace.view.world_from_camera.rotation.flat, flush=True)
wait(600)
"""
NO_DRIVER = """
import sys
from pathlib import Path
from studio.ui.workspace import Workspace
from tests.ui.driver import Driver

window = Driver(Workspace())
window.open(Path(sys.argv[1]))
print(window.banners, window.comparison.photo.picture is not None, len(window.bench.views.table.rows))
window.close()
"""


def drop(window, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    event = QDropEvent(QPointF(5, 5), Qt.DropAction.MoveAction | Qt.DropAction.CopyAction, data, LEFT, PLAIN)
    window.window.dropEvent(event)
    assert event.dropAction() == Qt.DropAction.CopyAction
    wait_until(lambda: not window.workspace.jobs.running)
    window.settle()


def test_edits_survive_a_killed_process(empty_window, small_project):
    folder, window = small_project.scene_path.parent, empty_window
    with subprocess.Popen(
        [sys.executable, "-c", EDIT_AND_WAIT, folder], cwd=ROOT, stdout=subprocess.PIPE
    ) as other:
        edited = np.array(other.stdout.readline().split(), float).reshape(3, 3)
        other.kill()
    assert not np.allclose(edited, small_project.cameras[0].world_from_camera.rotation)
    window.bench.documents.offer_recovery()
    wait_until(lambda: window.banners)
    assert str(small_project.scene_path) in window.banners[0]
    window.accept_offer("recover")
    window.settle()
    assert window.workspace.view.world_from_camera.rotation == pytest.approx(edited)
    assert window.window.isWindowModified()


def test_a_project_opens_as_a_killed_process_left_it_until_that_is_discarded(empty_window, small_project):
    folder, window = small_project.scene_path.parent, empty_window
    leave = "from studio.project.autosave import autosave; from studio.project.open import open_project as o;"
    subprocess.run(
        [sys.executable, "-c", f"{leave} autosave(o({str(folder)!r}).without('view_2'))"], cwd=ROOT
    )
    window.open(folder)
    assert len(window.workspace.project.cameras) == 8 and "recovered" in window.banners[0]
    window.accept_offer("recover")
    assert len(window.workspace.project.cameras) == 9 and not window.window.isWindowModified()
    wait_until(lambda: not abandoned())


def test_closing_asks_about_changes_and_a_failed_save_keeps_the_window_open(window, answers, tmp_path):
    window.trigger("Delete the camera")
    answers.append(None)
    assert not window.window.close()
    answers.extend(["Save", tmp_path / "missing" / "kept.splatscope"])
    window.window.close()
    wait_until(lambda: window.banners)
    assert "cannot be written" in window.banners[0] and window.window.isVisible()
    answers.extend(["Save", tmp_path / "kept.splatscope"])
    window.window.close()
    wait_until(lambda: not window.window.isVisible())
    assert len(open_project(tmp_path / "kept.splatscope").cameras) == 8
    assert not list(Path.home().rglob("autosave/*"))


def test_a_missing_a_cut_off_and_a_foreign_file_each_say_so_and_the_project_stays(window, tmp_path):
    project = window.workspace.project
    (tmp_path / "cut.ply").write_bytes(project.scene_path.read_bytes()[:9000])
    (tmp_path / "<i>notes.ply").write_text("Shopping list")
    for name, words in (("gone.ply", "not exist"), ("cut.ply", "cut short"), ("<i>notes.ply", "not a")):
        window.bench.documents.open(Source(tmp_path / name))
        window.settle()
        (message,) = window.banners
        assert name in message and words in message
    assert window.workspace.project is project


def test_with_no_vulkan_driver_the_window_gives_the_remedy_and_still_shows_the_photos(
    small_project, tmp_path
):
    nowhere = dict.fromkeys(("VK_ICD_FILENAMES", "VK_DRIVER_FILES"), str(tmp_path / "none.json"))
    command = [sys.executable, "-c", NO_DRIVER, small_project.scene_path.parent]
    said = subprocess.run(
        command, cwd=ROOT, env=os.environ | nowhere, capture_output=True, text=True, check=True
    )
    assert "Vulkan" in said.stdout and "install" in said.stdout.lower()
    assert said.stdout.split()[-2:] == ["True", "9"]
    assert "Traceback" not in said.stderr


def test_a_dropped_scene_then_cameras_then_photos_make_a_project(empty_window, small_project, tmp_path):
    window, workspace = empty_window, empty_window.workspace
    for name in ("a/b/c/d", "e/f/g/h", "i"):
        (tmp_path / name).mkdir(parents=True)
    scene = small_project.scene_path.rename(tmp_path / "a/b/c/d/alone.ply")
    photos = small_project.images_path.rename(tmp_path / "i" / "shots")
    cameras = tmp_path / "e/f/g/h/poses.json"
    write_cameras([replace(nudged(c), photo=None, fitted=False) for c in small_project.cameras], cameras)
    drop(window, cameras)
    assert "need a scene" in window.banners[0]
    drop(window, scene)
    assert window.comparison.shown == [LOCAL] and window.comparison.renders[LOCAL].pixels.any()
    assert "no cameras" in window.bench.views.empty.text.text()
    drop(window, cameras)
    assert workspace.at_view and workspace.view.photo is None
    drop(window, photos)
    assert window.comparison.likeness[LOCAL].psnr > 45
    window.bench.editor.rename("front")
    drop(window, shutil.copytree(photos, tmp_path / "i" / "copies"))
    assert workspace.project.camera("front").photo == tmp_path / "i" / "copies" / "view_0.png"


def test_dropped_paths_are_told_apart_by_what_they_hold(small_project, tmp_path):
    saved = save_project(small_project, tmp_path / "saved.splatscope").path
    write_cameras(small_project.cameras, tmp_path / "model", "colmap")
    model, photos, dataset = tmp_path / "model", small_project.images_path, small_project.scene_path.parent
    (photos / "Thumbs.db").touch()
    assert sort_dropped([photos, model, saved]) == (saved, model, photos)
    assert sort_dropped([dataset]) == (dataset, None, None)
    with pytest.raises(UserError, match="same kind"):
        sort_dropped([saved, dataset])


def test_a_start_on_the_sample_offers_what_was_open_last(window, small_project, tmp_path):
    window.open(write_small_project(tmp_path / "other", splats=20, views=1))
    window.window.preferences.keep_recent(Source(small_project.scene_path))
    window.bench.documents.offer_recent()
    window.accept_offer("recover")
    wait_until(lambda: window.workspace.project.scene_path == small_project.scene_path)


def test_frames_of_two_scenes_are_never_averaged_and_only_the_last_scenes_are_kept(window, small_project):
    profile, device = window.bench.profile, window.workspace.local.name
    for _ in range(2):
        earlier = profile.shown
        window.open(small_project.scene_path.parent)
        assert profile.source.values == [earlier, profile.recording(device)]
        assert profile.shown is not earlier and len(earlier) and len(profile.shown)


def test_no_side_panel_scrolls_sideways_once_it_has_filled(window):
    docks = [window.window.docks[title] for title in ("Pose", "Render", "Scene", "Phone")]
    window.bench.scene.crop.subject.setText("A caption so much longer than its dock was wide before")
    for dock in docks:
        dock.raise_()
        wait(0.05)
        assert dock.widget().horizontalScrollBar().maximum() == 0


def test_the_layout_and_the_recent_files_come_back(window, small_project):
    window.window.docks["Profile"].close()
    window.window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, window.window.docks["Render"])
    window.window.close()
    again = Driver(Workspace())
    try:
        docks = again.window.docks
        assert docks["Profile"].isHidden()
        assert again.window.dockWidgetArea(docks["Render"]) == Qt.DockWidgetArea.LeftDockWidgetArea
        again.bench.menus.recent.aboutToShow.emit()
        again.bench.menus.recent.actions()[0].trigger()
        again.settle()
        assert again.workspace.project.scene_path == small_project.scene_path
        again.trigger("Reset the layout")
        assert docks["Profile"].isVisible() and docks["Render"] in again.window.tabifiedDockWidgets(
            docks["Pose"]
        )
    finally:
        again.close()


def test_the_window_shows_before_the_slow_libraries_are_imported():
    slow = {"scipy", "cv2", "pyqtgraph", "vulkan", "adbutils"}
    code = f"import sys, studio.ui.app; print({slow} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).strip() == "set()"


def test_every_file_dialog_starts_beside_the_scene_or_at_home_for_the_sample(window, monkeypatch):
    started = []
    monkeypatch.setattr(QFileDialog, "exec", lambda dialog: started.append(Path(dialog.directory().path())))
    beside = window.workspace.project.scene_path.parent
    window.trigger("Benchmark")
    window.window.findChild(BenchmarkDialog).run_button.click()
    window.open(SAMPLE.scene)
    window.bench.scene.export.buttons[".ply"].click()
    assert started == [beside, Path.home()]
