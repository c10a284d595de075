import io
import zipfile

import pytest
from click.testing import CliRunner
from PIL import Image

from device.limits import ONEPLUS_12R, Feature
from device.player.build import LIBRARY, built
from studio.cli.main import main
from studio.export_apk import app_plans
from studio.measure.metrics import psnr
from studio.project.open import open_project
from studio.render.reference import render_reference
from studio.render.settings import Settings
from tests.device.android.tools import tool
from tests.rig.activity.remote import PANEL, launched
from tests.scenes import random_scene
from tests.ui.fixtures import write_small_project


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(write_small_project(tmp_path / "secret client", splats=60, views=3))
    monkeypatch.setenv("VK_DRIVER_FILES", "none")  # It needs no GPU.
    return tmp_path / "secret client"


def export(*arguments):
    return CliRunner().invoke(main, ["export-apk", ".", *arguments], catch_exceptions=False)


def test_the_app_is_valid_and_opens_at_the_chosen_view_with_the_settings(folder):
    photo, place = Image.new("RGB", (60, 40), "red"), Image.Exif()
    place[0x010E] = "where I live"
    photo.save("icon.jpg", exif=place)
    settings = ("--view", "view_1", "--background", "white", "--sh-degree", "0")
    assert (
        export("-o", "garden.apk", "--name", "Mon jardin é", "--icon", "icon.jpg", *settings).exit_code == 0
    )

    tool("apksigner", "verify", "-Werr", "garden.apk")
    tool("zipalign", "-c", "-p", "4", "garden.apk")
    assert "application-label:'Mon jardin é'" in tool("aapt2", "dump", "badging", "garden.apk")
    with zipfile.ZipFile("garden.apk") as apk:
        assert apk.read(f"lib/arm64-v8a/{LIBRARY}") == built(LIBRARY).read_bytes()
        red, green, _ = Image.open(io.BytesIO(apk.read("res/drawable/picture.png"))).getpixel((216, 216))
        assert red > 250 and green < 5
    for private in (
        b"where I live",
        b"secret client",
        b"PRIVATE KEY",
        str(built(LIBRARY).parents[3]).encode(),
    ):
        assert private not in (folder / "garden.apk").read_bytes()

    project = open_project(folder)
    camera = project.camera("view_1").fitted_to(*PANEL)
    expected = render_reference(project.load_scene(), camera, Settings(background="white", sh_degree=0))
    with launched(folder / "garden.apk", folder / "data") as activity:
        assert psnr(activity.seen(), expected) > 45
        assert "plan 0 draws what the baseline draws" in activity.log


def test_a_scene_with_no_cameras_is_exported_under_the_outputs_name(folder):
    (folder / "cameras.json").unlink()
    assert "Garden.APK: Garden (org.splatscope.scene.sgarden_" in export("-o", "Garden.APK").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("-o", "scene.ply"), "ends in .apk"),
        (("-o", "nowhere/a.apk"), "no folder"),
        (("-o", "a.apk", "--name", " "), "name needs"),
        (("-o", "a.apk", "--package", "my app"), "not an Android package"),
        (("-o", "a.apk", "--package", "org.splatscope.player"), "own player"),
        (("-o", "a.apk", "--icon", "cameras.json"), "cameras.json cannot be the app's icon"),
        (("-o", "a.apk", "--view", "view_9"), "view_9"),
        (("-o", "a.apk", "--variant", "subgroup"), "cannot run the shader variant"),
    ],
)
def test_bad_input_is_named_and_writes_nothing(folder, arguments, cause):
    before = {path: path.stat().st_mtime_ns for path in folder.iterdir()}
    result = export(*arguments)
    assert result.exit_code == 2 and cause in result.stderr
    assert {path: path.stat().st_mtime_ns for path in folder.iterdir()} == before


@pytest.mark.parametrize(
    ("settings", "half_floats"),
    [
        (Settings(), [True, False]),
        (Settings(variant="baseline"), [False]),
        (Settings(full_precision=True), [False]),
        (Settings(pipeline="quads"), [False]),
    ],
)
def test_the_baseline_comes_last_and_once(settings, half_floats):
    plans = app_plans(random_scene(20), settings, ONEPLUS_12R)
    assert [Feature.FLOAT16 in plan.limits.features for plan in plans] == half_floats
