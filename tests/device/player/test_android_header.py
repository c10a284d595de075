"""Holds the app's hand-written declarations to Android's own headers. A link stub cannot do that."""

import re
import subprocess

import pytest

from device.player.build import LIBRARY, SOURCES, built
from tests.device.android.tools import tool
from tests.rig.activity.build import android_includes

HEADER = (SOURCES / "app" / "android.h").read_text(encoding="utf-8")


def proof(header):
    """C that compiles only if `header` agrees with Android's, and how many facts it checks."""
    lines = [f"#include <android/{name}.h>" for name in ("native_activity", "sensor", "window")]
    lines += ["#include <stddef.h>", *re.findall(r"^typedef .*;$", header, re.M)]
    facts = [f"{name} == {value}" for name, value in re.findall(r"^    (A[A-Z_]+) = (.+),$", header, re.M)]
    for name, body in re.findall(r"^struct (\w+) \{$(.*?)^\};$", header, re.M | re.S):
        ours, theirs = f"struct our_{name}", f"struct {name}"
        lines.append(f"{ours} {{{body}}};")
        facts.append(f"sizeof({ours}) == sizeof({theirs})")
        for line in body.strip().splitlines():
            member = re.search(r"(\w+)(\)\(|\[|;)", line)[1]
            if not member.startswith("unused"):
                facts.append(f"offsetof({ours}, {member}) == offsetof({theirs}, {member})")
                types = ", ".join(f"__typeof__((({it} *)0)->{member})" for it in (ours, theirs))
                facts.append(f"__builtin_types_compatible_p({types})")
    prototypes = header.partition("// from libandroid.so")[2]
    # Each must be Android's own before ours is seen, and C then refuses a second declaration that differs.
    facts += [f"sizeof(&{name})" for name in re.findall(r"^\w[\w *]*?\b(\w+)\(", prototypes, re.M)]
    lines += [f'_Static_assert({fact}, "");' for fact in facts]
    return "\n".join([*lines, prototypes]), len(facts)


def check(header, folder):
    source, facts = proof(header)
    (folder / "proof.c").write_text(source, encoding="utf-8")
    tool("gcc", "-fsyntax-only", *android_includes(), folder / "proof.c")
    return facts


def test_every_declaration_is_androids_own(tmp_path):
    assert check(HEADER, tmp_path) > 130


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("float AMotionEvent_getX", "double AMotionEvent_getX"),
        ("AAsset_close(", "AAsset_shut("),
        ("KEEP_SCREEN_ON = 0x80", "KEEP_SCREEN_ON = 0x40"),
        ("    void (*onStop)(ANativeActivity *);\n", ""),
        ("int32_t sdkVersion", "float sdkVersion"),
        ("unused34[27]", "unused34[26]"),
    ],
)
def test_a_wrong_declaration_would_be_caught(tmp_path, right, wrong):
    assert right in HEADER
    with pytest.raises(subprocess.CalledProcessError):
        check(HEADER.replace(right, wrong), tmp_path)


def test_the_arm64_library_is_one_that_android_can_load():
    elf = tool("readelf", "--wide", "--dyn-syms", "--dynamic", "--segments", built(LIBRARY))
    assert re.findall(r"GLOBAL +DEFAULT +\d+ (\w+)", elf) == ["ANativeActivity_onCreate"]
    assert set(re.findall(r"NEEDED.*\[lib(\w+)\.so\]", elf)) == {"android", "c", "dl", "log", "m"}
    assert set(re.findall(r"^ +LOAD .* (\w+)$", elf, re.M)) == {"0x4000"}
    _, start, _, _, size = re.search(r"GNU_RELRO(.*)", elf)[1].split()[:5]
    assert (int(start, 16) + int(size, 16)) % 0x4000 == 0
    assert not re.search(r"^ +TLS |TEXTREL", elf, re.M)
