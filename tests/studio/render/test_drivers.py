"""Every way of drawing is right at each subgroup size, and the baseline on a second driver.

A driver reads its settings once, so each case is a process: this file, run as a script.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from device.limits import ONEPLUS_12R
from device.local.executor import LocalDevice
from device.local.instance import GPU_VARIABLE
from studio.render.selftest import candidates, name_of, self_test
from studio.render.settings import Settings
from tests.needs import missing

ROOT = Path(__file__).parents[3]
SWIFTSHADER = Path("/usr/lib/chromium/vk_swiftshader_icd.json")  # from Debian's chromium-common


def report():
    with LocalDevice(validate=True) as device:
        ways = {name_of(each): (each, ONEPLUS_12R) for each in candidates(device.limits.within(ONEPLUS_12R))}
        if device.name.startswith("llvmpipe"):
            ways["tiles/gpu/subgroup"] = Settings(variant="subgroup"), None
        if device.limits.subgroup_size == 16:
            # At this width lavapipe crashes compiling the blender for any triangle, in Mesa 22 and 26 alike.
            ways = {name: way for name, way in ways.items() if name.startswith("tiles")}
            ways["tiles/cpu/baseline"] = Settings(sort="cpu", variant="baseline"), ONEPLUS_12R
        faults = {name: self_test(device, *way).reason for name, way in ways.items()}
    return {"lanes": device.limits.subgroup_size, "faults": faults, "validation": device.validation_messages}


def report_on(gpu, manifest=None, **variables):
    if manifest:
        if not manifest.exists():
            missing(f"{manifest} is not installed")
        variables |= dict.fromkeys(("VK_DRIVER_FILES", "VK_ICD_FILENAMES"), str(manifest))
    environment = {**os.environ, "PYTHONPATH": str(ROOT), GPU_VARIABLE: gpu, **variables}
    done = subprocess.run(
        [sys.executable, __file__], env=environment, capture_output=True, text=True, timeout=300
    )
    if "No GPU is named" in done.stderr:
        missing(f"{gpu} is not installed")
    assert done.returncode == 0, done.stderr
    found = json.loads(done.stdout)
    assert found["validation"] == []
    assert {name: fault for name, fault in found["faults"].items() if fault} == {}
    return found


@pytest.mark.parametrize("lanes", [4, 8, 16])
def test_every_variant_on_lavapipe(device, lanes):
    found = report_on(
        "llvmpipe",
        LP_NATIVE_VECTOR_WIDTH=str(32 * lanes),
        # Shaders compiled for one width must not be served to another.
        MESA_SHADER_CACHE_DIR=str(Path(os.environ["MESA_SHADER_CACHE_DIR"], f"lanes-{lanes}")),
    )
    assert found["lanes"] == lanes
    phone = {name_of(each) for each in candidates(ONEPLUS_12R) if lanes < 16 or each.pipeline == "tiles"}
    assert found["faults"].keys() > phone


def test_the_baseline_on_swiftshader(device):
    found = report_on("SwiftShader", SWIFTSHADER)
    assert found["faults"].keys() >= {"tiles/gpu/baseline", "quads/gpu/baseline", "quads/cpu/baseline"}


if __name__ == "__main__":
    print(json.dumps(report()))
