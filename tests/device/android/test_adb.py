"""Finding phones. States that the rig's adbd cannot be in come from a server that gives set answers."""

import json
import queue
import socketserver
import threading

import pytest
from click.testing import CliRunner

from device.android.adb import Server
from device.errors import DeviceError
from studio.cli.main import main
from tests.rig.fixtures import rig as rig


class Answering(socketserver.StreamRequestHandler):
    def handle(self):
        request = self.rfile.read(int(self.rfile.read(4), 16)).decode()
        known = request in self.server.answers
        answer = self.server.answers.get(request, "unknown host service").encode()
        self.wfile.write(b"%s%04x%s" % (b"OKAY" if known else b"FAIL", len(answer), answer))


@pytest.fixture
def server(monkeypatch):
    with socketserver.TCPServer(("127.0.0.1", 0), Answering) as server:
        server.answers = {"host:devices-l": ""}
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("ADB_SERVER_SOCKET", f"tcp:127.0.0.1:{server.server_address[1]}")
        yield server
        server.shutdown()


def splatscope(*words):
    return CliRunner().invoke(main, words)


@pytest.mark.parametrize(
    ("listing", "serial", "message"),
    [
        ("", None, "turn on USB debugging"),
        ("a unauthorized usb:1-4\n", None, "tap Allow"),
        ("a no permissions; see [x] usb:1-4\n", None, "udev rules"),
        ("a offline\nb device\n", "a", "plug it in again"),
        ("a device model:A\nb device model:B\n", None, "a (A), b (B). Choose one with --device"),
        ("a device model:A\n", "typo", "Choose one of these: a (A)"),
    ],
)
def test_each_problem_comes_with_its_remedy(server, listing, serial, message):
    server.answers["host:devices-l"] = listing
    result = splatscope("deploy", "--remove", *(["--device", serial] if serial else []))
    assert result.exit_code == 2
    assert message in result.stderr


def test_the_only_ready_phone_is_chosen_and_all_are_listed(server):
    server.answers["host:devices-l"] = "a unauthorized\nb c device model:B\n"
    assert Server().phone().serial == "b c"
    listed = json.loads(splatscope("devices", "--json").stdout)
    assert [(it["serial"], it["ready"], bool(it["remedy"])) for it in listed] == [
        ("a", False, True),
        ("b c", True, False),
    ]
    assert splatscope("devices").stdout.splitlines()[1] == "b c\tB\tready"


def test_pairing_and_connecting(server):
    server.answers["host:pair:123456:phone.invalid:37001"] = (
        "Successfully paired to phone.invalid:37001 [guid=g]"
    )
    server.answers["host:pair:654321:phone.invalid:37001"] = (
        "Failed: Wrong password or connection was dropped."
    )
    server.answers["host:connect:phone.invalid:5555"] = "connected to phone.invalid:5555"
    server.answers["host:connect:phone.invalid:1"] = (
        "failed to connect to 'phone.invalid:1': Connection refused"
    )
    done = splatscope("devices", "--pair", " phone.invalid:37001", "123 456", "--connect", "phone.invalid")
    assert done.exit_code == 0
    assert "Successfully paired" in done.stderr and "connected to" in done.stderr
    for call, message in [
        (lambda: Server().pair("phone.invalid:37001", "654321"), "Wrong password.*pairing dialog open"),
        (lambda: Server().pair("phone.invalid:37002", "123456"), "adb 30 or later"),
        (lambda: Server().pair("phone.invalid:37001", "12:456"), "six digits"),
        (lambda: Server().pair("phone.invalid", "123456"), "HOST:PORT"),
        (lambda: Server().connect("phone.invalid:1"), "Connection refused.*Pair the phone"),
        (lambda: Server().connect("phone.invalid:99999"), "HOST:PORT"),
        (lambda: Server("a b;c"), "HOST:PORT"),
    ]:
        with pytest.raises(DeviceError, match=message):
            call()


def test_a_named_server_that_is_down_is_not_replaced_by_a_new_one(server, monkeypatch):
    monkeypatch.setattr("device.android.adb._start_server", lambda: pytest.fail("it started a server"))
    server.shutdown()
    server.server_close()
    with pytest.raises(DeviceError, match=r"does not answer.*tunnel"):
        Server().phones()


def test_text_reaches_the_phones_shell_as_text(rig):
    awkward = "a b; touch /data/oops $(touch /data/oops) 'é\" `x` *"
    assert rig.adb().run("printf", "%s", awkward) == awkward
    assert rig.files() == []


def test_hot_plug_and_an_adb_restart_are_seen(rig):
    stop, seen = threading.Event(), queue.SimpleQueue()
    watcher = threading.Thread(target=lambda: [seen.put(phones) for phones in rig.server.watch(stop)])
    watcher.start()

    def expect(ready):
        while any(phone.ready for phone in seen.get(timeout=30)) != ready:
            pass

    try:
        expect(True)
        for take_away in (rig.unplug, rig.stop_server):
            take_away()
            expect(False)
            rig.plug_in()
            expect(True)
    finally:
        stop.set()
        watcher.join()
