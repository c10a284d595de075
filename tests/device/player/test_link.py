"""Who may connect to a player, and the live view that it streams."""

import os
import sys
import time
from dataclasses import replace

import pytest

from device import wire_messages as m
from device.android import link
from device.android.link import PhoneBusy
from device.android.remote import PhoneDevice
from device.navigation import Navigation, Touch
from device.plan import FRAME, Blob
from device.player.build import build_id
from device.wire import VERSION
from device.wire_plan import EncodedPlan, name_of
from tests.device.player.raw import Raw, live_plan, polled, start_by_hand, use_null_driver
from tests.needs import missing
from tests.plans import block_of
from tests.rig.fixtures import rig as rig
from tests.rig.host import driver, host_player
from tests.rig.phone import wait_until

# Connects as another user, from inside the rig, and prints how many bytes answer a good Hello.
_CALLER = """
import os, socket, sys
os.setuid(int(sys.argv[1]))
caller = socket.socket(socket.AF_UNIX)
caller.connect(b"\\0splatscope")
try:
    caller.sendall(bytes.fromhex(sys.argv[2]))
    print(len(caller.recv(8)))
except ConnectionError:
    print(0)
"""


@pytest.fixture
def player(rig):
    start_by_hand(rig, host_player(), "store", m.SOCKET_NAME, 60_000, **driver("null"))
    return rig


@pytest.fixture
def phone(rig):
    use_null_driver(rig)
    with PhoneDevice(rig.adb()) as phone:
        phone.load(live_plan())
        yield phone


def test_only_the_shell_user_and_root_are_answered(player):
    if os.getuid():
        missing("Only root can pose as other users")
    with Raw(player):
        pass
    (player.state / "caller.py").write_text(_CALLER, encoding="utf-8")
    hello = m.encode(m.Hello(link.MAGIC, VERSION, build_id(), b"", True, "app")).hex()
    answered = {
        uid: player.sh(f'{sys.executable} "$RIG/caller.py" {uid} {hello}') for uid in (0, 1000, 2000, 10123)
    }
    assert answered == {0: "8", 1000: "0", 2000: "8", 10123: "0"}


def test_the_handshake_is_exact(player):
    for changes in ({"version": VERSION + 1}, {"build": bytes(32)}):
        with Raw(player) as raw:
            welcome = raw.hello(**changes)
            assert (welcome.verdict, welcome.version, welcome.build) == (
                m.Verdict.OTHER_VERSION,
                VERSION,
                build_id(),
            )
            assert raw.receive() is None
    with Raw(player) as raw:
        assert raw.hello(magic=0) is None
    with Raw(player) as raw:
        raw.send(m.Quit())
        assert raw.receive() is None
    with Raw(player) as raw, Raw(player) as other:
        assert raw.hello(user="first").verdict == m.Verdict.ACCEPTED
        assert other.hello(version=VERSION + 1).verdict == m.Verdict.BUSY
        assert isinstance(raw.receive(), m.Heartbeat)


def test_silent_callers_do_not_keep_a_desktop_out(player):
    silent = [Raw(player) for _ in range(6)]
    with Raw(player) as raw:
        assert raw.hello().verdict == m.Verdict.ACCEPTED
    for each in silent:
        each.__exit__()


def test_a_second_user_is_told_and_may_take_over(rig, phone, monkeypatch):
    first = link._user()
    monkeypatch.setattr(link, "_user", lambda: "ada@lab\x1b[2J")
    with pytest.raises(PhoneBusy, match="take it over") as refusal:
        PhoneDevice(rig.adb())
    assert refusal.value.user == first[:47]
    phone.run(block_of(), [FRAME])

    with PhoneDevice(rig.adb(), take_over=True) as second:
        with pytest.raises(PhoneBusy, match=r"^ada@lab\[2J has taken the phone over"):
            polled(phone, lambda news: False)
        phone.close()
        second.load(live_plan())
        assert second.notes == []
    assert rig.processes() == {}


