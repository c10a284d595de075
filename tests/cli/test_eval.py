import json
from dataclasses import replace

import pytest
from click.testing import CliRunner

from studio.cli.main import main
from studio.project.file import save_project
from studio.project.open import open_project
from studio.render.settings import Settings
from tests.datasets import ring, save_photo, write_dataset
from tests.scenes import random_scene


def evaluate(*arguments):
    return CliRunner().invoke(main, ["eval", *map(str, arguments)])


@pytest.fixture
def folder(tmp_path):
    write_dataset(tmp_path, random_scene(40), ring(18))
    return tmp_path


def test_a_missing_photo_is_named_and_the_other_test_views_are_scored(folder):
    (folder / "images" / "v00.png").unlink()
    result = evaluate(folder, "--json")
    report = json.loads(result.stdout)
    assert [view["name"] for view in report["views"]] == ["v08", "v16"]
    assert report["psnr"] > 45 and report["ssim"] > 0.99
    assert report["missing"] == ["v00"] and "v00" in result.stderr


def test_the_worst_view_comes_first_in_the_table_and_the_csv(folder):
    save_photo(folder / "images" / "v05.png")
    result = evaluate(folder, "--views", "v00, v05.png", "--worst-first", "--csv", folder / "scores.csv")
    assert result.stdout.splitlines()[1].startswith("v05")
    assert (folder / "scores.csv").read_text("utf-8-sig").splitlines()[1].startswith('"v05","train"')


def test_a_project_that_was_saved_with_a_heat_map_showing_is_scored_in_colour(folder):
    project = save_project(replace(open_project(folder), settings=Settings(shading="cost")), folder).path
    assert json.loads(evaluate(project, "--views", "v00", "--json").stdout)["psnr"] > 45
    refusal = evaluate(project, "--views", "v00", "--shading", "depth")
    assert refusal.exit_code == 2 and "Only colour" in refusal.stderr


def test_the_trainers_settings_are_an_input_too(folder):
    (folder / "cfg_args").write_text("Namespace(eval=True)")
    assert "one of the inputs" in evaluate(folder, "--csv", folder / "cfg_args").stderr


def test_a_file_that_cannot_be_written_is_called_by_its_own_name(folder):
    result = evaluate(folder, "--views", "v00", "--csv", folder / "images")
    assert result.exit_code == 2 and f"{folder.resolve() / 'images'}: " in result.stderr


def test_a_name_that_fits_two_photos_is_refused(folder):
    save_photo(folder / "images" / "v08.jpg")
    result = evaluate(folder)
    assert result.exit_code == 2 and "fits several photos" in result.stderr


def test_the_foxs_distorted_photos(data):
    """One of the seven views that average 30.76 dB; scripts/check_scores.py scores them all."""
    fox = data / "fox"
    arguments = (fox / "point_cloud.ply", "--cameras", fox / "transforms.json", "--json")
    assert "ambiguous" in evaluate(*arguments).stderr
    assert json.loads(evaluate(*arguments, "--views", "0001").stdout)["psnr"] == pytest.approx(30.8, abs=0.1)
