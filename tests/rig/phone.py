"""A stand-in phone: the real adb server and the real adbd, isolated as inside.py describes.

The only way in is the adb server's Unix socket, in a folder that only this user can enter.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from device.android.adb import Server
from device.errors import DeviceError
from tests.needs import missing
from tests.rig.build import ADBD_ROOT, ARM64_ROOT, SHELL_ROOT
from tests.rig.host import host_player

HERE = Path(__file__).parent
SERIAL = "emulator-5554"
"""The server finds an adbd on port 5555 by itself, and again after a break, as it does a phone on USB."""
_INHERITED = ("MESA_", "VK_", "LP_")
_TOYS = ("cat", "df", "grep", "ls", "mkdir", "rm", "sha256sum", "sleep", "tail")


def wait_until(condition, seconds=30, what="the condition"):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


class Rig:
    serial = SERIAL

    def __init__(self):
        self._adbd = next(ADBD_ROOT.glob("usr/lib/android-sdk/platform-tools/adbd"), None)
        lacking = [tool for tool in ("adb", "unshare", "ip") if not shutil.which(tool)]
        if not self._adbd or not SHELL_ROOT.exists() or lacking:
            missing(f"The rig needs {', '.join(lacking) or '`python -m tests.rig.build`'}")
        self._folder = tempfile.TemporaryDirectory(prefix="rig-")
        self.state = Path(self._folder.name, "state")
        """Files that the stand-ins read and write. Inside, it is $RIG."""
        for name in ("state", "root", "home", "toys"):
            Path(self._folder.name, name).mkdir()
        self.address = f"localfilesystem:{self._folder.name}/adb"
        self.server = Server(self.address)
        self._lock = threading.Lock()
        self._process = self._unshare(Path(self._folder.name))
        if self._request("run", "", "echo in") != "in\n":
            log = Path(self._folder.name, "log").read_text(encoding="utf-8")
            self.close()
            missing(f"The rig cannot be isolated here, so adbd is not started: {log}")
        self._adopt_androids_shell()
        self.reset()

    def _unshare(self, folder):
        environment = {name: value for name, value in os.environ.items() if name.startswith(_INHERITED)}
        environment |= {"PATH": f"{HERE / 'standins'}:{os.environ['PATH']}:/usr/sbin:/sbin", "ADB_MDNS": "0"}
        environment |= {"HOME": str(folder / "home"), "TMPDIR": str(folder), "RIG": str(self.state)}
        user = ["--map-root-user"] if os.getuid() else []
        command = ["unshare", *user, "-n", "-m", "-p", "-f", "--kill-child", "--mount-proc", sys.executable]
        command += ["-I", HERE / "inside.py", folder / "root", Path("/proc/self/ns/net").readlink()]
        with (folder / "log").open("w") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
            # In a session of its own, so that Ctrl+C reaches only the test, which then closes the rig.
            return subprocess.Popen(command, env=environment, bufsize=0, start_new_session=True, **pipes)

    def _adopt_androids_shell(self):
        """adbd runs /bin/sh, so mksh is mounted over it, in the rig's namespace alone."""
        programs = next(each for each in (SHELL_ROOT / "usr/bin", SHELL_ROOT / "bin") if each.is_dir())
        for name in _TOYS:
            Path(self._folder.name, "toys", name).symlink_to(programs / "toybox")
        assert self.sh(f"mount --bind {shlex.quote(str(programs / 'mksh'))} /bin/sh") == ""

    def _request(self, *request):
        with self._lock:
            try:
                self._process.stdin.write(json.dumps(request).encode() + b"\n")
            except BrokenPipeError:
                return None
            return json.loads(self._process.stdout.readline() or "null")

    def close(self):
        self._process.communicate()
        self._folder.cleanup()

    def reset(self):
        """A plugged-in phone with nothing on it, which blocks installs."""
        for pid in self.processes():
            self.sh(f"kill -9 {pid}")
        wait_until(lambda: not self.processes(), what="the last test's processes to end")
        self.sh('rm -rf /data/* "$RIG"/*; mkdir -p /data/local/tmp')
        self.limit_storage(4 << 30)
        self.screen(108, 240)
        self.player(host_player())
        self.plug_in()

    def sh(self, script):
        """Runs inside the rig, without adb."""
        return self._request("run", "", script).strip()

    def processes(self):
        """Command lines by pid, of everything that was started through adb."""
        listing = self.sh(
            'for p in $(grep -ls RIG_SHELL= /proc/[0-9]*/environ | cut -d/ -f3); do printf "%s " $p; '
            'tr "\\0\\n" "  " </proc/$p/cmdline; echo; done 2>/dev/null'
        )
        found = (line.partition(" ") for line in listing.splitlines())
        return {
            int(pid): line for pid, _, line in found if line.strip() and not line.startswith(str(self._adbd))
        }

    def files(self):
        return sorted(self.sh("find /data -type f").split())

    def log(self):
        """What the headless player and the app have printed."""
        return self.sh('cat /data/local/tmp/splatscope/log "$RIG/app.log" 2>/dev/null')

    def commands(self):
        """What the stand-ins were asked, oldest first."""
        log = self.state / "commands"
        return log.read_text(encoding="utf-8").splitlines() if log.exists() else []

    def adb(self):
        return self.server.phone(SERIAL)

    def _is_ready(self):
        try:
            return any(phone.ready and phone.serial == SERIAL for phone in self.server.phones())
        except DeviceError:
            return False

    def plug_in(self):
        """Starts whichever of adbd and the adb server is not running."""
        libraries = ":".join(f"{each}:{each}/android" for each in ADBD_ROOT.glob("usr/lib/*-linux-gnu"))
        settings = f'RIG_SHELL=1 PATH="$TMPDIR/toys:$PATH" LD_LIBRARY_PATH={shlex.quote(libraries)}'
        self._request("start", "adbd", f"export {settings}; exec {shlex.quote(str(self._adbd))}")
        wait_until(lambda: ":15B3 " in self.sh("cat /proc/net/tcp /proc/net/tcp6 | grep ' 0A '"), what="adbd")
        # Without USB, so that a real phone on this computer is never seen.
        self._request("start", "server", f"ADB_USB=0 exec adb -L {shlex.quote(self.address)} server nodaemon")
        wait_until(lambda: self._is_ready() or self._announce(), what="the phone to be listed")

    def _announce(self):
        """As an emulator does when it starts. The server's own search gives up after a minute."""
        with suppress(DeviceError), self.server.make_connection() as connection:
            connection.send_command("host:emulator:5555")
        time.sleep(0.1)

    def unplug(self):
        self._request("stop", "adbd", "")
        wait_until(lambda: not self._is_ready(), what="the phone to go")

    def stop_server(self):
        self._request("stop", "server", "")
        Path(self._folder.name, "adb").unlink(missing_ok=True)

    def limit_storage(self, size):
        assert self.sh(f"mount --options-mode ignore -o remount,size={size} /data") == ""

    def screen(self, width, height):
        (self.state / "screen").write_text(f"Physical size: {width}x{height}\n", encoding="utf-8")

    def _script(self, name, words, environment):
        settings = [f"{variable}={value}" for variable, value in environment.items()]
        line = shlex.join(["env", *settings, *map(str, words)])
        (self.state / name).write_text(f'exec {line} "$@"\n', encoding="utf-8")

    def player(self, executable, **environment):
        """This computer's processor cannot run the pushed player, so this runs in its place."""
        self._script("player", [executable], environment)

    def player_under_qemu(self):
        """The pushed player itself."""
        if not (ARM64_ROOT / "system").exists() or not shutil.which("qemu-aarch64"):
            missing("The arm64 player needs qemu-user and `python -m tests.rig.build`")
        inside = [f"LD_LIBRARY_PATH={ARM64_ROOT}/system/lib64:{ARM64_ROOT}/usr/lib/aarch64-linux-gnu"]
        inside += [f"VK_DRIVER_FILES={next(ARM64_ROOT.glob('usr/share/vulkan/icd.d/lvp_icd*.json'))}"]
        inside += ["GALLIVM_PERF=nopt"]  # LLVM is slow to optimise under emulation
        settings = [word for setting in inside for word in ("-E", setting)]
        self._script(
            "player", ["qemu-aarch64", "-cpu", "cortex-a76", "-L", ARM64_ROOT, *settings, "./player"], {}
        )

    def app(self, *command, **environment):
        """Allows installs. `am start` then runs this command, in the app's private folder."""
        self._script("app", command, environment)
