"""Disturbs real poses, aligns them, and compares every test view's score with the true poses'.

    SPLATSCOPE_DATA=... python -m scripts.check_alignment fox
    SPLATSCOPE_DATA=... python -m scripts.check_alignment building --scene building.ply

It exits with 1 if a view ends more than 0.3 dB below its true score, or the cause is not named.
"""

import argparse
import os
import re
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from device.local.executor import LocalDevice
from studio.cameras.align.results import Alignment
from studio.cameras.align.run import align
from studio.cameras.model import Camera, Pose, Similarity
from studio.cameras.read import read_cameras
from studio.measure.score import score
from studio.project.open import open_project
from studio.render.renderer import Renderer

ALLOWED_LOSS = 0.3
CAUSES = {
    "one-view": "off by",
    "unposed": "no pose",
    "nudged": "each off",
    "flipped-axes": "flipped",
    "inverted": "inverted",
    "other-world": "another world",
}


def disturbed(cameras: Sequence[Camera], case: str, seed: int) -> list[Camera]:
    """As the fox's misaligned files are."""
    random = np.random.default_rng(seed)

    def direction() -> np.ndarray:
        vector = random.normal(size=3)
        return vector / np.linalg.norm(vector)

    def nudge(pose: Pose) -> Pose:
        return pose @ Pose(Rotation.from_rotvec(8 * direction(), degrees=True).as_matrix(), 0.4 * direction())

    world = Similarity(random.uniform(0.2, 5), Rotation.random(None, random).as_matrix(), 7 * direction())
    changes: dict[str, Callable[[Pose], Pose]] = {
        "nudged": nudge,
        "flipped-axes": lambda pose: pose @ Pose(np.diag([1.0, -1, -1]), np.zeros(3)),
        "inverted": Pose.inverse,
        "other-world": world.move_pose,
    }
    return [replace(camera, world_from_camera=changes[case](camera.world_from_camera)) for camera in cameras]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("dataset", choices=["fox", "building"])
    parser.add_argument("--scene", type=Path, help="the building's expanded .ply")
    parser.add_argument("--cases", nargs="+", choices=list(CAUSES), default=list(CAUSES))
    parser.add_argument("--test-photos", type=int, metavar="N", help="quicker: use only N test photos")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    data = Path(os.environ["SPLATSCOPE_DATA"]) / arguments.dataset
    is_fox = arguments.dataset == "fox"
    project = open_project(arguments.scene or data / "point_cloud.ply", data / "inria" if is_fox else data)
    tests = project.views()[: arguments.test_photos]
    photos = {camera.name: camera.photo for camera in (tests if arguments.test_photos else project.cameras)}

    def wrong(case: str) -> list[Camera]:
        cameras = (
            read_cameras(data / "misaligned" / f"{case}.json")
            if is_fox
            else disturbed(project.cameras, case, arguments.seed)
        )
        return [replace(camera, photo=photos.get(camera.name)) for camera in cameras]

    def run(case: str) -> Alignment:
        one = tests[arguments.seed % len(tests)]
        if case == "one-view":
            return align(renderer, wrong("nudged"), [one.name])
        if case == "unposed":
            assert one.photo
            return align(renderer, [c for c in project.cameras if c is not one], [], [one.photo])
        return align(renderer, wrong(case))

    passed = True
    with LocalDevice() as device:
        renderer = Renderer(device, project.load_scene())
        truth = score(renderer, project, tests)
        true_scores = {view.name: view.psnr for view in truth.views}
        print(f"{device.name}: the true poses score {truth.psnr:.2f} dB on {len(tests)} test views")
        for case in arguments.cases:
            wall, cpu = time.perf_counter(), time.process_time()
            result = run(case)
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            done = {view.name for view in result.views} & true_scores.keys()
            scores = score(renderer, project, [camera for camera in result.cameras if camera.name in done])
            changes = [view.psnr - true_scores[view.name] for view in scores.views]
            good = len(changes) == len(done) and min(changes) > -ALLOWED_LOSS
            good &= bool(re.search(CAUSES[case], result.cause))
            passed &= good
            print(
                f"{case:13} {'pass' if good else 'FAIL'}  {min(changes):+.2f} to {max(changes):+.2f} dB "
                f"from the true poses; {len(result.views)} views in {wall:.1f} s ({cpu:.1f} s of CPU)\n"
                f"    {result.cause}\n    {result.summary}",
                flush=True,
            )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
