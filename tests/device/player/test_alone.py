"""What the player does with no desktop: the stored deployment, and plans that have failed before."""

import struct
from dataclasses import replace

import pytest

from device import wire_messages as m
from device.android.link import PlayerDied, PlayerError
from device.android.remote import PhoneDevice
from device.formula import Var
from device.navigation import Navigation, Touch
from device.plan import FRAME, HEIGHT, PRESENT, STATUS, SURFACE, WIDTH, Buffer, Dispatch, Fill, Variable
from device.wire import VERSION
from tests.device.local.test_executor import shade
from tests.device.player.raw import Raw, live_plan, polled, start_by_hand
from tests.plans import block_of, filled, kernel, plan_of, storage
from tests.rig.activity.build import built_activity, vulkan_environment
from tests.rig.activity.remote import Activity
from tests.rig.fixtures import rig as rig
from tests.rig.host import CRASHES_THE_COMPILER, LOSES_THE_DEVICE, REFUSED, driver, windowless_app
from tests.rig.phone import wait_until


def sizes_held(rig):
    """Of the plan's own buffers, as a desktop that sends no plan finds them."""
    with Raw(rig) as raw:
        raw.hello(take_over=True)
        raw.send(m.Weigh())
        raw.until(m.Weight)
        return [size for (size,) in struct.iter_unpack("<Q", raw.tail)][3:]


def compiling(constant):
    step = Dispatch("shader", storage("canvas"), (1, 1, 1))
    return live_plan(passes=[step], pipelines=[kernel("shader", "", constants=(constant,))])


GOOD = live_plan(filled("scene", range(25)))


@pytest.fixture
def app(rig):
    start_by_hand(rig, windowless_app(), **driver("null"))
    with Raw(rig):
        return rig


def restart(rig):
    rig.adb().shell("am force-stop; am start")


def keep(rig, *plans):
    with PhoneDevice(rig.adb()) as phone:
        phone.load(GOOD)
        phone.look(block_of(8, 8))
        phone.keep([GOOD])
        phone.keep(plans)
        rig.adb().shell("am force-stop")


def test_it_shows_the_last_deployment_after_a_restart_and_after_a_benchmark(app):
    keep(app, GOOD)
    restart(app)
    assert sizes_held(app)[2] == 100
    with PhoneDevice(app.adb()) as phone:
        phone.load(live_plan(filled("other", range(50))))
        assert phone.memory().resources["other"] == 200
    wait_until(lambda: sizes_held(app)[2] == 100)


@pytest.mark.parametrize(
    "bad", [compiling(REFUSED), live_plan(word=LOSES_THE_DEVICE)], ids=["refused", "lost"]
)
def test_it_falls_back_from_a_plan_that_fails(app, bad):
    keep(app, bad, GOOD)
    restart(app)
    wait_until(lambda: sizes_held(app)[2:] == [100])


def test_a_plan_that_crashes_the_compiler_is_skipped_from_the_third_start(app):
    keep(app, compiling(CRASHES_THE_COMPILER), GOOD)
    for _ in range(2):
        restart(app)
        wait_until(lambda: not app.processes(), what="the crash")
    restart(app)
    assert sizes_held(app)[2] == 100


def test_a_view_past_the_limits_stops_the_drawing_only_until_touch_moves_it(app):
    with PhoneDevice(app.adb()) as phone:
        plan = live_plan(passes=[Fill(STATUS, 9)])
        phone.load(replace(plan, variables=(Variable("room", 1, 8),)))
        phone.look(block_of(8, 8))
        for x in (0.2, 0.6):
            with pytest.raises(PlayerError, match="needs 9 for 'room'"):
                polled(phone, lambda news: False)
            phone.touch(Touch(((x, 0.5),), 1))
            phone.touch(Touch(((x + 0.2, 0.5),), 1))


def test_a_store_of_a_later_version_is_refused_by_its_number(app):
    keep(app, GOOD)
    app.sh(f"printf '\\{VERSION + 1:03o}' | dd of=/data/data/store/deployment bs=1 seek=4 conv=notrunc")
    restart(app)
    wait_until(lambda: f"alone: the deployment has version {VERSION + 1}" in app.log())


def test_the_desktop_hears_of_shaders_that_fail_and_can_go_on(rig):
    rig.app(windowless_app(), **driver("null"))
    with PhoneDevice(rig.adb(), app=True) as phone:
        with pytest.raises(PlayerError, match="refused a shader: compiling the shader 'shader'"):
            phone.load(compiling(REFUSED))
        with pytest.raises(PlayerDied):
            phone.load(compiling(CRASHES_THE_COMPILER))
        phone.load(live_plan(word=LOSES_THE_DEVICE))
        phone.look(block_of())
        with pytest.raises(PlayerError, match="GPU gave up"):
            polled(phone, lambda news: False)
        phone.load(GOOD)
        assert phone.run(block_of(), [FRAME]).stages


def test_it_resizes_and_grows_its_buffers_with_the_desktop_gone(rig):
    """The app's own activity, on a real swapchain. The plan asks for as much room as the window is wide."""
    folder = rig.state
    rig.app(
        built_activity(),
        "/data/app/base.apk",
        "/data/data",
        folder / "control",
        40,
        100,
        **vulkan_environment(),
    )
    draw, pipeline = shade(SURFACE, 3)
    lists = {FRAME: [Dispatch("ask", storage("items", STATUS, "rows"), (1, 1, 1), (WIDTH,))], PRESENT: [draw]}
    buffers = [Buffer("items", 1024 * Var("room")), Buffer("rows", 1024 * HEIGHT)]
    pipelines = [kernel("ask", "b1[0] = push[0]; b0[0] = b2[0];", 3), pipeline]
    with PhoneDevice(rig.adb(), app=True) as phone:
        plan = plan_of(phone.limits, lists, buffers, pipelines, variables=(Variable("room", 1, 1000),))
        phone.load(plan)
        phone.navigate(Navigation())
        phone.look(block_of(8, 8))
        phone.keep([plan])
        assert polled(phone, lambda news: [it for it in news.samples if it.shown])[0].block.output_size == (
            40,
            100,
        )
    rig.unplug()

    activity = Activity(folder)
    before = activity.do("rotate", 1).presents
    activity.until(lambda state: state.presented_turns == 1 and state.presents > before + 4)
    activity.do("hide")  # so that it draws nothing more before it is weighed
    activity.close()
    rig.plug_in()
    assert [size // 1024 for size in sizes_held(rig)] == [100, 40]
    assert "Validation" not in rig.log(), rig.log()
