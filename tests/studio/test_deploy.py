"""A scene on a phone, from the first trial to the mirror, through the real adb."""

import json
import shutil
import subprocess
import sys

import numpy as np
from click.testing import CliRunner

from device.limits import Feature
from studio import deploy_trust
from studio.cameras.edit import nudged
from studio.cli.main import main
from studio.deploy import Deployment, open_device
from studio.files import SHADERS
from studio.measure.metrics import psnr
from studio.render import selftest
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.scene.write import write_scene
from tests.device.player.raw import polled
from tests.needs import missing
from tests.rig.fixtures import rig as rig
from tests.rig.fixtures import short_trial as short_trial
from tests.rig.host import driver, host_player
from tests.scenes import front_camera, random_scene

SCENE, CAMERA = random_scene(400), front_camera()
CHECKING = "Checking a known frame"


def deploy(rig, settings=Settings(), **options):  # noqa: B008
    steps = set()
    deployment = Deployment(rig.adb(), app=False, **options)
    deployment.stream(continuous=False)
    deployment.show(SCENE, CAMERA, settings, progress=lambda step, _: steps.add(step))
    return deployment, steps


def next_mirror(deployment):
    return polled(deployment, lambda update: update.mirror is not None and update, 90)


def next_note(deployment):
    return polled(deployment, lambda update: update.notes, 90)[-1]


def test_the_mirror_follows_the_camera_and_the_settings(rig, short_trial, device):
    deployment, steps = deploy(rig)
    with deployment:
        assert {CHECKING, "Uploading"} <= steps
        here = Renderer(device, SCENE, deployment.settings)
        turned = nudged(CAMERA, turn=(0, 10, 0))
        next_mirror(deployment)
        deployment.look(turned)
        update = next_mirror(deployment)
        assert (update.mirror_camera.width, update.mirror_camera.height) == (108, 240)
        assert psnr(update.mirror, here.render(turned.fitted_to(108, 240)).pixels) > 28
        assert psnr(update.mirror, here.render(CAMERA.fitted_to(108, 240)).pixels) < 25
        assert np.array_equal(deployment.renderer.render(CAMERA).pixels, here.render(CAMERA).pixels)

        steps.clear()
        deployment.configure(Settings(background="white", scale=0.5), lambda step, _: steps.add(step))
        assert next_mirror(deployment).mirror[0, 0].tolist() == [255, 255, 255]
        deployment.look(CAMERA)
        frame = polled(deployment, lambda update: update.frames)[-1]
        assert frame.scale == 0.5 and "blend" in frame.timing.stages
        assert CHECKING not in steps

    again, steps = deploy(rig)
    with again:
        assert not {CHECKING, "Uploading"} & steps
        assert again.phone.bytes_sent < 10_000


def test_a_variant_that_crashes_the_compiler_is_remembered_and_skipped(rig, monkeypatch):
    every = selftest.candidates
    for module in (selftest, deploy_trust):
        monkeypatch.setattr(module, "candidates", lambda *arguments: every(*arguments)[:2])
    rig.player(host_player(), **driver("faulty"))
    deployment, _ = deploy(rig)
    with deployment:
        assert deployment.settings.variant == "baseline"
        assert any(
            "tiles/gpu/half will not be used" in note and "crashed" in note for note in deployment.phone.notes
        )
        next_mirror(deployment)

    monkeypatch.setattr(
        deploy_trust,
        "default_variant",
        lambda limits: "half" if Feature.FLOAT16 in limits.features else "baseline",
    )
    with open_device(rig.serial) as phone:
        assert Feature.FLOAT16 not in phone.limits.features
        assert phone.notes == []


def test_a_saved_shader_reaches_the_phone_and_a_broken_one_does_not(rig, short_trial, tmp_path):
    if not shutil.which("glslc"):
        missing("glslc is not installed")
    source = (SHADERS / "mirror.comp").read_text(encoding="utf-8")
    deployment, _ = deploy(rig, shader_folder=tmp_path)
    with deployment:
        assert next_mirror(deployment).mirror.max() > 100
        sent, plan = deployment.phone.bytes_sent, deployment.renderer.plan
        (tmp_path / "mirror.comp").write_text(source + "\nnot glsl", encoding="utf-8")
        assert "keeps the last shaders that worked. mirror.comp does not compile" in next_note(deployment)
        assert deployment.renderer.plan is plan and deployment.phone.bytes_sent - sent < 1000

        idle = source.replace("void main()", "void unused()") + "\nvoid main() {}"
        (tmp_path / "mirror.comp").write_text(idle, encoding="utf-8")
        assert next_mirror(deployment).mirror.max() == 0


def test_the_command_deploys_and_removes(rig, short_trial, tmp_path):
    path = tmp_path / "a scene; $(x).ply"
    write_scene(SCENE, path)
    result = CliRunner().invoke(main, ["deploy", str(path), "--json", "--device", rig.serial])
    assert result.exit_code == 0, result.output
    figures = json.loads(result.stdout)
    assert (figures["on_screen"], figures["screen_fps"], figures["size"]) == (False, None, [108, 240])
    assert figures["frame_ms"] > 0 and figures["gpu_bytes"] > 0
    assert "Uploading..." in result.stderr and "blocked the app's install" in result.stderr
    assert rig.processes() == {}
    assert CliRunner().invoke(main, ["deploy", "--remove"]).exit_code == 0
    assert rig.files() == []
    assert CliRunner().invoke(main, ["deploy"]).exit_code == 2


def test_the_shipped_arm64_player_under_qemu(rig, device):
    """Quads with the CPU sort, which has the least for an emulated compiler to do."""
    rig.player_under_qemu()
    rig.screen(32, 48)
    deployment, _ = deploy(rig, Settings(pipeline="quads", sort="cpu", variant="baseline"))
    with deployment:
        assert "qemu-aarch64" in rig.processes()[deployment.phone.pid]
        mirror = next_mirror(deployment).mirror
        here = Renderer(device, SCENE, deployment.settings)
        assert psnr(deployment.renderer.render(CAMERA).pixels, here.render(CAMERA).pixels) > 48
        assert psnr(mirror, here.mirror(CAMERA.fitted_to(32, 48), (32, 48)).pixels) > 40
    assert rig.log().endswith("status 0.")


def test_this_computer_needs_no_adbutils():
    code = "import sys, studio.deploy as d; d.open_device().close(); assert 'adbutils' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=SHADERS.parent)
