import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from device.errors import Cancelled, UserError
from studio.cameras.model import Distortion
from studio.measure.metrics import psnr
from studio.measure.score import score
from studio.project.open import open_project
from studio.render.renderer import Renderer
from tests.datasets import ring, save_photo, write_dataset
from tests.scenes import random_scene

SCENE = random_scene(40)


@pytest.fixture
def project(tmp_path):
    write_dataset(tmp_path, SCENE, ring(10))
    save_photo(tmp_path / "images" / "v08.png", size=(64, 48))
    return open_project(tmp_path)


@pytest.fixture
def renderer(device):
    return Renderer(device, SCENE)


def test_each_view_is_scored_at_its_photos_size_in_order(renderer, project):
    seen = []
    scores = score(renderer, project, project.views("all"), on_view=seen.append)
    assert [view.name for view in seen] == [camera.name for camera in ring(10)] and tuple(
        seen
    ) == scores.views
    assert [view.name for view in scores.views if view.psnr < 45] == ["v08"]
    assert scores.views[8].size == (64, 48)
    assert scores.by_split()["test"].psnr == pytest.approx((seen[0].psnr + seen[8].psnr) / 2)
    assert "Training views" in scores.warnings[0]
    report = json.loads(json.dumps(scores.as_json()))
    assert (report["device"], report["provenance"]["images"]) == (
        renderer.device.name,
        str(project.images_path),
    )


def test_a_fitted_pose_marks_the_score_and_names_stay_text(renderer, project):
    project = project.renamed("v00", '=cmd|"x",é')
    scores = score(renderer, project.with_camera(replace(project.camera("v08"), fitted=True)))
    assert scores.as_json()["fitted"] and "does not compare with papers" in scores.warnings[0]
    rows = list(csv.DictReader(io.StringIO(scores.as_csv())))
    assert [(row["name"], row["fitted"]) for row in rows] == [('\'=cmd|"x",é', "False"), ("v08", "True")]


def test_the_saved_pairs_give_the_same_score(renderer, project, tmp_path):
    scores = score(renderer, project, folder=tmp_path / "out")
    method = tmp_path / "out" / "test" / "splatscope"
    for index, view in enumerate(scores.views):
        pair = (np.asarray(Image.open(method / kind / f"{index:05}.png")) for kind in ("renders", "gt"))
        assert psnr(*pair) == view.psnr
    with pytest.raises(UserError, match="holds other views"):
        score(renderer, project, project.views()[:1], folder=tmp_path / "out")


def test_pixels_with_no_source_are_left_out(device, project, tmp_path):
    white = Renderer(device, SCENE, replace(project.settings, background="white"))
    camera = replace(
        project.cameras[0],
        near=1e6,
        photo=save_photo(tmp_path / "white.png", np.full((24, 32, 3), 255, np.uint8)),
        distortion=Distortion("opencv", (0.8, *[0.0] * 7)),
    )
    assert not project.photo(camera).mask.all()
    (view,) = score(white, project, [camera]).views
    assert (view.psnr, view.ssim, view.undistorted) == (100, pytest.approx(1), True)


def test_it_can_be_cancelled(renderer, project):
    def cancel(step, fraction):
        if fraction:
            raise Cancelled

    with pytest.raises(Cancelled):
        score(renderer, project, progress=cancel)
