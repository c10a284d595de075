"""Each fault gives a clear message, is recovered from where it can be, and leaves nothing behind."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from device import wire_messages as m
from device.android import link, session
from device.android.launch import FOLDER
from device.android.link import LinkLost, OtherVersion, PlayerDied
from device.android.remote import UPLOADING, PhoneDevice
from device.errors import Cancelled, DeviceError
from device.plan import FRAME, Blob, Buffer, Fill
from tests.device.player.raw import live_plan, polled, use_null_driver
from tests.plans import block_of, plan_of
from tests.rig.fixtures import rig as rig
from tests.rig.host import driver, host_player, windowless_app
from tests.rig.phone import wait_until

MB = 1 << 20


def scene(megabytes, parts=1, seed=0):
    random = np.random.default_rng(seed)
    blobs = (Blob(memoryview(random.bytes(megabytes * MB))) for _ in range(parts))
    return live_plan(*(Buffer(f"part {i}", megabytes * MB, blob) for i, blob in enumerate(blobs)))


def stored(rig):
    """The sizes of the store's files, each of which must be whole."""
    listing = rig.sh(
        f"cd {FOLDER}/store 2>/dev/null && for f in $(ls); do echo $(sha256sum $f) $(wc -c <$f); done"
    )
    rows = [line.split() for line in listing.splitlines()]
    assert all(digest == name or name in ("deployment", "view") for digest, name, _ in rows), rows
    return sorted(int(size) for *_, size in rows if int(size) >= MB)


@pytest.fixture(autouse=True)
def leaves_nothing(rig):
    use_null_driver(rig)
    yield
    rig.plug_in()
    assert rig.processes() == {}
    assert rig.server.forward_list() == []
    stored(rig)


@pytest.fixture
def phone(rig):
    with PhoneDevice(rig.adb()) as phone:
        yield phone


def for_a_moment(rig, cut):
    cut()
    threading.Timer(0.3, rig.plug_in).start()


