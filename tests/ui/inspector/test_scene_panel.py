from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow

from device.progress import silent
from studio.cameras.read import read_cameras
from studio.measure.metrics import psnr
from studio.project.open import open_project
from studio.render.reference import render_reference
from studio.scene.edits import SceneEdits
from studio.scene.framing import up_from_cameras
from studio.scene.read import read_scene
from studio.scene.write import write_scene
from studio.ui.inspector.panel import ScenePanel
from studio.ui.workspace import Workspace
from studio.ui.world import World
from tests.scenes import assert_same_splats, random_scene
from tests.ui.fixtures import PATIENCE_MS, small_project, workspace  # noqa: F401


@pytest.fixture
def ws(workspace):  # noqa: F811
    return workspace


@pytest.fixture
def settle(qtbot, ws):
    return lambda: qtbot.waitUntil(lambda: not ws.jobs.running and ws.local.settled, timeout=PATIENCE_MS)


@pytest.fixture
def panel(qtbot, ws, settle):
    made = ScenePanel(ws)
    qtbot.addWidget(made)
    made.resize(300, 1000)
    made.show()
    settle()
    return made


def choose(choice, value):
    choice.show_value(value)
    choice.activated.emit(choice.currentIndex())


def drawn(ws, settle):
    pictures = []
    ws.local.drawn.connect(pictures.append)
    ws.local.draw(ws.camera)
    settle()
    return pictures[-1]


def test_with_no_scene_it_says_what_to_do(qtbot):
    empty = Workspace()
    made = ScenePanel(empty)
    qtbot.addWidget(made)
    made.show()
    assert not made.figures.isVisible() and not any(action.isEnabled() for action in made.actions())
    empty.close()


def test_a_panel_behind_another_tab_measures_nothing(qtbot, ws, settle):
    window, made = QMainWindow(), ScenePanel(ws)
    qtbot.addWidget(window)
    front, back = QDockWidget("Other"), QDockWidget("Scene")
    back.setWidget(made)
    for dock in (front, back):
        window.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, dock)
    window.tabifyDockWidget(front, back)
    front.raise_()
    window.show()
    qtbot.waitExposed(window)
    ws.edit("Scale", replace(ws.project, edits=SceneEdits(scale=2)))
    settle()
    assert made.inspection.summary is None and made.histogram.histogram is None
    back.raise_()
    qtbot.waitUntil(lambda: made.inspection.summary is not None, timeout=PATIENCE_MS)
    settle()


def test_counts_and_memory(panel, ws, settle):
    drawn(ws, settle)
    text = {name: value.text() for name, value in panel.figures.values.items()}
    assert (text["Splats"], text["SH degree"], text["Phone"]) == ("300", "1", "Deploy to measure")
    assert f"{ws.scene.positions[:, 2].max():.4g}" in text["Bounds z"]
    assert "kB" in text["Packed"] and "B" in text["This GPU"]
    assert ws.local.name in panel.figures.devices["This GPU"].text()
    panel.figures.try_plan.click()
    settle()
    assert "MB, tried here" in panel.figures.values["Phone"].text()
    assert panel.figures.devices["Phone"].text() == f"on {ws.local.name}, not on a phone"


def test_dragging_over_a_histogram_highlights_its_splats(qtbot, panel, ws, settle):
    section, plain = panel.histogram, drawn(ws, settle)
    start, end = (section.plot.mapFromScene(section.box.mapViewToScene(QPointF(x, 1))) for x in (0.5, 1.005))
    viewport = section.plot.viewport()
    qtbot.mousePress(viewport, Qt.MouseButton.LeftButton, pos=start)
    for step in (start + QPoint(20, 0), end):
        qtbot.wait(30)  # pyqtgraph drops moves that come faster
        qtbot.mouseMove(viewport, step)
    qtbot.mouseRelease(viewport, Qt.MouseButton.LeftButton, pos=end)
    settle()
    lit = drawn(ws, settle)
    orange = lit.load.scene.sh_dc[:, 0] > lit.load.scene.sh_dc[:, 2]
    assert orange[ws.scene.opacities > 0.51].all() and not orange[ws.scene.opacities < 0.49].any()
    assert f"{orange.sum()} splats" in section.caption.text()
    assert ws.load.scene is plain.load.scene and not ws.undo.count()
    panel.hide()
    assert not ws.previewing


def test_every_histogram_counts_every_splat(panel, settle):
    seen = set()
    for name in panel.histogram.measure.values:
        choose(panel.histogram.measure, name)
        settle()
        assert panel.histogram.histogram.counts.sum() == 300
        seen.add(tuple(panel.histogram.histogram.counts))
    assert len(seen) == 4


