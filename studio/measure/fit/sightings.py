"""Where each splat shows in a view, how much, and what the picture is like around it."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import cv2
import numpy as np

from device.progress import Progress
from studio.cameras.model import Camera
from studio.measure.metrics import Pixels
from studio.render.renderer import Renderer
from studio.scene.chunks import THREADS
from studio.scene.model import Floats
from studio.scene.sh import SH_C0

_LEAST_WEIGHT = 0.03  # of one pixel
_DILATION = 0.3
_LEVELS = 7
_FINEST_SIGMA = 0.55  # of a bilinear sample; each level of the pyramid doubles it
_ROW = 4096
_NO_MAP: Any = None


class Sighting:
    """`rows` are the splats that show, and the other arrays follow them. Colours are 0 to 1."""

    def __init__(self, camera: Camera, pixels: Pixels, weights: Floats, splats: Floats) -> None:
        self.pixels, self.all_weights = pixels, weights
        self.rows = np.flatnonzero(weights > _LEAST_WEIGHT)
        self.weights, seen = weights[self.rows], splats.take(self.rows, axis=0)
        pose = camera.world_from_camera
        # Not a matrix product, which would wake the BLAS library's own threads.
        offsets = seen[:, :3] - pose.translation.astype(np.float32)
        x, y, z = np.einsum("ni,ij->jn", offsets, pose.rotation.astype(np.float32))
        self._points = np.column_stack([camera.fx * x / z + camera.cx, camera.fy * y / z + camera.cy]) - 0.5
        spreads = np.sqrt((camera.fx * seen[:, 3] / z) ** 2 + _DILATION)
        self._levels = np.rint(np.log2(spreads / _FINEST_SIGMA)).clip(0, _LEVELS - 2).astype(np.uint8)
        self._colours = seen[:, 4:]

    def around(self, image: Any, *widenings: int) -> list[Floats]:
        """An image's mean over each splat, for each widening: 0 is the splat's own size, 1 twice that."""
        means = [np.empty((len(self.rows), 3), np.float32) for _ in widenings]
        for level in range(_LEVELS):
            for widening, mean in zip(widenings, means, strict=True):
                if len(mine := np.flatnonzero(self._levels == level - widening)):
                    # remap takes its points as an image, of under 32,768 a side.
                    grid = np.zeros((-(-len(mine) // _ROW), _ROW, 2), np.float32)
                    grid.reshape(-1, 2)[: len(mine)] = self._points[mine] / 2**level
                    found = cv2.remap(image, grid, _NO_MAP, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
                    mean[mine] = found.reshape(-1, 3)[: len(mine)]
            image = cv2.pyrDown(image)
        return [mean / np.float32(255) for mean in means]

    def contrasts(self, widening: int) -> Floats:
        """Each splat's base colour less the picture's around it, which stands for what lies behind it."""
        return self._colours - self.around(self.pixels, widening)[0]


def sight[T](
    renderer: Renderer,
    cameras: Sequence[Camera],
    work: Callable[[int, Sighting], T],
    progress: Progress,
    step: str,
) -> Iterator[T]:
    """`work` of each view and its number, in order. It runs on other threads while the device draws on."""
    scene = renderer.scene
    radii = np.exp(np.sort(scene.log_scales, axis=1)[:, 1:].mean(axis=1).clip(max=30))
    splats = np.column_stack([scene.positions, radii, np.maximum(0.5 + SH_C0 * scene.sh_dc, 0)])

    def task(index: int, pixels: Pixels, weights: Floats) -> T:
        return work(index, Sighting(cameras[index], pixels, weights, splats))

    with ThreadPoolExecutor(THREADS) as pool:
        pending: deque[Future[T]] = deque()
        for i, camera in enumerate(cameras):
            progress(step, i / len(cameras))
            pending.append(
                pool.submit(task, i, renderer.render(camera).pixels, renderer.contributions([camera]))
            )
            if len(pending) > THREADS:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