FAULTS = {
    "cable": lambda rig, phone: for_a_moment(rig, rig.unplug),
    "adb restart": lambda rig, phone: for_a_moment(rig, rig.stop_server),
    "killed": lambda rig, phone: rig.sh(f"kill -9 {phone.pid}"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_mid_upload(rig, phone, fault):
    plan, struck = scene(4, parts=3), []

    def progress(step, fraction):
        if step == UPLOADING and fraction >= 0.8 and not struck:
            struck.append(wait_until(lambda: f"{FOLDER}/store/upload.partial" in rig.files()))
            FAULTS[fault](rig, phone)

    phone.load(plan, progress)
    assert phone.read("part 2") == bytes(plan.buffers[-1].contents.data)
    assert "Reconnecting" in phone.notes[0] and "again" in phone.notes[-1]
    assert 12 * MB < phone.bytes_sent < 17 * MB  # only the part that was under way went twice
    assert stored(rig) == [4 * MB] * 3


@pytest.mark.parametrize("fault", FAULTS)
def test_mid_stream(rig, phone, fault):
    phone.load(scene(2))
    phone.stream(m.Stream(continuous=False))
    phone.look(block_of(8, 8))
    polled(phone, lambda news: news.mirror)
    pid, sent = phone.pid, phone.bytes_sent
    FAULTS[fault](rig, phone)
    phone.look(block_of(12, 12))
    assert polled(phone, lambda news: news.mirror and news.mirror.block.output_size == (12, 12))
    assert phone.bytes_sent - sent < 10_000
    assert (
        (phone.pid != pid)
        == any("killed, as Android does" in note for note in phone.notes)
        == (fault == "killed")
    )


def test_a_read_after_a_restart_gives_what_the_run_left(rig, phone):
    phone.load(live_plan(word=7))
    phone.run(block_of(), [FRAME])
    FAULTS["killed"](rig, phone)
    assert phone.read("canvas") == bytes([7, 0, 0, 0]) * 4


def test_a_player_that_keeps_crashing_is_given_up_on_with_its_log(rig, phone):
    phone.load(live_plan())
    rig.sh(f"kill -SEGV {phone.pid}")
    phone.run(block_of(), [FRAME])
    rig.sh(f"kill -SEGV {phone.pid}")
    with pytest.raises(PlayerDied, match="crashed with a segmentation fault") as failure:
        phone.run(block_of(), [FRAME])
    assert failure.value.crashed and "status 139" in failure.value.crash_log


def test_a_frozen_player_is_found_by_its_missing_heartbeat_and_replaced(rig, phone, monkeypatch):
    monkeypatch.setattr(link, "SILENCE_S", 2)
    monkeypatch.setattr(link, "HANDSHAKE_S", 1)
    phone.load(live_plan())
    rig.sh(f"kill -STOP {phone.pid}")
    phone.run(block_of(), [FRAME])
    assert "gone silent" in phone.notes[0]


def test_a_phone_that_stays_away_is_given_up_on_and_its_player_ends(rig, monkeypatch):
    monkeypatch.setattr(session, "PATIENCE_S", 0.3)
    monkeypatch.setattr("device.android.launch.LINGER_MS", 3000)
    with PhoneDevice(rig.adb()) as phone:
        rig.unplug()
        with pytest.raises(LinkLost, match="disconnected, and has not come back"):
            phone.load(scene(1))
        wait_until(lambda: not rig.processes())
        rig.plug_in()
        phone.load(scene(1))


def test_an_app_that_its_user_has_left_is_waited_for_and_not_forced_back(rig, monkeypatch):
    monkeypatch.setattr(link, "SILENCE_S", 2)
    monkeypatch.setattr(link, "HANDSHAKE_S", 0.5)
    rig.app(windowless_app(), **driver("null"))
    with PhoneDevice(rig.adb(), app=True) as phone:
        phone.load(live_plan())
        phone.look(block_of())
        pid, asked = phone.pid, rig.commands()
        rig.sh(f"kill -STOP {pid}")  # as Android freezes an app in the background
        polled(phone, lambda news: phone.notes)
        monkeypatch.setattr(link, "SILENCE_S", 10)
        rig.sh(f"kill -CONT {pid}")
        polled(phone, lambda news: news.samples)
        assert (phone.pid, rig.commands()) == (pid, asked)

        rig.sh(f"kill -9 {pid}")
        polled(phone, lambda news: phone.pid != pid and news.samples)
        assert phone.on_screen
    rig.adb().shell("am force-stop")


def test_a_cancelled_upload_leaves_no_part(rig, phone):
    def progress(step, fraction):
        if fraction > 0.4:
            raise Cancelled

    with pytest.raises(Cancelled):
        phone.load(scene(4), progress)
    assert stored(rig) == []
    phone.load(scene(4))


def test_full_storage_drops_spare_scenes_and_never_the_kept_one(rig, phone):
    rig.limit_storage(16 * MB)
    kept = scene(3, seed=1)
    phone.load(kept)
    phone.keep([kept])
    for plan in (scene(4), scene(1), scene(7)):
        phone.load(plan)
    assert stored(rig) == [1 * MB, 3 * MB, 7 * MB]
    with pytest.raises(
        DeviceError, match=r"storage is full: the scene needs 14 MB, and 6 MB are free. Free some"
    ):
        phone.load(scene(9))
    assert stored(rig) == [3 * MB, 7 * MB]


def test_storage_that_fills_during_an_upload(rig, phone):
    rig.limit_storage(16 * MB)

    def progress(step, fraction):
        if step == UPLOADING and not fraction:
            rig.sh("head -c 13M /dev/zero >/data/video")

    with pytest.raises(DeviceError, match=r"storage is full.*No space left"):
        phone.load(scene(6), progress)
    assert stored(rig) == []
    rig.sh("rm /data/video")
    phone.load(scene(6))


def test_no_room_even_for_the_player(rig):
    rig.limit_storage(8192)
    with pytest.raises(DeviceError, match="storage may be full"):
        PhoneDevice(rig.adb())
    assert rig.files() == []


def test_exhausted_memory_on_a_real_driver(rig):
    rig.player(host_player())
    with PhoneDevice(rig.adb()) as phone:
        small = plan_of(phone.limits, [Fill("a")], [Buffer("a", 4)])
        phone.load(small)
        used = int(rig.sh(f"grep VmSize /proc/{phone.pid}/status").split()[1]) << 10
        rig.sh(f"prlimit --pid {phone.pid} --as={used + 200 * MB}")
        buffers = tuple(Buffer(name, size * MB) for name, size in (("a", 8), ("b", 1000)))
        phone.load(replace(small, buffers=buffers, lists={FRAME: (Fill("a"), Fill("b"))}))
        with pytest.raises(
            DeviceError, match=r"ran out of memory: allocating 1048.6 MB for 'b'.*prune the scene"
        ):
            phone.run(block_of(), [FRAME])
        assert phone.memory().resources == {}
        phone.load(small)
        phone.run(block_of(), [FRAME])
        assert phone.notes == []


def test_a_player_of_another_version_is_replaced(rig, monkeypatch):
    real = link.build_id
    with PhoneDevice(rig.adb()) as old:
        old._session.link.close(politely=False)  # as if its desktop had crashed, and was then upgraded
        builds = iter([bytes(32)] * 2)
        monkeypatch.setattr(link, "build_id", lambda: next(builds, real()))
        with PhoneDevice(rig.adb()) as phone:
            assert phone.pid != old.pid
            assert "another version" in phone.notes[0]


def test_a_mismatch_that_replacing_does_not_cure(rig, monkeypatch):
    monkeypatch.setattr(link, "VERSION", 99)
    with pytest.raises(OtherVersion, match=r"runs player 1 .* needs 99 .*install Splatscope again"):
        PhoneDevice(rig.adb())
