from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.cameras.edit import nudged
from studio.cameras.model import Pose
from studio.cameras.write import write_cameras
from studio.project.open import open_project
from studio.ui.stage.comparison import LOCAL, PHOTO
from tests.ui.driver import LEFT, wait_until


def fraction(camera, point):
    x, y, z = camera.world_from_camera.inverse().apply(point)
    return (x / z * camera.fx + camera.cx) / camera.width, (y / z * camera.fy + camera.cy) / camera.height


def score(window):
    window.settle()
    return window.comparison.likeness[LOCAL].psnr


@pytest.fixture
def askew(empty_window, small_project):
    """Opens the small project with a fault in the poses that are named, or in all."""

    def open_with(fault, *names):
        cameras = [
            replace(fault(c), fitted=False) if not names or c.name in names else c
            for c in small_project.cameras
        ]
        write_cameras(cameras, small_project.cameras_path)
        empty_window.open(small_project.scene_path.parent)
        return empty_window

    return open_with


def test_a_view_is_aligned_by_dragging_then_undone_redone_saved_and_reopened(
    askew, small_project, answers, tmp_path
):
    window = askew(lambda camera: nudged(camera, turn=(3, -4, 0)), "view_0")
    dataset, wrong = small_project.cameras_path.read_bytes(), score(window)
    assert wrong < 25
    QTest.mouseClick(window.bench.pose.drag, LEFT)
    assert window.comparison.mode == "Blend"
    window.drag(window.at(LOCAL, *fraction(window.workspace.view, np.zeros(3))), window.at(LOCAL, 0.5, 0.5))
    aligned = score(window)
    assert aligned > 40
    assert window.workspace.undo.count() == 1 and window.window.isWindowModified()
    window.key(Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert score(window) == wrong and not window.window.isWindowModified()
    window.trigger("Redo")
    answers.append(tmp_path / "mended.splatscope")
    window.trigger("Save")
    wait_until(lambda: not window.window.isWindowModified())
    window.open(small_project.scene_path.parent)
    assert score(window) == wrong
    window.open(tmp_path / "mended.splatscope")
    assert score(window) == pytest.approx(aligned, abs=0.1)
    assert window.workspace.view.fitted
    assert small_project.cameras_path.read_bytes() == dataset


def test_a_view_is_aligned_by_point_pairs_and_undone(askew, small_project):
    window = askew(lambda camera: nudged(camera, move=(0.1, -0.05, 0.1), turn=(2, -3, 8)), "view_0")
    pairs, true, wrong = window.bench.pairs, small_project.camera("view_0"), score(window)
    QTest.mouseClick(window.bench.pose.match, LEFT)
    window.click(window.at(LOCAL, 0.01, 0.01))
    wait_until(lambda: "Nothing solid" in window.bench.status.message.text())
    depths = []
    window.workspace.local.run("", lambda renderer, _: renderer.depth(window.workspace.view), depths.append)
    wait_until(lambda: depths)
    solid = np.argwhere(np.isfinite(depths[0]))
    for count, (y, x) in enumerate(np.random.default_rng(0).permutation(solid)[:6], 1):
        assert window.bench.pose.solve.isEnabled() == (count > 4)
        window.click(window.at(LOCAL, (x + 0.5) / 128, (y + 0.5) / 96))
        point = window.workspace.view.world_from_camera.apply(
            true.rays(np.array([[x + 0.5, y + 0.5]])) * depths[0][y, x]
        )
        window.click(window.at(PHOTO, *fraction(true, point[0])))
        wait_until(lambda count=count: pairs.count == count)
    window.key(Qt.Key.Key_Return)
    assert wrong < 25 and score(window) > 45
    window.trigger("Undo")
    assert score(window) == wrong


def test_keys_nudge_by_a_pixel_and_typed_numbers_change_one_thing(window):
    workspace, panel, true = window.workspace, window.bench.pose, window.workspace.view
    window.trigger("Drag the render")
    window.key(Qt.Key.Key_Right)
    window.key(Qt.Key.Key_Down, Qt.KeyboardModifier.ShiftModifier)
    assert np.multiply(fraction(workspace.view, np.zeros(3)), (128, 96)) == pytest.approx((65, 58), abs=0.02)
    QTest.mouseClick(panel.reset, LEFT)
    assert not workspace.view.fitted
    for box, text in ((panel.position[0], "0.25"), (panel.lens["fx"], "150")):
        box.selectAll()
        QTest.keyClicks(box, text)
        QTest.keyClick(box, Qt.Key.Key_Return)
    pose = workspace.project.camera("view_0").world_from_camera
    assert pose.translation == pytest.approx([0.25, *true.world_from_camera.translation[1:]])
    assert pose.rotation == pytest.approx(true.world_from_camera.rotation)
    assert (workspace.view.fx, workspace.view.fy) == (150, true.fy)
    assert workspace.undo.count() == 4
    box.setFocus()
    QTest.keyClick(box, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    assert workspace.view.fx == box.value() == true.fx and workspace.undo.index() == 3


def test_a_correction_goes_to_all_cameras_once(askew, small_project):
    shift = Pose(np.eye(3), np.array([0.5, 0, 0]))
    window = askew(lambda camera: replace(camera, world_from_camera=shift @ camera.world_from_camera))
    panel = window.bench.pose
    panel.position[0].setValue(0.2)
    window.workspace.change_settings("Between the two", sh_degree=0)
    panel.position[0].setValue(0.0)
    for _ in range(2):
        panel.apply.menu().actions()[0].trigger()
    for camera, true in zip(window.workspace.project.cameras, small_project.cameras, strict=True):
        assert camera.world_from_camera.translation == pytest.approx(true.world_from_camera.translation)


def test_cameras_are_added_renamed_and_deleted_and_all_of_it_undone(window, answers):
    workspace, start = window.workspace, window.workspace.project
    window.trigger("Whole scene")
    window.trigger("Add a camera here")
    assert workspace.at_view and (workspace.view.name, workspace.view.photo) == ("Camera 1", None)
    answers.extend(["view_1", "<b>above</b> & beyond"])
    window.trigger("Rename the camera")
    assert "same name" in window.banners[0]
    window.trigger("Rename the camera")
    assert workspace.at_view and window.bench.views.table.rows[0].name == "<b>above</b> & beyond"
    window.settle()
    window.trigger("Delete the camera")
    assert len(window.bench.views.table.rows) == 9 and workspace.view is None
    for _ in range(3):
        window.trigger("Undo")
    assert workspace.project is start and not window.window.isWindowModified()


def test_poses_that_do_not_fit_get_an_offer_which_mends_them_and_says_why(askew, small_project):
    flip = Pose(np.diag([1.0, -1, -1]), np.zeros(3))
    window = askew(lambda camera: replace(camera, world_from_camera=camera.world_from_camera @ flip))
    assert "do not fit" in window.banners[0]
    assert window.workspace.world.up[1] > 0.9
    window.accept_offer("poses")
    assert score(window) > 45
    assert window.workspace.world.up[1] < -0.9
    assert window.banners[0].startswith("Repaired.") and "OpenGL" in window.banners[0]
    assert open_project(small_project.scene_path.parent).cameras[0].world_from_camera.rotation[1, 1] < 0
