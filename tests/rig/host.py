"""The player's C, built for this computer with gcc."""

import shutil
import subprocess

from device.player import build
from tests.needs import missing

SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")


def gcc(name, sources, *flags):
    """Built once for each state of the sources, their headers and the flags."""
    if not shutil.which("gcc"):
        missing("gcc is not installed")
    headers = sorted({header for source in sources for header in source.parent.glob("*.h")})
    flags = (*build.C_FLAGS, "-Wno-unused-result", "-O1", "-g", *build.include_flags(sources), *flags)

    def make(folder):
        command = ["gcc", *sources, *flags, "-lm", "-ldl", "-pthread", "-o", folder / name]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    key = build.digest_of([*sources, *headers], *map(str, flags))
    return build.cached(f"host-{name}-{key[:16]}", make) / name


def host_build(name, sources, *flags):
    """The player's core with these sources."""
    return gcc(name, [*build.core_sources(), *sources], *flags)


def host_player(*flags):
    return host_build("player", [build.SOURCES / "headless.c"], *flags)
