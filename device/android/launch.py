"""Getting a player running on a phone, finding out why it died, and taking it off again."""

import hashlib
import re
import secrets
import shlex
import time
from collections.abc import Callable
from contextlib import suppress

from device.android.adb import Adb, Unreachable
from device.android.link import Link, LinkLost, OtherVersion, PlayerDied
from device.android.manifest import ACTIVITY, PACKAGE
from device.errors import DeviceError
from device.player.build import EXECUTABLE, LIBRARY, built
from device.progress import Progress, silent
from device.wire_messages import SOCKET_NAME
lazy from device.android.apk import build_apk
lazy from device.android.signing import user_key

FOLDER = "/data/local/tmp/splatscope"
CONNECTING, INSTALLING, STARTING = "Connecting", "Installing (confirm on the phone if it asks)", "Starting"
LINGER_MS = 15_000
"""How long a headless player waits for its desktop to come back before it ends."""

_OLDEST_ANDROID = 29
_INSTALL_S, _START_S = 90.0, 20.0
_ENDED = "The player ended with status"
_SIGNALS = {132: "an illegal instruction", 134: "an abort", 135: "a bus error", 139: "a segmentation fault"}
_KILLED = 137
# The pid may be another process's by now, so its command line is checked.
_STOP_HEADLESS = (
    f"p=$(cat {FOLDER}/pid 2>/dev/null) && grep -qs {SOCKET_NAME} /proc/$p/cmdline && kill -9 $p && "
    "for i in 1 2 3 4 5 6 7 8 9; do [ -d /proc/$p ] && sleep 0.1; done"
)


class Launcher:
    """Connects to the phone's player, with only those steps that are still to do."""

    def __init__(self, adb: Adb, note: Callable[[str], None]) -> None:
        self._adb, self._note = adb, note
        self._session = secrets.token_bytes(32)
        self._take_over = False

    def connect(self, app: bool, take_over: bool = False, progress: Progress = silent) -> Link:
        """To the app if asked and possible. Otherwise to whichever player runs, or to a new headless one."""
        progress(CONNECTING, 0)
        self._take_over, link = take_over, None
        try:
            if not (link := self.running()):
                self._check_phone()
            if app:
                link = self._connect_app(link, progress)
            return link or self._start_headless(progress)
        except BaseException:
            if link:
                link.close()
            raise
        finally:
            self._take_over = False  # it was asked for once, and not for later reconnections

    def running(self, take_over: bool = False) -> Link | None:
        """To a player that runs already. One of another version, or one that is frozen, is stopped."""
        self._take_over |= take_over
        try:
            with suppress(LinkLost):  # once may be a hiccup, and the player may be somebody else's
                return self.link()
            return self.link()
        except (OtherVersion, LinkLost) as error:
            if isinstance(error, OtherVersion):
                self._note("The phone's player was of another version, and has been replaced.")
            self._adb.shell(f"am force-stop {PACKAGE}; {_STOP_HEADLESS}")
            return None

    def link(self) -> Link | None:
        """Starts and stops nothing."""
        connected = self._adb.open_socket(SOCKET_NAME)
        return Link(connected, self._session, self._take_over) if connected else None

    def _check_phone(self) -> None:
        facts = self._adb.shell("getprop ro.build.version.sdk; getprop ro.product.cpu.abilist")
        level, _, processors = facts.partition("\n")
        if "arm64-v8a" not in processors or not level.isdigit() or int(level) < _OLDEST_ANDROID:
            raise DeviceError(
                f"{self._adb.name} has API level {level} on {processors or 'an unknown processor'}. "
                "Use a 64-bit Arm phone with Android 10 or later."
            )

    def _wait_for_player(self, progress: Progress, has_ended: Callable[[], bool]) -> Link | None:
        started, pause = time.monotonic(), 0.02
        while (waited := time.monotonic() - started) < _START_S:
            progress(STARTING, waited / _START_S)
            if (link := self.link()) or (waited > 0.5 and has_ended()):
                return link
            time.sleep(pause := min(2 * pause, 0.25))
        return None

    def _push(self, contents: bytes, name: str) -> None:
        """Unless it is there already."""
        path = f"{FOLDER}/{name}"
        there = self._adb.shell(f"mkdir -p {FOLDER}; sha256sum {path}")
        if hashlib.sha256(contents).hexdigest() in there:
            return
        try:
            self._adb.push(contents, path)
        except Unreachable:
            # adbd hangs up on a failed write. If it still answers, the link was not the cause.
            space = self._adb.shell(f"rm -f {path}; df -h /data/local/tmp")
            raise DeviceError(
                f"The player could not be copied to the phone. Its storage may be full: free some.\n{space}"
            ) from None

    def _start_headless(self, progress: Progress) -> Link:
        progress(STARTING, 0)
        self._push(built(EXECUTABLE).read_bytes(), EXECUTABLE)
        watch = (
            f"nohup ./{EXECUTABLE} store {SOCKET_NAME} {LINGER_MS} & "
            f'echo $! >pid; wait $!; echo "{_ENDED} $?."'
        )
        # A new shell, since a subshell of Android's mksh keeps copies of adb's pipes however it is
        # redirected, and adbd does not answer until they are closed.
        self._adb.shell(
            f"cd {FOLDER} || exit; trap '' HUP; sh -c {shlex.quote(watch)} </dev/null >log 2>&1 &"
        )
        try:
            if link := self._wait_for_player(
                progress, lambda: _ENDED in self._adb.shell(f"cat {FOLDER}/log")
            ):
                return link
            raise died("did not start", crash_log(self._adb, app=False))
        except BaseException:
            with suppress(DeviceError):
                self._adb.shell(_STOP_HEADLESS)
            raise

    def _connect_app(self, link: Link | None, progress: Progress) -> Link | None:
        progress(CONNECTING, 0.5)
        apk = build_apk(built(LIBRARY).read_bytes(), user_key())
        installed = self._adb.shell(f"pm path {PACKAGE}").partition("package:")[2].partition("\n")[0]
        current = installed and hashlib.sha256(apk).hexdigest() in self._adb.run("sha256sum", installed)
        if not current and (refusal := self._install(apk, progress)):
            self._note(
                f"The phone blocked the app's install ({refusal}), so it draws off screen. To see the scene "
                "on it, allow installs over USB in Developer options, and deploy again."
            )
            return link
        if link and not (current and link.welcome.is_app):
            link.close()
            link = None
        progress(STARTING, 0)
        answer = self._adb.shell(f"input keyevent KEYCODE_WAKEUP; am start -n {PACKAGE}/{ACTIVITY}")
        errors = "\n".join(re.findall(r"^Error: .*", answer, re.MULTILINE))
        if link := link or self._wait_for_player(progress, lambda: bool(errors)):
            return link
        why = errors or crash_log(self._adb)
        self._note(f"The app did not start, so the phone draws off screen.\n{why}".strip())
        self._adb.shell(f"am force-stop {PACKAGE}")
        return None

    def _install(self, apk: bytes, progress: Progress) -> str:
        """The phone's reason if it refuses, and otherwise nothing."""
        progress(INSTALLING, 0)
        self._push(apk, "app.apk")
        progress(INSTALLING, 0.3)
        install = f"pm install -r {FOLDER}/app.apk"
        try:
            answer = self._adb.shell(install, _INSTALL_S)
            if "INSTALL_FAILED_UPDATE_INCOMPATIBLE" in answer or "INSTALL_FAILED_VERSION_DOWNGRADE" in answer:
                self._note("The phone had another computer's copy of the app, which has been replaced.")
                answer = self._adb.shell(f"pm uninstall {PACKAGE} >/dev/null; {install}", _INSTALL_S)
        except Unreachable:
            answer = "nobody confirmed it on the phone"  # or the phone has gone, which the next line finds
        self._adb.shell(f"rm -f {FOLDER}/app.apk")
        return "" if "Success" in answer else answer.splitlines()[0] if answer else "it gave no reason"


