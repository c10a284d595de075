import getpass
import json
import re
import socket
from pathlib import Path

import pytest
from click.testing import CliRunner

from device.android.remote import PhoneDevice
from device.errors import DeviceError
from studio.cli.main import main
from studio.doctor import checks
from studio.doctor.report import Report
from studio.render.selftest import SelfTest
from tests.device.android.test_readings import THERMAL
from tests.rig import fixtures

rig = fixtures.rig


def doctor(*arguments):
    return CliRunner().invoke(main, ["doctor", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def no_gpu(monkeypatch):
    def refuse():
        raise DeviceError("No Vulkan driver was found.")

    monkeypatch.setattr(checks, "LocalDevice", refuse)


def test_it_runs_every_variant_here_and_on_the_phone_and_leaves_nothing_running(rig, tmp_path):
    (rig.state / "ro.serialno").write_text("a1b2c3d4\n")
    (rig.state / "dumpsys-thermalservice").write_text(THERMAL)
    (rig.state / "app.log").write_text("E splatscope: a1b2c3d4 could not make a swapchain\n")
    result = doctor("--json", "-o", tmp_path / "report.txt")
    found = {(each["section"], each["name"]): each for each in json.loads(result.stdout)["findings"]}
    assert result.exit_code == 0, found
    for section in ("This computer", "Phone"):
        for variant in ("tiles/gpu/baseline", "tiles/gpu/half", "quads/gpu/baseline", "quads/cpu/baseline"):
            assert found[section, variant]["state"] == "ok"
    assert found["Phone", "Chip temperature"]["text"] == "61.5 °C"
    assert found["Phone", "GPU load"]["text"].startswith("unavailable: the phone has no")
    text = (tmp_path / "report.txt").read_text(encoding="utf-8")
    assert "could not make a swapchain" in text and text.endswith("No check failed.\n")
    for private in ("a1b2c3d4", rig.serial, socket.gethostname(), str(Path.home()), str(rig.state.parent)):
        assert not re.search(rf"(?<!\w){re.escape(private)}\b", text + result.stdout)
    assert not rig.processes()


def test_a_wrong_or_crashing_variant_fails_and_the_rest_still_run(rig, no_gpu, monkeypatch):
    def self_test(device, settings):
        if settings.variant == "half":
            raise DeviceError("The phone's player crashed.")
        return SelfTest(settings.sort == "cpu", 50.0, "" if settings.sort == "cpu" else "it came out wrong")

    monkeypatch.setattr(checks, "self_test", self_test)
    result = doctor("--device", rig.serial)
    lines = [" ".join(line.split()) for line in result.stdout.splitlines()]
    assert result.exit_code == 1
    assert "FAILED GPU No Vulkan driver was found." in lines
    assert "FAILED tiles/gpu/baseline it came out wrong" in lines
    assert "FAILED tiles/gpu/half The phone's player crashed." in lines
    assert "ok quads/cpu/baseline the known frame is right, at 50.0 dB" in lines


def test_a_colleagues_phone_is_not_taken_over_and_they_are_not_named(rig, no_gpu):
    with PhoneDevice(rig.adb()) as theirs:
        text = doctor().stdout
        assert "Somebody else is using the phone" in text and "@" not in text
        assert theirs.memory().process_bytes and theirs.notes == []


def test_a_wrong_serial_is_a_finding_that_names_no_serial(rig, no_gpu):
    text = doctor("--device", "f00dcafe").stdout
    assert "No phone has the serial" in text and "f00dcafe" not in text and rig.serial not in text


def test_no_phone_is_no_failure(rig, no_gpu, monkeypatch):
    monkeypatch.setattr(checks.Server, "phones", lambda _: [])
    assert [each.state for each in checks.examine().findings if each.section == "Phone"] == ["note"]


def test_the_report_never_replaces_a_file_of_another_kind(tmp_path):
    (tmp_path / "scene.ply").write_bytes(b"ply")
    assert doctor("-o", tmp_path / "scene.ply").exit_code == 2
    assert (tmp_path / "scene.ply").read_bytes() == b"ply"


@pytest.mark.parametrize(
    ("said", "shown"),
    [
        ("Ann@anns-laptop.lab.example is here, on anns-laptop", "<somebody> is here, on <computer>"),
        ("Annotation", "Annotation"),
        ("kim.lee@lab-7.example took it; mapper@4.0.so", "<somebody> took it; mapper@4.0.so"),
        ("no file '/mnt/Secret Client/a.ply' here", "no file '<path>' here"),
        (r"D:\Work\Secret Client\adb.exe: not found", "<path>: not found"),
        ("at 192.168.1.20, 81.2.69.7:5037 or [fe80::1%wlan0]:41", "at <address>, <address> or <address>:41"),
        ("tiles/gpu/half on 15.0.0.840", "tiles/gpu/half on 15.0.0.840"),
        ("pc 0a1c /vendor/lib64/hw/vulkan.adreno.so", "pc 0a1c /vendor/lib64/hw/vulkan.adreno.so"),
    ],
)
def test_private_words_go_and_useful_ones_stay(monkeypatch, said, shown):
    monkeypatch.setattr(getpass, "getuser", lambda: "Ann")
    monkeypatch.setattr(socket, "gethostname", lambda: "anns-laptop.lab.example")
    report = Report()
    report.add("Phone", "Log", said)
    assert report.findings[0].text == shown
