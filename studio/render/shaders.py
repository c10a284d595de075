"""Building SPIR-V from the GLSL in shaders/, and loading it.

A source is NAME.comp, NAME.vert or NAME.frag, and may include the .glsl files beside it. A line such as
`// variants: HALF, HALF+SUBGROUP` lists the sets of macros that it is built with, besides none.
The output is committed, with a hash of its sources: compilers differ in their bytes, so comparing
those would call a file stale on every other computer.

`python -m studio.render.shaders [NAME ...]` rebuilds what is stale.
"""

import hashlib
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

from device.errors import UserError
from studio.files import SHADERS, atomic_write

_STAGES = (".comp", ".vert", ".frag")
_FLAGS = ("--target-env=vulkan1.1", "-O")
_INCLUDE = re.compile(r'^\s*#\s*include\s+"([\w.-]+)"', re.MULTILINE)
_VARIANTS = re.compile(r"^//\s*variants:(.*)$", re.MULTILINE)


class Spirv(Protocol):
    """Gives the SPIR-V of a source, such as "blend.comp", built with some macros in any order."""

    def __call__(self, name: str, /, *defines: str) -> bytes: ...


def spirv(name: str, /, *defines: str) -> bytes:
    """The committed SPIR-V."""
    path = _output(SHADERS, name, defines)
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise UserError(
            f"{path} has not been built. Check the `// variants:` line of {name}, "
            "and run `python -m studio.render.shaders`."
        ) from None


def compiler(folder: Path = SHADERS) -> Spirv:
    """Follows the sources in `folder` as they are at each call, and compiles only those that were edited.

    A source or include that `folder` lacks is taken from the product's own, so it may hold one file.
    """
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Name the folder that holds the edited shaders.")
    compiled: dict[tuple[str, tuple[str, ...]], tuple[str, bytes]] = {}

    def current(name: str, /, *defines: str) -> bytes:
        digest, key = source_hash(name, folder), (name, tuple(sorted(defines)))
        if digest == _built_hash(SHADERS, name) and _output(SHADERS, name, defines).exists():
            return spirv(name, *defines)
        if key not in compiled or compiled[key][0] != digest:
            compiled[key] = digest, compile_source(name, defines, folder)
        return compiled[key][1]

    return current


def compile_source(name: str, defines: Iterable[str] = (), folder: Path = SHADERS) -> bytes:
    glslc = shutil.which("glslc")
    if glslc is None:
        raise UserError(
            f"{name} was edited, and glslc is not installed to compile it. "
            "Install it with `sudo apt install glslc`, `brew install shaderc` or the Vulkan SDK."
        )
    command = [glslc, *_FLAGS, *(f"-D{define}" for define in defines), name, "-o", "out.spv"]
    with tempfile.TemporaryDirectory() as gathered:
        for each, text in _texts(name, folder).items():
            Path(gathered, each).write_text(text, encoding="utf-8")
        done = subprocess.run(command, cwd=gathered, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise UserError(f"{name} does not compile:\n{done.stderr.strip()}")
        return Path(gathered, "out.spv").read_bytes()


def source_hash(name: str, folder: Path = SHADERS) -> str:
    """Covers the source, all that it includes and the compiler's flags, whatever the line endings."""
    texts = "".join(f"\0{each}\0{text}" for each, text in _texts(name, folder).items())
    return hashlib.sha256((" ".join(_FLAGS) + texts).encode()).hexdigest()


def sources(folder: Path = SHADERS) -> list[str]:
    return sorted(path.name for path in folder.iterdir() if path.suffix in _STAGES)


def variants(name: str, folder: Path = SHADERS) -> list[tuple[str, ...]]:
    listed = ",".join(_VARIANTS.findall(_text(name, folder))).split(",")
    return [(), *(tuple(each.replace("+", " ").split()) for each in listed if each.strip())]


def is_stale(name: str, folder: Path = SHADERS) -> bool:
    wanted = {_output(folder, name, defines) for defines in variants(name, folder)}
    return source_hash(name, folder) != _built_hash(folder, name) or wanted != _outputs(folder, name)


def orphans(folder: Path = SHADERS) -> list[Path]:
    """Built files whose source is gone."""
    prefixes = tuple(f"{name}." for name in sources(folder))
    built = (path for path in folder.glob("spirv/*") if path.suffix in (".spv", ".sha256"))
    return sorted(path for path in built if not path.name.startswith(prefixes))


def build(name: str, folder: Path = SHADERS) -> None:
    """Replace the built files of one source, unless one of its variants fails to compile."""
    digest = source_hash(name, folder)
    files = {
        _output(folder, name, each): compile_source(name, each, folder) for each in variants(name, folder)
    }
    files[_hash_file(folder, name)] = f"{digest}\n".encode()
    (folder / "spirv").mkdir(exist_ok=True)
    for unlisted in _outputs(folder, name) - files.keys():
        unlisted.unlink()
    for path, contents in files.items():
        with atomic_write(path) as file:
            file.write(contents)


def _texts(name: str, folder: Path) -> dict[str, str]:
    """A source and all that it includes."""
    names, texts = [name], {}
    for each in names:
        if each not in texts:
            texts[each] = _text(each, folder)
            names += _INCLUDE.findall(texts[each])
    return texts


def _text(name: str, folder: Path) -> str:
    path = folder / name if (folder / name).exists() else SHADERS / name
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except FileNotFoundError:
        raise UserError(f"There is no shader source {name} in {folder}. Check the name.") from None


def _output(folder: Path, name: str, defines: Iterable[str]) -> Path:
    return folder / "spirv" / ".".join([name, *sorted(defines), "spv"])


def _outputs(folder: Path, name: str) -> set[Path]:
    return set(folder.glob(f"spirv/{name}.*spv"))


def _hash_file(folder: Path, name: str) -> Path:
    return folder / "spirv" / f"{name}.sha256"


def _built_hash(folder: Path, name: str) -> str | None:
    path = _hash_file(folder, name)
    return path.read_text(encoding="utf-8").strip() if path.exists() else None


def main(names: list[str]) -> int:
    status = 0
    for name in [Path(name).name for name in names] or sources():
        try:
            if is_stale(name):
                build(name)
                print(f"built {name}")
        except UserError as error:
            print(error, file=sys.stderr)
            status = 2
    for path in [] if names else orphans():
        path.unlink()
        print(f"removed {path.name}")
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
