"""Data flows one way, from files to plans to devices to figures to the user, and imports follow it."""

import ast
import importlib.util
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

# A module may import its own layer and those above it in this list. The longest name that fits decides,
# and studio.deploy_trust counts as part of studio.deploy.
LAYERS = [
    ["device"],
    ["device.local", "device.android"],
    ["studio"],
    ["studio.scene", "studio.cameras"],
    ["studio.render"],
    ["studio.project", "studio.deploy", "studio.navigation"],
    ["studio.doctor", "studio.export_apk"],
    ["studio.measure", "studio.cameras.align"],
    ["studio.ui"],
    ["studio.cli"],
    ["splatscope"],
    ["scripts", "tests"],
]
DEPTHS = {name: depth for depth, names in enumerate(LAYERS) for name in names}
# These two are plain values and arithmetic, which any layer of the studio may use.
DEPTHS["studio.render.settings"] = DEPTHS["studio.measure.metrics"] = DEPTHS["studio"]

ONLY_IMPORTED_BY = {
    "PySide6": "studio.ui",
    "shiboken6": "studio.ui",
    "pyqtgraph": "studio.ui",
    "qtawesome": "studio.ui",
    "studio.ui": ("studio.ui", "studio.cli.open"),
    "vulkan": "device.local",
    "adbutils": "device.android",
    "click": "studio.cli",
    "plyfile": (),  # it is under the GPL
}


def within(module, packages):
    packages = [packages] if isinstance(packages, str) else packages
    return any(module == package or module.startswith(f"{package}.") for package in packages)


def depth(module):
    fitting = [name for name in DEPTHS if within(module, name) or module.startswith(f"{name}_")]
    return DEPTHS[max(fitting, key=len)] if fitting else -1


def imported(source, package):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)


def wrong_imports(module, source):
    return [
        f"{module} imports {name}"
        for name in imported(source, module.rpartition(".")[0])
        if depth(name) > depth(module)
        or any(within(name, held) and not within(module, users) for held, users in ONLY_IMPORTED_BY.items())
    ]


def test_imports_point_one_way():
    files = [ROOT / "splatscope.py", *ROOT.glob("studio/**/*.py"), *ROOT.glob("device/**/*.py")]
    modules = {".".join(file.relative_to(ROOT).with_suffix("").parts): file for file in files}
    assert "device.plan" in modules
    wrong = [line for name, file in modules.items() for line in wrong_imports(name, file.read_text("utf-8"))]
    assert wrong == []


@pytest.mark.parametrize(
    ("module", "source"),
    [
        ("device.android.adb", "from studio import files"),
        ("device.plan", "import device.local.executor"),
        ("studio.render.renderer", "def late():\n    from PySide6 import QtCore"),
        ("studio.scene.read", "from ..render.renderer import Renderer"),
        ("studio.cli.bench", "from studio.ui import theme"),
        ("studio.measure.bench", "from tests.scenes import random_scene"),
    ],
)
def test_a_wrong_import_is_found(module, source):
    assert wrong_imports(module, source)