def test_a_clicked_pixel_lists_its_splats(panel, ws, settle):
    ws.click(ws.camera, 64, 48)
    settle()
    layers = panel.pixel.layers
    assert panel.pixel.table.topLevelItemCount() == len(layers) > 3
    assert [layer.depth for layer in layers] == sorted(layer.depth for layer in layers)
    assert 0.5 < sum(layer.weight for layer in layers) <= 1
    panel.pixel.table.topLevelItem(1).setSelected(True)
    settle()
    colours = drawn(ws, settle).load.scene.sh_dc
    assert np.flatnonzero(colours[:, 0] > colours[:, 2]).tolist() == [layers[1].index]
    panel.histogram.clear.click()
    assert not ws.previewing and not panel.pixel.table.selectedItems()
    choose(panel.pixel.shading, "ellipsoids")
    assert ws.project.settings.shading == "ellipsoids"


def test_every_edit_applies_is_exported_and_can_be_undone(panel, ws, settle, tmp_path):
    original = ws.scene
    for edit in (
        lambda: panel.place.moved.boxes[0].setValue(2),
        lambda: panel.place.turned.boxes[2].setValue(90),
        lambda: panel.place.scaled.setValue(3),
        lambda: panel.crop.high.boxes[1].setValue(0),
        lambda: choose(panel.up.choice, (0, 0, 1)),
    ):
        edit()
        settle()
    x, y, z = original.positions[original.positions[:, 0] <= 0].T
    np.testing.assert_allclose(ws.scene.positions, np.c_[2 - 3 * y, 3 * x, 3 * z], atol=1e-5)
    assert panel.figures.values["Splats"].text() == f"{len(x)} of 300"
    assert ws.lines["crop"].shape == (12, 2, 3) and ws.world.up.tolist() == [0, 0, 1]
    panel.export.export(tmp_path / "out.ply")
    panel.export.export(ws.project.scene_path)
    panel.export.export_cameras(tmp_path / "out.json")
    settle()
    exported = render_reference(read_scene(tmp_path / "out.ply"), read_cameras(tmp_path / "out.json")[2])
    kept = original.take(original.positions[:, 0] <= 0)
    assert psnr(exported, render_reference(kept, ws.project.file_cameras[2])) > 60
    assert_same_splats(read_scene(tmp_path / "out.ply"), ws.scene)
    assert_same_splats(read_scene(ws.project.scene_path), original)
    assert ws.undo.count() == 5
    ws.undo.setIndex(0)
    settle()
    assert ws.scene is original and panel.place.scaled.value() == 1 and "crop" not in ws.lines


def test_one_click_turns_the_scene_over_and_one_stands_it_up(panel, ws, settle):
    panel.up.over.click()
    settle()
    assert up_from_cameras(ws.project.cameras)[1] > 0.99 and ws.world.up[1] < -0.99
    assert ws.camera is ws.world.overview
    panel.up.level.click()
    settle()
    assert up_from_cameras(ws.project.cameras)[1] < -0.99


def test_a_clicked_floor_becomes_level_and_a_clicked_point_the_origin(panel, ws, settle, tmp_path):
    slab = random_scene(4000, 0)
    slab.positions[:, 1], slab.log_scales[:], slab.opacity_logits[:] = 0, -3.5, 3
    write_scene(SceneEdits(turn=(25, 0, 15), move=(4, 5, 6)).apply(slab), tmp_path / "slab.ply")
    project = open_project(tmp_path / "slab.ply")
    ws.open(project, World.of(project, silent))
    for control in (panel.up.floor, panel.place.pick):
        settle()
        control.click()
        ws.click(ws.camera.scaled_to(320, 240), 160, 120)
    settle()
    assert abs(ws.scene.positions[:, 1]).max() < 0.2
    assert abs(ws.scene.positions.mean(axis=0)).max() < 0.3
    np.testing.assert_allclose(
        ws.camera.world_from_camera.translation, ws.world.overview.world_from_camera.translation, atol=1e-3
    )


def test_cropping_to_the_subject_loses_only_the_floaters(panel, ws, settle, tmp_path):
    scene = random_scene(2000, 0)
    scene.positions[:60] += 40
    write_scene(scene, tmp_path / "floaters.ply")
    project = open_project(tmp_path / "floaters.ply")
    ws.open(project, World.of(project, silent))
    for control, first in ((panel.crop.subject, 60), (panel.crop.remove, 0)):
        control.click()
        settle()
        assert np.array_equal(ws.scene.positions, scene.positions[first:])
