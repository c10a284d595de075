"""Runs the suite on the fox and the building, laid out as a trainer leaves them, or sweeps the fox.

    SPLATSCOPE_DATA=DATA python -m scripts.check_suite OUTPUT [--building building.ply]

Everything goes through the test rig: a real adb server, a real adbd and the player on this computer's
Vulkan driver. Its frame rates are therefore no phone's. Exits 1 if a PSNR is off the known one by 0.1 dB,
or if the sweep's memory does not rise with its splats.
"""

import argparse
import json
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.rig.phone import Rig
from tests.studio.measure.helpers import lay_out_as_trained

_PSNR = {"fox": 31.52, "building": 22.45}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("output", type=Path, help="a folder for the reports; a second run resumes")
    parser.add_argument("--building", type=Path, help="the expanded .ply")
    parser.add_argument("--sweep", action="store_true", help="sweep the fox in place of the suite")
    arguments = parser.parse_args()
    data, output = Path(os.environ["SPLATSCOPE_DATA"]).resolve(), arguments.output
    scenes = {"fox": (data / "fox/point_cloud.ply", data / "fox/inria")}
    if arguments.building:
        scenes["building"] = arguments.building.resolve(), data / "building"
    for name, (scene, folder) in scenes.items():
        if not (output / "models" / name).exists():
            lay_out_as_trained(output, name, scene, folder / "cameras.json", folder / "images", os.symlink)

    command = ["suite", output / "models", "--datasets", output / "datasets", "--sustain", "1"]
    if arguments.sweep:
        command = ["sweep", output / "models/fox"]
    report = output / f"{command[0]}.html"
    command += ["--size", "108x240", "--seconds", "0.5", "--warm-up", "0", "--cool-down", "0", "-o", report]
    with closing(Rig()) as rig:
        subprocess.run(
            [sys.executable, "-m", "splatscope", *command, "--device", rig.serial],
            env={**os.environ, "ADB_SERVER_SOCKET": rig.address},
            check=True,
        )
    runs = json.loads(report.with_suffix(".json").read_bytes())["runs"]
    if arguments.sweep:
        sizes = [step["gpu_bytes"] for step in runs[0]["steps"] if step["sweep"] == "splats"]
        return int(len(sizes) != 5 or sizes != sorted(set(sizes)))
    return int(any(abs(run["psnr"] - _PSNR[run["scene"]]) > 0.1 for run in runs))


if __name__ == "__main__":
    raise SystemExit(main())
