"""The sample project, which is the first thing that users see."""

from studio.files import ASSETS
from studio.measure.score import score
from studio.project.open import open_project
from studio.render.renderer import Renderer

SAMPLE = ASSETS / "sample"


def test_it_is_at_most_8_mb():
    assert sum(file.stat().st_size for file in SAMPLE.rglob("*") if file.is_file()) <= 8_000_000


def test_its_splats_match_the_photos_that_they_were_not_trained_on(device):
    project = open_project(SAMPLE)
    scene = project.load_scene()
    assert project.notes == scene.notes == ()
    scores = score(Renderer(device, scene), project, project.views("test"))
    assert [view.name for view in scores.views] == ["view_00", "view_08", "view_16"]
    assert min(view.psnr for view in scores.views) >= 30
