"""The committed SPIR-V is current, and edited sources are compiled at run time."""

import re
import shutil

import pytest

from device.errors import UserError
from studio.files import SHADERS
from studio.render import shaders, tiles
from studio.render.constants import BIN, Shade
from tests.needs import missing

SOURCE = """#version 450
// variants: A, B+A
#include "outer.glsl"
layout(binding = 0) buffer Out { uint word; };
void main() {
#ifdef B
    word = VALUE;
#endif
}
"""


@pytest.fixture
def folder(tmp_path):
    if not shutil.which("glslc"):
        missing("glslc is not installed")
    return tmp_path


@pytest.fixture
def built(folder):
    (folder / "k.comp").write_text(SOURCE)
    (folder / "outer.glsl").write_text('#include "inner.glsl"\n')
    (folder / "inner.glsl").write_text("const uint VALUE = 1u;\n")
    shaders.build("k.comp", folder)
    return folder


def spv_names(folder):
    return sorted(path.name for path in folder.glob("spirv/*.spv"))


def test_the_committed_spirv_is_current():
    stale = [name for name in shaders.sources() if shaders.is_stale(name)]
    assert (stale, shaders.orphans()) == ([], []), "run `python -m studio.render.shaders`"


def test_the_numbers_that_python_sizes_buffers_by_are_the_shaders():
    text = "".join(path.read_text(encoding="utf-8") for path in SHADERS.glob("*.glsl"))
    glsl = {
        name: int(value) for name, value in re.findall(r"^const uint (?:SHADE_)?(\w+) = (\d+)u;", text, re.M)
    }
    python = {
        "BIN": BIN,
        "BAND_BINS": tiles._BAND_BINS,
        "MOST_PARTIALS": tiles._MOST_PARTIALS,
        **Shade.__members__,
    }
    assert {name: glsl[name] for name in python} == python


def test_each_listed_variant_is_built_with_its_macros(built):
    assert spv_names(built) == ["k.comp.A.B.spv", "k.comp.A.spv", "k.comp.spv"]
    assert (built / "spirv/k.comp.A.B.spv").read_bytes() == shaders.compiler(built)("k.comp", "B", "A")
    assert (built / "spirv/k.comp.A.B.spv").read_bytes() != (built / "spirv/k.comp.A.spv").read_bytes()
    (built / "k.comp").write_text(SOURCE.replace("A, B+A", "B"))
    shaders.build("k.comp", built)
    assert spv_names(built) == ["k.comp.B.spv", "k.comp.spv"]


def test_what_makes_a_shader_stale(built):
    (built / "k.comp").write_bytes(b"\xef\xbb\xbf" + SOURCE.replace("\n", "\r\n").encode())
    assert not shaders.is_stale("k.comp", built)
    (built / "inner.glsl").write_text("const uint VALUE = 2u;\n")
    assert shaders.is_stale("k.comp", built)
    shaders.build("k.comp", built)
    (built / "spirv/k.comp.A.spv").unlink()
    assert shaders.is_stale("k.comp", built)
    (built / "k.comp").unlink()
    assert len(shaders.orphans(built)) == 3


def test_an_error_names_its_line_and_keeps_the_last_good_build(built):
    (built / "k.comp").write_text(SOURCE.replace("VALUE", "typo"))
    before = {path: path.read_bytes() for path in built.glob("spirv/*")}
    with pytest.raises(UserError, match=r"k\.comp:7: error: 'typo'"):
        shaders.build("k.comp", built)
    assert {path: path.read_bytes() for path in built.glob("spirv/*")} == before


def test_a_folder_with_one_edited_include_changes_the_shaders_that_use_it(folder):
    current = shaders.compiler(folder)
    text = (SHADERS / "canvas.glsl").read_text()
    versions = {current("read.comp")}
    for factor in ("0.5", "0.25"):
        (folder / "canvas.glsl").write_text(text.replace("return sum.rgb", f"return {factor} * sum.rgb"))
        versions.add(current("read.comp"))
    assert len(versions) == 3
    assert current("present.vert") == shaders.spirv("present.vert")


def test_an_edited_include_wins_also_inside_an_unedited_one(folder):
    (folder / "frame.glsl").write_text((SHADERS / "frame.glsl").read_text() + "#error edited\n")
    with pytest.raises(UserError, match="edited"):
        shaders.compiler(folder)("read.comp")


def test_only_an_edited_shader_needs_a_compiler(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert shaders.compiler(tmp_path)("read.comp") == shaders.spirv("read.comp")
    (tmp_path / "read.comp").write_text(SOURCE.replace("#include", "//"))
    with pytest.raises(UserError, match="glslc is not installed"):
        shaders.compiler(tmp_path)("read.comp")
