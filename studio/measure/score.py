"""Scoring renders against photos, by the protocol of the 3DGS paper, on any device."""

import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict
from pathlib import Path
from typing import Any

import studio
from device.errors import UserError
from device.progress import Progress, silent
from studio.cameras.model import Camera
from studio.cameras.names import listed
from studio.cameras.photos import Photo, Pixels, load_photo
from studio.measure.metrics import psnr, ssim
from studio.measure.score_files import PairFolder
from studio.measure.score_results import Scores, ViewScore
from studio.project.model import Project
lazy from studio.render.renderer import Renderer

_WORKERS = min(4, os.process_cpu_count() or 1)


def with_photos(project: Project, cameras: Sequence[Camera]) -> list[Camera]:
    """Those that can be scored. Refuses a name that fits several photos, and a choice with none."""
    if message := next(filter(None, map(project.why_no_photo, cameras)), None):
        raise UserError(message)
    present = [camera for camera in cameras if camera.photo]
    if not present:
        where = f"{project.images_path} has" if project.images_path else "There is"
        names = listed(camera.name for camera in cameras) or "any view"
        raise UserError(f"{where} no photo for {names}. Name the photos' folder with --images.")
    return present


def score(
    renderer: Renderer,
    project: Project,
    cameras: Sequence[Camera] | None = None,
    progress: Progress = silent,
    folder: Path | None = None,
    on_view: Callable[[ViewScore], None] | None = None,
) -> Scores:
    """Score these cameras, or the test views. Those with no photo are named in the result.

    `folder` gets each render and photo where the paper's metrics.py looks for them. Other threads decode
    the next photos and measure the last ones while this one renders, with a few photos held at a time.
    """
    if (shading := renderer.settings.shading) != "colour":
        raise UserError(f"Only colour can be scored, and the shading is {shading}. Set it to colour.")
    cameras = project.views() if cameras is None else cameras
    present = with_photos(project, cameras)
    background = renderer.settings.background
    pairs = PairFolder(folder, present) if folder else None
    views: list[ViewScore] = []

    def measure(photo: Photo, render: Pixels) -> ViewScore:
        if pairs:
            pairs.save(photo, render)
        camera = photo.camera
        return ViewScore(
            name=camera.name,
            split=camera.split or "unknown",
            psnr=psnr(render, photo.pixels, photo.mask),
            ssim=ssim(render, photo.pixels, photo.mask),
            fitted=camera.fitted,
            photo=photo.path,
            size=(camera.width, camera.height),
            photo_size=photo.file_size,
            undistorted=camera.distortion is not None,
        )

    def load(camera: Camera) -> Photo:
        return load_photo(camera, background, None, project.resolution)

    def collect(keep: int) -> None:
        while measuring and (len(measuring) > keep or measuring[0].done()):
            views.append(measuring.popleft().result())
            if on_view:
                on_view(views[-1])

    measuring: deque[Future[ViewScore]] = deque()
    pool = ThreadPoolExecutor(_WORKERS, "score")
    try:
        photos = pool.map(load, present, buffersize=max(_WORKERS - 1, 1))
        for done in range(len(present)):
            progress("Scoring", done / len(present))
            photo = next(photos)
            measuring.append(pool.submit(measure, photo, renderer.render(photo.camera).pixels))
            collect(keep=_WORKERS)
        collect(keep=0)
    finally:
        pool.shutdown(cancel_futures=True)
    missing = tuple(camera.name for camera in cameras if not camera.photo)
    return Scores(tuple(views), missing, renderer.device.name, _provenance(renderer, project))


def _provenance(renderer: Renderer, project: Project) -> dict[str, Any]:
    paths = {"scene": project.scene_path, "cameras": project.cameras_path, "images": project.images_path}
    return {
        "splatscope": studio.VERSION,
        **{key: str(path) if path else None for key, path in paths.items()},
        "splats": len(renderer.scene),
        "trainer_resolution": project.resolution,
        "settings": asdict(renderer.settings),
        "edits": project.edits.to_json(),
    }
