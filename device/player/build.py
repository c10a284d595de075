"""Builds the player for arm64 Android with ziglang, and no NDK.

A wheel carries the result in `built/`. A checkout builds it on demand, under `build/`.
"""

import hashlib
import importlib.util
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from device.errors import UserError
from device.wire_header import wire_header

SOURCES = Path(__file__).parent
EXECUTABLE = "player"
LIBRARY = "libsplatscope.so"
C_FLAGS = ("-std=gnu11", "-Wall", "-Wextra", "-Werror", "-Wno-unused-parameter", "-fno-math-errno")

_BUILT = SOURCES / "built"
_CACHE = SOURCES.parents[1] / "build" / "player"
_TARGET = ("-target", "aarch64-linux-android.29", "-mcpu=cortex_a53")  # plain Armv8.0, as the ABI has it
_FREESTANDING = ("-nostdlib", "-ffreestanding", "-fPIC", "-fno-stack-protector", "-fno-sanitize=undefined")
_PAGES = ("-z", "max-page-size=16384", "-z", "common-page-size=16384")  # the second is for RELRO's end
_LINK = (*_PAGES, "-z", "now", "-z", "relro", "--no-undefined", "--eh-frame-hdr", "--fix-cortex-a53-843419")
_VULKAN_EXTENSIONS = (
    "VK_KHR_shader_float16_int8,VK_EXT_subgroup_size_control,VK_KHR_surface,VK_KHR_swapchain,"
    "VK_KHR_android_surface,VK_EXT_headless_surface,VK_GOOGLE_display_timing"
)


def core_sources() -> list[Path]:
    """What the headless player and the app share."""
    return sorted(set(SOURCES.glob("*.c")) - {SOURCES / "headless.c"})


def app_sources() -> list[Path]:
    return sorted(SOURCES.glob("app/*.c"))


def digest_of(files: Iterable[Path], *texts: str) -> str:
    parts = [*texts, *(file.read_text(encoding="utf-8") for file in files)]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


@cache
def build_id() -> bytes:
    """Names this exact player and protocol in the handshake."""
    return bytes.fromhex(digest_of(sorted(SOURCES.glob("*.[ch]")), wire_header()))


def built(name: str) -> Path:
    """EXECUTABLE or LIBRARY, built now if this is a checkout and its sources have changed."""
    if _BUILT.is_dir():
        return _BUILT / name
    app = sorted(SOURCES.glob("app/*.[ch]")) if name == LIBRARY else []
    key = digest_of([Path(__file__), *app], build_id().hex())
    return cached(f"{name}-{key[:16]}", lambda folder: _link(name, folder)) / name


def build_for_wheel(folder: Path) -> dict[str, str]:
    """Builds both into `folder`. Returns each file's path in the wheel, by its path on disk."""
    folder.mkdir(parents=True, exist_ok=True)
    return {str(_link(name, folder)): f"device/player/built/{name}" for name in (EXECUTABLE, LIBRARY)}


def cached(name: str, make: Callable[[Path], object]) -> Path:
    """The build folder of this name, which `make` fills once. Processes may race for it."""
    folder = _CACHE / name
    if not folder.is_dir():
        _CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=_CACHE) as scratch:
            partial = Path(scratch, name)
            partial.mkdir()
            make(partial)
            try:
                partial.rename(folder)
            except OSError:
                if not folder.is_dir():
                    raise
    return folder


def include_flags(sources: Iterable[Path]) -> list[str]:
    """For the player's own headers and the generated ones, with a loader for the calls in `sources`."""
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    calls = " ".join(f"X({name})" for name in sorted(set(re.findall(r"\b(vk[A-Z]\w+)\(", text))))
    headers = {
        "wire.h": wire_header(),
        "build.h": f"#define BUILD_ID {{ {', '.join(map(str, build_id()))} }}\n"
        f"#define VULKAN_CALLS(X) {calls}\n",
    }

    def write(folder: Path) -> None:
        for name, contents in headers.items():
            (folder / name).write_text(contents, encoding="utf-8")

    def generate_vulkan(folder: Path) -> None:
        api = ("--api", "vulkan=1.1", "--extensions", _VULKAN_EXTENSIONS)
        _tool("glad", *api, "--reproducible", "--quiet", "--out-path", folder, "c")

    vulkan = cached(f"vulkan-{digest_of([], _VULKAN_EXTENSIONS)[:16]}", generate_vulkan)
    generated = cached(f"headers-{digest_of([], *headers.values())[:16]}", write)
    return [f"-I{SOURCES}", f"-I{generated}", f"-I{vulkan / 'include'}"]


def _tool(module: str, *arguments: str | Path) -> None:
    if importlib.util.find_spec(module) is None:
        raise UserError(
            "The phone's player is not built yet. Run `pip install ziglang glad2`, and try again."
        )
    done = subprocess.run([sys.executable, "-m", module, *arguments], capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"The phone's player did not build:\n{done.stdout}{done.stderr}")


def compile_arm64(source: Path, folder: Path, *flags: str) -> Path:
    result = folder / f"{source.parent.name}-{source.stem}.o"
    _tool("ziglang", "cc", *_TARGET, *_FREESTANDING, "-O2", "-g0", *flags, "-c", source, "-o", result)
    return result


def link_arm64(result: Path, *arguments: str | Path) -> Path:
    _tool("ziglang", "ld.lld", *_LINK, *arguments, "-o", result)
    return result


def _declared(headers: Iterable[Path]) -> dict[str, list[str]]:
    """The functions under each line such as `// from libc.so`, by library."""
    functions: dict[str, list[str]] = {}
    for header in headers:
        _, *sections = re.split(r"^// from (\S+\.so)$", header.read_text(encoding="utf-8"), flags=re.M)
        for library, text in zip(sections[::2], sections[1::2], strict=True):
            found = re.findall(r"^(?!typedef|static)\w[\w *]*?\b(\w+)\((?!\*)", text, flags=re.M)
            functions.setdefault(library, []).extend(found)
    return functions


def _stubs(headers: Iterable[Path]) -> list[Path]:
    """Empty stand-ins for Android's libraries, which give the linker their names and symbols."""
    libraries = _declared(headers)

    def make(folder: Path) -> None:
        for library, functions in libraries.items():
            source = folder / f"{library}.c"
            source.write_text("".join(f"void {name}(void) {{}}\n" for name in sorted(set(functions))))
            link_arm64(folder / library, "-shared", "-soname", library, compile_arm64(source, folder, "-w"))

    folder = cached(f"stubs-{digest_of([], repr(libraries))[:16]}", make)
    return [folder / library for library in libraries]


def _link(name: str, folder: Path) -> Path:
    is_app = name == LIBRARY
    sources = core_sources() + (app_sources() if is_app else [SOURCES / "headless.c"])
    stubs = _stubs(sorted(SOURCES.glob("**/*.h" if is_app else "*.h")))
    flags = (*C_FLAGS, "-fvisibility=hidden", "-funwind-tables", *include_flags(sources))
    kind = ("-shared", "-soname", name) if is_app else ("-pie", "--dynamic-linker", "/system/bin/linker64")
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(4) as pool:
        objects = list(pool.map(lambda source: compile_arm64(source, Path(scratch), *flags), sources))
        return link_arm64(folder / name, *kind, *objects, *stubs)
