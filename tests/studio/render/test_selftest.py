"""The self-test fails on faulty shaders, and the trial picks the fastest of what passes."""

from dataclasses import replace

import pytest

from device.errors import DeviceError
from device.limits import ONEPLUS_12R
from studio.files import SHADERS
from studio.render.renderer import Renderer
from studio.render.selftest import candidates, name_of, self_test, trial
from studio.render.settings import Settings
from studio.render.shaders import compiler
from tests.scenes import front_camera, random_scene

HOST_QUADS = Settings(pipeline="quads", sort="cpu", variant="baseline")
LIST_KEYS = "LOAD(keys[place + thread], items, 8, span.x + thread)"


def faulty(folder, name, old, new):
    text = (SHADERS / name).read_text(encoding="utf-8")
    assert old in text
    (folder / name).write_text(text.replace(old, new), encoding="utf-8")
    return compiler(folder)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("host_sort_keys.comp", LIST_KEYS, LIST_KEYS + " keys[place + thread].x &= ~0xffu;"),
        ("host_sort_keys.comp", "keys[place + thread]", "keys[state.visible - 1u - place - thread]"),
        ("quad.vert", "gl_Position =", "if (half_sides.x > 60.0) position = vec2(0.0); gl_Position ="),
        ("quad.frag", "vec4(paint.rgb * alpha,", "vec4(min(paint.rgb, 1.0) * alpha,"),
        ("quad_finish.comp", "finish_pixel(", "if (x < 148u || y < 98u) finish_pixel("),
    ],
    ids=[
        "the keys lose a byte",
        "ties are reversed",
        "large splats vanish",
        "bright colours are clamped",
        "four pixels are missed",
    ],
)
def test_a_fault_is_caught(device, tmp_path, name, old, new):
    result = self_test(device, HOST_QUADS, spirv=faulty(tmp_path, name, old, new))
    assert not result.passed and "the known frame" in result.reason


def test_settings_that_change_the_picture_do_not_fail_it(device):
    assert self_test(
        device, replace(HOST_QUADS, scale=0.5, shading="depth", sh_degree=1, background="white")
    ).passed


def test_a_phone_tries_the_baseline_first_and_keeps_what_the_user_chose():
    def names(**chosen):
        return [name_of(each) for each in candidates(ONEPLUS_12R, Settings(**chosen))]

    assert names() == ["tiles/gpu/baseline", "tiles/gpu/half", "quads/gpu/baseline", "quads/cpu/baseline"]
    assert names(pipeline="quads", variant="half") == ["quads/gpu/half", "quads/cpu/half"]
    assert all("/cpu/" in name for name in names(sort="cpu"))


def test_the_trial_takes_the_fastest_that_is_right(device, tmp_path, monkeypatch):
    milliseconds = {"tiles/gpu/baseline": 9.0, "quads/gpu/baseline": 5.0, "quads/cpu/baseline": 1.0}
    real_time = Renderer.time

    def time(self, *arguments, **options):
        return replace(real_time(self, *arguments, **options), frame_ms=milliseconds[name_of(self.settings)])

    monkeypatch.setattr(Renderer, "time", time)
    spirv = faulty(tmp_path, "host_sort_gather.comp", "slots[place]", "place")
    started, scene, skip = [], random_scene(50), {"tiles/gpu/half"}
    found = trial(
        device, scene, front_camera(), Settings(scale=0.5), ONEPLUS_12R, skip, started.append, spirv=spirv
    )
    assert found.best == Settings(scale=0.5, pipeline="quads", variant="baseline")
    assert [each.frame_ms for each in found.results] == [9, None, 5, None]
    assert [each.passed for each in found.results] == [True, False, True, False]
    assert set(started) == set(milliseconds)


def test_when_nothing_is_right_the_trial_says_why(device):
    with pytest.raises(DeviceError, match="quads/cpu/baseline: it failed here before"):
        trial(device, random_scene(5), front_camera(), HOST_QUADS, skip={"quads/cpu/baseline"})
