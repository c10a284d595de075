"""Draws a large scene with the phone's plan under the validation layers, and checks the picture.

    python -m scripts.check_phone_limits SCENE CAMERAS

It exits 1 if the layers say anything, or if the first view is below 48 dB against the NumPy renderer.
"""

import sys
from pathlib import Path

from device.limits import ONEPLUS_12R
from device.local.executor import LocalDevice
from studio.cameras.read import read_cameras
from studio.measure.metrics import psnr
from studio.render.reference import render_reference
from studio.render.renderer import Renderer
from studio.scene.read import read_scene


def main() -> int:
    scene, camera = read_scene(Path(sys.argv[1])), read_cameras(Path(sys.argv[2]))[0]
    with LocalDevice(validate=True) as device:
        frame = Renderer(device, scene, limits=ONEPLUS_12R).render(camera)
    score = psnr(frame.pixels, render_reference(scene, camera))
    print(f"{device.name}: {score:.1f} dB, {len(device.validation_messages)} validation messages")
    print(*device.validation_messages, sep="\n", end="")
    return int(score < 48 or bool(device.validation_messages))


if __name__ == "__main__":
    sys.exit(main())