def is_running(adb: Adb, pid: int) -> bool:
    """Waits a moment for a process that is on its way out. Its socket closes before it has gone."""
    alive = f"[ -d /proc/{pid:d} ]"
    return "yes" in adb.shell(f"for i in 1 2 3; do {alive} && sleep 0.1; done; {alive} && echo yes")


def crash_log(adb: Adb, app: bool = True, pid: int | None = None) -> str:
    """The player's last words, and Android's report of its crash. No other program's is included."""
    own = f"logcat -d -s {SOCKET_NAME} | tail -n 30" if app else f"sleep 0.1; tail -n 30 {FOLDER}/log"
    crashes = adb.shell("logcat -d -b crash -t 400")
    reports = re.split(r"^.*(?:\*\*\* ){8}.*$", crashes, flags=re.MULTILINE)
    wanted = rf"\bpid: {pid}\b" if pid else rf">>> ({re.escape(PACKAGE)}|\./{EXECUTABLE}) <<<"
    ours = [report for report in reports[1:] if re.search(wanted, report)]
    lines = [line for line in "".join(ours[-1:]).splitlines() if " DEBUG " in line]
    lines += _java_exception(crashes, pid) if app else []
    return "\n".join([adb.shell(f"({own}) 2>/dev/null"), *lines]).strip()


def _java_exception(crashes: str, pid: int | None) -> list[str]:
    """A library that does not load is reported so, and not as a crash of native code:

    01-02 03:04:05.678  4321  4321 E AndroidRuntime: Process: org.splatscope.player, PID: 4321
    """
    thrown = re.findall(rf"AndroidRuntime: Process: {re.escape(PACKAGE)}, PID: (\d+)", crashes)
    if not (pid or thrown):
        return []
    return re.findall(rf"^\S+ \S+ +{pid or thrown[-1]} +\d+ E AndroidRuntime: .*", crashes, re.MULTILINE)


def died(what: str, log: str) -> PlayerDied:
    ended = re.search(rf"{_ENDED} (\d+)", log)
    status = int(ended[1]) if ended else None
    crashed = status in _SIGNALS or "backtrace:" in log
    if crashed:
        cause = f"it crashed with {_SIGNALS.get(status or 0, 'a fatal signal')}. Run `splatscope doctor`"
    elif status in (None, _KILLED):
        cause = "it was closed or killed, as Android does when memory runs out. If so, prune the scene"
    else:
        cause = f"it ended with status {status}. Run `splatscope doctor`"
    return PlayerDied(f"The phone's player {what}: {cause}.\n{log}".strip(), log, crashed)


def remove_everything(adb: Adb, take_over: bool = False) -> None:
    """The app and the headless player, with their scenes. Exported apps are the user's, and stay."""
    if link := Launcher(adb, lambda note: None).running(take_over):
        link.close()
    adb.shell(f"{_STOP_HEADLESS}; rm -rf {FOLDER}; pm uninstall {PACKAGE}", _INSTALL_S)
    if left := adb.shell(f"ls -d {FOLDER} 2>/dev/null; pm path {PACKAGE}"):
        raise DeviceError(f"{adb.name} would not remove this: {left}. Uninstall Splatscope on the phone.")
