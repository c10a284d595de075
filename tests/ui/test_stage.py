import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from studio.measure.metrics import psnr
from studio.scene.write import write_scene
from studio.ui import station
from studio.ui.stage.comparison import LOCAL, PHOTO, SECOND
from studio.ui.stage.marks import to_screen
from studio.ui.stage.sketches import DOTTED, WARPED
from tests.ui.driver import RIGHT, wait, wait_until

CONTROL = Qt.KeyboardModifier.ControlModifier


def on_screen(window, source, x=0.5, y=0.5):
    """The colour that is painted at a place of a source's picture."""
    return np.array(window.canvas.grab().toImage().pixelColor(window.at(source, x, y).toPoint()).getRgb()[:3])


@pytest.fixture
def red_photo(small_project):
    """Makes the first view's photo plain red, to tell it from the render on the screen."""
    Image.new("RGB", (128, 96), (255, 0, 0)).save(small_project.cameras[0].photo)


def test_the_first_test_view_opens_beside_its_photo_with_its_score_and_device(window):
    likeness, bench = window.comparison.likeness[LOCAL], window.bench
    assert window.comparison.shown == [PHOTO, LOCAL]
    assert likeness.psnr > 45 and likeness.ssim > 0.99
    assert not window.banners
    wait_until(lambda: "SSIM" in bench.status.figures.text())
    assert bench.status.figures.text().startswith(f"{likeness.psnr:.2f} dB")
    assert bench.status.figures.text().endswith(window.workspace.local.name)
    window.hover(window.at(LOCAL, 64.5 / 128, 48.5 / 96))
    assert "x 64  y 48" in bench.stage.readout.text()
    assert "Photo {} {} {}".format(*likeness.reference.pixels[48, 64]) in bench.stage.readout.text()
    assert "This computer {} {} {}".format(*likeness.picture.pixels[48, 64]) in bench.stage.readout.text()
    bench.profile.heat_map.click()
    window.settle()
    wait_until(lambda: "dB" not in bench.status.figures.text())
    assert bench.render.fields["shading"].value() == "cost"


