"""Scores the real scenes' test views, and compares each mean with the one that gsplat's renders give.

    SPLATSCOPE_DATA=... python -m scripts.check_scores [BUILDING.ply]

It exits with 1 if a mean is more than 0.1 dB away.
"""

import os
import sys
from pathlib import Path

from device.local.executor import LocalDevice
from studio.measure.score import score
from studio.project.open import open_project
from studio.render.renderer import Renderer

FOX_TEST_VIEWS = ["0001", "0012", "0027", "0042", "0073", "0089", "0110"]


def main() -> int:
    data = Path(os.environ["SPLATSCOPE_DATA"])
    fox = data / "fox" / "point_cloud.ply"
    rows = [
        (fox, "fox/inria", None, 31.52),
        (fox, "fox/colmap", None, 30.76),
        (fox, "fox/transforms.json", FOX_TEST_VIEWS, 30.76),
        *((Path(scene), "building", None, 22.45) for scene in sys.argv[1:2]),
    ]
    worst = 0.0
    with LocalDevice() as device:
        print(device.name)
        for scene, cameras, views, wanted in rows:
            project = open_project(scene, data / cameras)
            scores = score(Renderer(device, project.load_scene()), project, project.views("test", views))
            worst = max(worst, abs(scores.psnr - wanted))
            print(f"{cameras:20} {scores.psnr:.3f} dB (gsplat {wanted}), SSIM {scores.ssim:.4f}", flush=True)
    return int(worst > 0.1)


if __name__ == "__main__":
    sys.exit(main())
