"""Installs what a checkout lacks, after saying so: system packages with apt, Python packages into .venv.

    python3 scripts/prepare.py run|test|rig

Each level includes the one before. This runs before anything is installed, so it needs only the standard
library. Without apt it installs the Python packages alone.
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
_OLDEST = (3, 15)

_VULKAN = "libvulkan1 mesa-vulkan-drivers"
# What PySide6's own libraries link to, and a font.
_QT = (
    "libegl1 libgl1 libglib2.0-0 libdbus-1-3 libfontconfig1 fonts-dejavu-core libgssapi-krb5-2 "
    "libwayland-cursor0 libx11-xcb1 libxkbcommon-x11-0 libxcb-cursor0 libxcb-icccm4 libxcb-keysyms1 "
    "libxcb-randr0 libxcb-shape0 libxcb-sync1 libxcb-xfixes0"
)
_SYSTEM_PACKAGES = {
    "run": f"{_VULKAN} {_QT} ca-certificates adb",
    "test": "vulkan-validationlayers glslc gcc libc6-dev xvfb xauth xdotool",
    "rig": "qemu-user util-linux mount iproute2 debian-archive-keyring chromium-common apksigner zipalign "
    "aapt android-platform-frameworks-native-headers android-libnativehelper-dev android-framework-res",
}
_LEVELS = list(_SYSTEM_PACKAGES)


def prepare(level: str) -> None:
    """Does nothing when this level has been prepared with the same lists before."""
    if sys.version_info < _OLDEST:
        sys.exit(
            f"Splatscope needs Python {_OLDEST[0]}.{_OLDEST[1]} or later, "
            f"and this is {sys.version.split()[0]}. docs/install.md says how to get it."
        )
    lists = (ROOT / "pyproject.toml").read_bytes() + repr((_SYSTEM_PACKAGES, ROOT)).encode()
    stamps = [VENV / f"prepared-{name}-{hashlib.sha256(lists).hexdigest()[:16]}" for name in _LEVELS]
    count = _LEVELS.index(level) + 1
    if stamps[count - 1].exists() and PYTHON.exists():
        return
    if sys.platform == "linux" and shutil.which("apt-get"):
        packages = " ".join(_SYSTEM_PACKAGES[name] for name in _LEVELS[:count]).split()
        if importlib.util.find_spec("ensurepip") is None:
            packages.append(f"python3.{sys.version_info.minor}-venv")
        _install_system_packages(packages)
    _install_python_packages("player" if level == "run" else "dev")
    for stamp in stamps[:count]:
        stamp.touch()


def hand_over(*arguments: str | Path) -> None:
    """Run the environment's Python in this process's place."""
    command = [str(part) for part in (PYTHON, *arguments)]
    if sys.platform == "darwin":  # whose dlopen no longer looks where the Vulkan SDK and Homebrew install
        os.environ.setdefault("DYLD_FALLBACK_LIBRARY_PATH", "/usr/local/lib:/opt/homebrew/lib:/usr/lib")
    if os.name == "nt":  # where exec returns to the shell at once
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


def _install_system_packages(wanted: list[str]) -> None:
    installed = _installed()
    absent = [name for name in wanted if name not in installed]
    if not absent:
        return
    _say(f"Installing these system packages with apt: {' '.join(absent)}")
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    if as_root and not shutil.which("sudo"):
        sys.exit(f"That needs root, and there is no sudo. As root, run: apt-get install {' '.join(absent)}")
    # One unreachable source fails the update, though the others may have all that is needed.
    subprocess.run([*as_root, "apt-get", "update", "-qq"], stdout=sys.stderr)
    install = ["apt-get", "install", "-qq", "--no-install-recommends"]
    _run(*as_root, "env", "DEBIAN_FRONTEND=noninteractive", *install, *absent)


def _installed() -> set[str]:
    """With the names that packages provide, since newer releases renamed libglib2.0-0 and others."""
    query = ["dpkg-query", "--show", "--showformat", "${db:Status-Status} ${Package} ${Provides}\n"]
    rows = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
    return {name for row in rows if row.startswith("installed ") for name in row.replace(",", " ").split()}


def _install_python_packages(extra: str) -> None:
    _say(f"Installing Splatscope's Python packages into {VENV}. This takes a few minutes, once.")
    too_old = f"import sys; sys.exit(sys.version_info < {_OLDEST})"
    if PYTHON.exists() and subprocess.call([PYTHON, "-c", too_old]):
        _say(f"{VENV} belongs to an older Python, so it is made anew.")
        shutil.rmtree(VENV)
    if not (PYTHON.exists() and any(PYTHON.parent.glob("pip*"))):
        _run(sys.executable, "-m", "venv", VENV)
    _run(PYTHON, "-m", "pip", "install", "--quiet", "--editable", f"{ROOT}[{extra}]")


def _run(*command: str | Path) -> None:
    if subprocess.run(command, stdout=sys.stderr).returncode:
        sys.exit(f"This failed, for the reason above: {' '.join(map(str, command))}")


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2 or sys.argv[1] not in _LEVELS:
        sys.exit(__doc__)
    prepare(sys.argv[1])