def test_each_way_to_compare_paints_what_it_says(red_photo, window):
    red, corner = [255, 0, 0], (0.97, 0.95)
    assert on_screen(window, PHOTO, *corner).tolist() == red
    assert on_screen(window, LOCAL, *corner).tolist() == [0, 0, 0]
    window.trigger("Wipe")
    assert on_screen(window, LOCAL, 0.03, 0.95).tolist() == red
    assert on_screen(window, LOCAL, *corner).tolist() == [0, 0, 0]
    window.drag(window.at(LOCAL, 0.5, 0.3), window.at(LOCAL, 1, 0.3))
    assert on_screen(window, LOCAL, *corner).tolist() == red
    window.trigger("Blend")
    window.bench.stage.mix.setValue(window.bench.stage.mix.maximum() // 4)
    assert on_screen(window, LOCAL, *corner) == pytest.approx([191, 0, 0], abs=2)
    window.trigger("Flicker")
    for colour in (red, [0, 0, 0], red):
        wait_until(lambda colour=colour: on_screen(window, LOCAL, *corner).tolist() == colour)
    window.trigger("Difference")
    window.settle()
    assert on_screen(window, LOCAL, *corner).tolist() == [252, 255, 164]  # the hot end of the map
    window.trigger("Edges")
    window.settle()
    magenta, green, _ = window.comparison.likeness[LOCAL].blend.pixels.max(axis=(0, 1))
    assert (magenta, green) == (0, 255)  # Only the render has edges.


def test_zoom_is_shared_and_moves_no_camera(window):
    window.wheel(window.at(LOCAL, 0.3, 0.5), 6, CONTROL)
    window.drag(
        window.canvas.panes()[PHOTO].center(), window.canvas.panes()[PHOTO].center() + QPointF(-30, 9)
    )
    photo, render = (
        window.canvas.placed(s).translated(-window.canvas.panes()[s].topLeft()) for s in (PHOTO, LOCAL)
    )
    assert photo == render and photo.width() > 3 * window.canvas.panes()[PHOTO].width()
    assert window.workspace.at_view
    window.trigger("Whole picture")
    assert window.canvas.panes()[PHOTO].contains(window.canvas.placed(PHOTO))


def test_orbiting_panning_and_flying_leave_the_view_and_edit_nothing(window):
    workspace, middle = window.workspace, window.at(LOCAL, 0.5, 0.5)

    def step():
        """Where the camera has gone since the last call, in the axes that it had then."""
        before, step.pose = step.pose, workspace.camera.world_from_camera
        return before.inverse().apply(step.pose.translation)

    step.pose = workspace.camera.world_from_camera
    window.drag(middle, middle + QPointF(60, 0))
    assert step()[0] < -0.5 and not workspace.at_view
    window.drag(middle, middle + QPointF(0, 40), RIGHT)
    assert step() / [1, -1, 1] == pytest.approx([0, 0.3, 0], abs=0.15)
    window.wheel(middle, 2)
    assert step()[2] > 0.4
    window.trigger("Fly")
    window.drag(middle, middle + QPointF(30, 0))
    assert step() == pytest.approx([0, 0, 0])
    QTest.keyPress(window.canvas, Qt.Key.Key_W)
    wait(0.1)
    QTest.keyRelease(window.canvas, Qt.Key.Key_W)
    assert step()[2] > 0
    window.settle()
    assert step() == pytest.approx([0, 0, 0])
    assert LOCAL not in window.comparison.likeness  # A moved camera is not scored against the photo.
    assert not window.bench.documents.modified
    window.trigger("Back to the view")
    assert workspace.at_view


def test_a_click_on_a_frustum_looks_through_it_and_the_nearest_photo_is_one_key_away(window):
    workspace = window.workspace
    window.wheel(window.at(LOCAL, 0.5, 0.5), -9)
    window.settle()
    eye = workspace.project.camera("view_3").world_from_camera.translation
    window.click(
        QPointF(*to_screen(window.comparison.picture(LOCAL).camera, window.canvas.placed(LOCAL), eye))
    )
    assert workspace.at_view and workspace.view.name == "view_3"
    assert window.bench.views.list.currentIndex().row() == 3
    middle = window.at(LOCAL, 0.5, 0.5)
    window.drag(middle, middle - QPointF(125, 0))  # About one ninth of a turn
    window.key(Qt.Key.Key_N)
    assert workspace.at_view and workspace.view.name == "view_4"


def test_a_click_goes_to_whoever_asked_for_one_and_otherwise_to_the_panels(window):
    picked, clicked = [], []
    window.workspace.pixel_clicked.connect(lambda camera, x, y: clicked.append((camera.width, x, y)))
    window.workspace.pick("Click the origin", lambda camera, x, y: picked.append((x, y)))
    assert window.banners == ["Click the origin"]
    window.click(window.at(LOCAL, 10.5 / 128, 20.5 / 96))
    window.click(window.at(LOCAL, 30.5 / 128, 40.5 / 96))
    assert (picked, clicked, window.banners) == ([(10, 20)], [(128, 30, 40)], [])


def test_a_second_scene_is_compared_with_the_photo_and_with_the_first(window, answers, tmp_path):
    comparison = window.comparison
    write_scene(window.workspace.scene.take(slice(200)), tmp_path / "pruned.ply")
    answers.append(tmp_path / "pruned.ply")
    window.trigger("Compare with another scene")
    window.settle()
    assert comparison.shown == [PHOTO, LOCAL, SECOND]
    assert comparison.likeness[SECOND].psnr < comparison.likeness[LOCAL].psnr - 10
    window.trigger("Difference")
    comparison.set_pair(LOCAL, SECOND)
    window.settle()
    assert comparison.likeness[SECOND].psnr == psnr(*(comparison.renders[s].pixels for s in (LOCAL, SECOND)))
    window.trigger("Close the second scene")
    assert set(comparison.pair) == {PHOTO, LOCAL}


def test_a_slow_device_is_stood_in_for_by_sketches_until_its_frame_comes(
    empty_window, small_project, monkeypatch
):
    monkeypatch.setattr(station, "SLOW_MS", 0)
    window, shown = empty_window, {}
    window.open(small_project.scene_path.parent)
    renders = window.comparison.renders
    window.comparison.changed.connect(lambda: shown.update({renders[LOCAL].origin: renders[LOCAL]}))
    window.trigger("Drag the render")
    window.drag(window.at(LOCAL, 0.5, 0.5), window.at(LOCAL, 0.56, 0.47), steps=1)
    window.settle()
    assert not renders[LOCAL].draft
    assert psnr(shown[WARPED].pixels, renders[LOCAL].pixels) > 30
    window.trigger("Next view")
    window.settle()
    dots = shown[DOTTED].pixels.any(axis=2)
    assert dots.sum() > 100 and renders[LOCAL].pixels.any(axis=2)[dots].mean() > 0.95
