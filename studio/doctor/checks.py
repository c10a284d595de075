"""The checks. One that fails is written down, and the rest still run."""

import platform
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from importlib import metadata

from device.android.adb import Adb, Server
from device.android.launch import crash_log
from device.android.link import PhoneBusy
from device.android.listing import NO_PHONE
from device.android.manifest import PACKAGE
from device.android.remote import PhoneDevice
from device.android.telemetry import FIGURES, Telemetry, describe
from device.errors import UserError
from device.interface import Device
from device.local.executor import LocalDevice
from device.player.build import EXECUTABLE, LIBRARY, build_id, built
from device.progress import Progress, silent
from studio import VERSION
from studio.doctor.report import Report
from studio.render.selftest import candidates, name_of, self_test

COMPUTER, PHONE = "This computer", "Phone"
_PACKAGES = ("adbutils", "numpy", "PySide6-Essentials", "vulkan")
# Named one by one, since `getprop` as a whole lists serial numbers and accounts.
_PROPERTIES = {
    "Model": ("ro.product.manufacturer", "ro.product.model", "ro.soc.model"),
    "Android": ("ro.build.version.release", "ro.build.display.id"),
    "API level": ("ro.build.version.sdk",),
}


def examine(
    server: str | None = None,
    serial: str | None = None,
    phone: Device | None = None,
    progress: Progress = silent,
) -> Report:
    """Checks this computer, and the phone with this serial: every one for None, and none for "local".

    `phone` is one that the caller has open already, whose plan is then replaced.
    """
    report = Report()
    _examine_computer(report, progress)
    if serial == "local":
        return report
    if isinstance(phone, PhoneDevice):
        _hide_server(report, phone.adb.server)
        _examine_phone(report, PHONE, phone.adb, phone, progress)
        return report
    report.hide(server or "", "<server>")
    report.hide(serial or "", "<serial>")
    with _check(report, PHONE, "adb"):
        adb = Server(server)
        _hide_server(report, adb)
        listed = [each.serial for each in adb.phones()]
        for each in listed:
            report.hide(each, "<serial>")
        wanted = [serial] if serial else listed
        if not wanted:
            report.add(PHONE, "Connection", NO_PHONE, "note")
        for number, each in enumerate(wanted, 1):
            section = f"{PHONE} {number}" if len(wanted) > 1 else PHONE
            with _check(report, section, "Connection"):
                _examine_phone(report, section, adb.phone(each), None, progress)
    return report


def _hide_server(report: Report, server: Server) -> None:
    for name in (server.address, server.host):
        report.hide(name, "<server>")


@contextmanager
def _check(report: Report, section: str, name: str) -> Iterator[None]:
    try:
        yield
    except PhoneBusy:  # Its message names the other user.
        report.add(section, name, "Somebody else is using the phone, so its GPU was not checked.", "note")
    except (UserError, OSError) as error:
        report.add(section, name, str(error), "failed")


def _examine_computer(report: Report, progress: Progress) -> None:
    progress("Checking this computer", 0)
    report.add(COMPUTER, "Splatscope", VERSION)
    report.add(COMPUTER, "System", f"{platform.system()} {platform.release()} {platform.machine()}")
    versions = [
        f"{found.name} {found.version}" for name in _PACKAGES for found in metadata.distributions(name=name)
    ]
    report.add(COMPUTER, "Python", ", ".join([platform.python_version(), *versions]))
    if shutil.which("glslc"):
        report.add(COMPUTER, "glslc", "installed")
    else:
        report.add(COMPUTER, "glslc", "not installed; only editing shaders needs it", "note")
    with _check(report, COMPUTER, "Phone's player"):
        size = sum(built(name).stat().st_size for name in (EXECUTABLE, LIBRARY))
        report.add(COMPUTER, "Phone's player", f"build {build_id().hex()[:12]}, {size // 1000} kB")
    with _check(report, COMPUTER, "GPU"), LocalDevice() as device:
        slow = "\nThis is a software driver, so drawing here is slow." if device.is_cpu else ""
        report.add(COMPUTER, "GPU", f"{device.name}; {device.driver}{slow}", "note" if slow else "ok")
        _test_variants(report, COMPUTER, device, progress)


def _test_variants(report: Report, section: str, device: Device, progress: Progress) -> None:
    limits = asdict(device.limits) | {"features": device.limits.features.name}
    report.add(section, "Limits", ", ".join(f"{name} {value}" for name, value in limits.items()))
    variants = candidates(device.limits)
    for done, settings in enumerate(variants):
        progress(f"Checking a known frame on {device.name}", done / len(variants))
        with _check(report, section, name_of(settings)):
            test = self_test(device, settings)
            text = test.reason or f"the known frame is right, at {test.psnr:.1f} dB"
            report.add(section, name_of(settings), text, "ok" if test.passed else "failed")


def _examine_phone(
    report: Report, section: str, adb: Adb, phone: PhoneDevice | None, progress: Progress
) -> None:
    for serial in (adb.serial, adb.serial.rpartition(":")[0], adb.run("getprop", "ro.serialno")):
        report.hide(serial, "<serial>")
    for name, properties in _PROPERTIES.items():
        report.add(
            section, name, " ".join(adb.shell("; ".join(f"getprop {each}" for each in properties)).split())
        )
    report.add(section, "Screen", "; ".join(adb.run("wm", "size").splitlines()))
    memory = re.findall(r"Mem(Total|Available): *(\d+) kB", adb.shell("cat /proc/meminfo"))
    report.add(
        section, "Memory", ", ".join(f"{int(kib) * 1024 / 1e9:.1f} GB {kind.lower()}" for kind, kib in memory)
    )
    if free := re.search(r"(\d+) +\d+%", adb.shell("df -k /data/local/tmp")):
        report.add(section, "Storage", f"{int(free[1]) * 1024 / 1e9:.1f} GB free")
    installed = "package:" in adb.run("pm", "path", PACKAGE)
    report.add(
        section, "App", "installed" if installed else "not installed yet", "ok" if installed else "note"
    )
    if log := crash_log(adb):
        report.add(section, "The app's log", log, "note")

    with _check(report, section, "GPU"), ExitStack() as opened:
        phone = phone or opened.enter_context(PhoneDevice(adb, progress=progress))
        report.add(section, "GPU", f"{phone.name}; driver {phone.driver_version:#x}")
        telemetry = Telemetry(phone.shell, phone.pid)
        telemetry.sample()
        _test_variants(report, section, phone, progress)
        for name, reading in telemetry.sample().items():
            report.add(
                section, FIGURES[name], describe(name, reading), "note" if isinstance(reading, str) else "ok"
            )