def test_a_headless_player_ends_when_no_desktop_comes(rig):
    start_by_hand(rig, host_player(), "store", m.SOCKET_NAME, 100)
    wait_until(lambda: rig.sh("ls /data/data") == "store" and not rig.processes())


def test_the_live_view_streams_timings_memory_and_the_newest_mirror(phone):
    phone.stream(m.Stream(mirror_side=20, headless_size=(100, 200)))
    phone.look(block_of(50, 50))
    mirror = polled(phone, lambda news: news.mirror)
    assert (mirror.block.output_size, mirror.block.mirror_size) == ((100, 200), (12, 20))
    assert mirror.block.lens == (2, 2, 0, 50)  # the whole view, fitted
    assert mirror.blocks == bytes([4, 3, 2, 1]) * 30
    assert polled(phone, lambda news: news.memory).resources["mirror_blocks"] == 120
    sample = polled(phone, lambda news: news.samples)[-1]
    assert sample.timing.stages == {"draw": pytest.approx(1)}
    assert abs(sample.at - time.monotonic()) < 10

    for step in range(1, 200):
        phone.look(replace(block_of(50, 50), near=float(step)))
    assert polled(phone, lambda news: news.mirror and news.mirror.block.near == 199)


def test_a_still_view_draws_nothing_and_a_run_pauses_a_moving_one(phone):
    phone.stream(m.Stream(continuous=False))
    phone.look(block_of(8, 8))
    polled(phone, lambda news: news.mirror)
    phone.memory()
    phone.poll(0.1)
    assert phone.poll(0.3).samples == ()

    phone.stream(m.Stream())
    polled(phone, lambda news: news.samples)
    phone.run(block_of(mirror_size=(40, 40)), ["mirror"])
    time.sleep(0.1)
    assert len(phone.read("mirror_blocks")) == 800  # a live frame would have resized it
    assert polled(phone, lambda news: news.memory and "mirror_blocks" not in news.memory.resources)


def test_touch_on_the_mirror_moves_the_camera_and_the_desktop_hears(phone):
    phone.navigate(Navigation())
    phone.stream(m.Stream(continuous=False, headless_size=(20, 40)))
    phone.look(block_of(8, 8))
    for x in (0.2, 0.4, 0.6):
        phone.touch(Touch(((x, 0.5),), 0.5))
    phone.touch(Touch((), 0.5))
    moved = polled(phone, lambda news: news.moved)
    assert moved.output_size == (8, 8)
    assert abs(moved.camera_from_world[2]) > 0.05

    phone.touch(Touch(((0.1, 0.5),), 0.5))
    phone.touch(Touch(((0.9, 0.5),), 0.5))
    time.sleep(0.2)
    phone.look(block_of(8, 8))  # the desktop's own move is later than that touch
    assert not any(phone.poll(0.05).moved for _ in range(4))


def test_a_desktop_that_reads_nothing_does_not_stall_the_drawing(player):
    plan = Blob(
        memoryview(EncodedPlan(replace(live_plan(), limits=replace(live_plan().limits, features=0))).data)
    )
    with Raw(player) as raw:
        pid = raw.hello().pid
        raw.send(m.Chunk(plan.digest, 0, plan.data.nbytes), plan.data)
        for message in (m.Load(name_of(plan)), m.Stream(mirror_fps=1000)):
            raw.send(message)

        def ticks():  # of the drawing thread, in user mode
            return int(player.sh(f"cut -d' ' -f14 /proc/{pid}/task/{pid}/stat"))

        for step in range(1, 100):
            raw.send(m.Look(replace(block_of(1200, 1200), near=float(step)).pack(), step))
            time.sleep(0.005)
        busy = ticks()
        wait_until(lambda: ticks() > busy + 20, what="the player to go on drawing")
        assert int(player.sh(f"grep VmHWM /proc/{pid}/status").split()[1]) < 16 << 10

        raw.send(m.Describe())
        mirrors = [it for it in raw.until(m.Description) if isinstance(it, m.Mirror)]
        assert 1 <= len(mirrors) <= 2
        raw.send(m.Heartbeat(len(mirrors)))
        assert m.unpack_block(raw.until(m.Mirror)[-1].block).near == 99
