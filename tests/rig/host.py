"""The player's C, built for this computer with gcc."""

import shutil
import subprocess
from pathlib import Path

from device.player import build
from tests.needs import missing

HERE = Path(__file__).parent
CRASHES_THE_COMPILER, REFUSED, LOSES_THE_DEVICE = 0xC0DE, 0xBAD, 0x1057  # see drivers/null.c
VALIDATION = {
    "VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation",
    "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
}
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


def windowless_app(*flags):
    return host_build("windowless", [HERE / "windowless.c"], *flags)


def driver(name, *flags):
    """The environment that gives a player this stand-in from drivers/ as its Vulkan library."""
    library = gcc("libvulkan.so.1", [HERE / "drivers" / f"{name}.c"], "-shared", "-fPIC", *flags)
    real = subprocess.run(["gcc", "-print-file-name=libvulkan.so.1"], capture_output=True, text=True).stdout
    return {"LD_LIBRARY_PATH": library.parent, "REAL_VULKAN": real.strip()}
