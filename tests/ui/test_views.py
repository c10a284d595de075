import csv
import json
from dataclasses import replace

import numpy as np
from PIL import Image
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest

from studio.cameras.read import read_cameras
from studio.ui.stage import photos
from studio.ui.stage.comparison import LOCAL
from studio.ui.views import thumbnails
from studio.ui.views.table import PSNR
from tests.ui.driver import LEFT, wait_until


def column(window, number):
    table = window.bench.views.table
    return [table.data(table.index(row, number)) for row in range(table.rowCount())]


def test_scoring_and_sorting_find_the_worst_view_and_a_stale_score_is_not_shown(small_project, empty_window):
    worst = small_project.camera("view_5").photo
    Image.fromarray(np.asarray(Image.open(worst)) // 2).save(worst)
    window, views = empty_window, empty_window.bench.views
    window.open(small_project.scene_path.parent)
    assert sum(score is not None for score in column(window, PSNR)) == 1  # The view that is shown
    QTest.mouseClick(views.score, LEFT)
    window.settle()
    assert "Test (2)" in views.summary.text() and window.workspace.local.name in views.summary.text()
    header = views.list.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(PSNR) + 20, 8))
    scores = [float(score) for score in column(window, PSNR)]
    assert scores == sorted(scores)
    QTest.mouseClick(views.list.viewport(), LEFT, pos=QPoint(70, 10))
    window.settle()
    assert window.workspace.view.name == "view_5"
    assert round(window.comparison.likeness[LOCAL].psnr, 2) == scores[0]
    window.bench.render.fields["scale"].setValue(0.5)
    assert column(window, PSNR) == [None] * 9
    window.trigger("Undo")
    assert [float(score) for score in column(window, PSNR)] == scores


def test_exports_hold_what_the_window_shows_and_never_replace_an_input(window, answers, tmp_path):
    project, live = window.workspace.project, window.comparison.likeness[LOCAL]
    window.bench.views.split.show_value("test")
    (tmp_path / "model").mkdir()
    for name, path in {
        "Scores as CSV": tmp_path / "scores.csv",
        "Scores as JSON": tmp_path / "scores.json",
        "Renders and photos for metrics.py": tmp_path,
        "Render as PNG": tmp_path / "render.png",
        "Cameras as COLMAP": tmp_path / "model",
    }.items():
        answers.append(path)
        window.trigger(name)
        wait_until(lambda: not window.workspace.jobs.running)
    rows = list(csv.DictReader((tmp_path / "scores.csv").read_text("utf-8-sig").splitlines()))
    assert [row["name"] for row in rows] == ["view_0", "view_8"]
    assert json.loads((tmp_path / "scores.json").read_text())["views"][0]["psnr"] == live.psnr
    for saved in ("render.png", "test/splatscope/renders/00000.png"):
        assert np.array_equal(Image.open(tmp_path / saved), live.picture.pixels)
    assert len(read_cameras(tmp_path / "model")) == 9
    before = project.cameras_path.read_bytes()
    answers.append(project.cameras_path)
    window.trigger("Scores as JSON")
    wait_until(lambda: window.banners)
    assert "inputs" in window.banners[0] and project.cameras_path.read_bytes() == before


def test_of_thousands_of_views_only_those_in_sight_get_thumbnails(window, monkeypatch, tmp_path):
    asked, project = [], window.workspace.project
    monkeypatch.setattr(
        thumbnails, "thumbnail", lambda path, side: asked.append(path) or np.zeros((9, 9, 3), "u1")
    )
    many = [replace(project.cameras[0], name=f"{n:04}", photo=tmp_path / f"{n:04}.jpg") for n in range(2000)]
    window.workspace.edit("Many", project.with_cameras(many))
    window.bench.views.list.scrollToBottom()
    wait_until(lambda: many[-1].photo in asked)
    assert len(asked) < 40


def test_a_large_photo_is_shown_reduced_and_says_so_until_it_is_zoomed(
    small_project, empty_window, monkeypatch
):
    monkeypatch.setattr(photos, "SIDES", (500,))
    photo, window = small_project.cameras[0].photo, empty_window
    Image.open(photo).resize((640, 480)).save(photo)
    window.open(small_project.scene_path.parent)
    wait_until(lambda: "dB at 500 × 375" in window.bench.status.figures.text())
    assert column(window, PSNR)[0] is None
    window.trigger("Zoom")
    window.wheel(window.at(LOCAL, 0.5, 0.5), 4)
    window.settle()
    assert window.comparison.renders[LOCAL].camera.width == 640
    assert column(window, PSNR)[0] is not None
