"""Installing, starting and removing the player."""

import pytest

from device.android.launch import CONNECTING, FOLDER, INSTALLING, STARTING, crash_log, remove_everything
from device.android.link import PhoneBusy, PlayerDied
from device.android.remote import PhoneDevice
from device.errors import DeviceError
from device.player.build import EXECUTABLE, built
from tests.device.player.raw import live_plan, use_null_driver
from tests.rig.fixtures import rig as rig
from tests.rig.host import driver, host_player, windowless_app

STARS = "01-02 03:04:05.678  900  900 F DEBUG   : " + "*** " * 15 + "***"
CRASH = """01-02 03:04:05.678  900  900 F DEBUG   : pid: {pid}, tid: {pid}, name: x  >>> {name} <<<
01-02 03:04:05.678  900  900 F DEBUG   : backtrace:
01-02 03:04:05.678  900  900 F DEBUG   :       #00 pc 0000000000012345  {library}
01-02 03:04:09.000  950  950 E AndroidRuntime: somebody else's exception
"""


def steps_of(rig, **options):
    steps = []
    with PhoneDevice(rig.adb(), progress=lambda step, _: steps.append(step), **options) as phone:
        return list(dict.fromkeys(steps)), phone.on_screen, phone.notes


def installs(rig):
    return sum(command.startswith("pm install -r ") for command in rig.commands())


def test_the_app_is_installed_once_and_outlives_the_desktop(rig):
    rig.app(windowless_app(), **driver("null"))
    assert steps_of(rig, app=True) == ([CONNECTING, INSTALLING, STARTING], True, [])
    running = rig.processes()
    assert steps_of(rig, app=True) == ([CONNECTING, STARTING], True, [])
    assert steps_of(rig) == ([CONNECTING], True, [])
    assert installs(rig) == 1
    assert len(running) == 1 and rig.processes() == running
    assert "input keyevent KEYCODE_WAKEUP" in rig.commands()
    assert rig.files() == ["/data/app/base.apk"]


def test_a_blocked_install_falls_back_to_the_headless_player(rig):
    use_null_driver(rig)
    _, on_screen, (note,) = steps_of(rig, app=True)
    assert not on_screen
    assert "INSTALL_FAILED_USER_RESTRICTED" in note and "allow installs over USB" in note
    assert rig.sh(f"cmp {FOLDER}/{EXECUTABLE} {built(EXECUTABLE)} && echo same") == "same"

    pushed = rig.sh(f"stat -c %i%z {FOLDER}/{EXECUTABLE}")
    steps_of(rig)
    assert rig.sh(f"stat -c %i%z {FOLDER}/{EXECUTABLE}") == pushed


def test_the_app_takes_the_place_of_a_headless_player_and_of_another_computers_copy(rig):
    use_null_driver(rig)
    rig.app(windowless_app(), **driver("null"))
    rig.sh('mkdir /data/app; touch /data/app/base.apk "$RIG/other-signer"')
    with PhoneDevice(rig.adb()):
        with pytest.raises(PhoneBusy):
            steps_of(rig, app=True)
        assert installs(rig) == 0
        _, on_screen, (note,) = steps_of(rig, app=True, take_over=True)
    assert on_screen and "another computer's copy" in note
    assert len(rig.processes()) == 1


def test_an_app_that_does_not_start_is_reported_and_done_without(rig, monkeypatch):
    monkeypatch.setattr("device.android.launch._START_S", 2)
    use_null_driver(rig)
    rig.app("echo", "dlopen failed")
    _, on_screen, (note,) = steps_of(rig, app=True)
    assert not on_screen and "did not start" in note and "dlopen failed" in note


def test_a_player_that_does_not_start_shows_its_last_words(rig):
    rig.player("/no/such/linker")
    with pytest.raises(PlayerDied, match=r"did not start: it ended with status 127") as failure:
        steps_of(rig)
    assert "/no/such/linker" in failure.value.crash_log


def test_a_phone_with_no_vulkan_or_the_wrong_processor_is_refused(rig):
    rig.player(host_player(), VK_ICD_FILENAMES="/none", VK_DRIVER_FILES="/none")
    with pytest.raises(DeviceError, match="no usable Vulkan driver"):
        steps_of(rig)
    assert rig.processes() == {}
    (rig.state / "ro.product.cpu.abilist").write_text("armeabi-v7a\n", encoding="utf-8")
    with pytest.raises(DeviceError, match="64-bit Arm phone with Android 10"):
        steps_of(rig)


def test_the_crash_log_holds_our_crash_and_no_other(rig):
    ours = CRASH.format(pid=41, name="org.splatscope.player", library="libllvm-qgl.so")
    other = CRASH.format(pid=411, name="com.example.bank", library="libsecret.so")
    (rig.state / "crash").write_text(f"{STARS}\n{ours}{STARS}\n{other}", encoding="utf-8")
    for log in (crash_log(rig.adb()), crash_log(rig.adb(), pid=41)):
        assert "libllvm-qgl.so" in log and "secret" not in log and "somebody" not in log


def test_the_crash_log_says_why_the_library_did_not_load(rig):
    def thrown(pid, package, cause):
        lines = ("FATAL EXCEPTION: main", f"Process: {package}, PID: {pid}", cause)
        return "".join(f"01-02 03:04:05.678 {pid:5} {pid:5} E AndroidRuntime: {line}\n" for line in lines)

    ours = thrown(41, "org.splatscope.player", "java.lang.UnsatisfiedLinkError: Unable to load")
    (rig.state / "crash").write_text(ours + thrown(411, "com.example.bank", "a secret"), encoding="utf-8")
    assert crash_log(rig.adb()) == crash_log(rig.adb(), pid=41) == ours.strip()
    assert crash_log(rig.adb(), app=False) == crash_log(rig.adb(), pid=4) == ""


def test_an_app_that_android_will_not_start_is_not_waited_for(rig, monkeypatch):
    monkeypatch.setattr("device.android.launch._START_S", 1e6)
    use_null_driver(rig)
    rig.app(windowless_app(), **driver("null"))
    (rig.state / "disabled").touch()
    _, on_screen, notes = steps_of(rig, app=True)
    assert not on_screen and "Error: Activity class" in notes[0]


def test_commands_run_in_androids_own_shell_and_tools(rig):
    assert "MIRBSD KSH" in rig.adb().shell("echo $KSH_VERSION")
    assert "toybox" in rig.adb().shell("grep --version")


def test_one_action_removes_everything(rig):
    use_null_driver(rig)
    with PhoneDevice(rig.adb()) as phone:
        phone.load(live_plan())
    rig.app(windowless_app(), **driver("null"))
    rig.sh("touch /data/local/tmp/somebody-elses")
    with PhoneDevice(rig.adb(), app=True) as phone:
        phone.load(live_plan())
        with pytest.raises(PhoneBusy):
            remove_everything(rig.adb())
        remove_everything(rig.adb(), take_over=True)
    assert (rig.files(), rig.processes()) == (["/data/local/tmp/somebody-elses"], {})
    remove_everything(rig.adb())
