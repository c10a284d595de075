"""LLFF's poses_bounds.npy: for each photo, in name order, a 3×5 matrix and two depth bounds.

The columns are the camera's down, right and back axes, its position, and (height, width, focal length).
"""

from pathlib import Path
from tokenize import TokenError

import numpy as np

from studio.cameras.formats import fields
from studio.cameras.matching import PhotoFolder
from studio.cameras.model import Camera


def read(path: Path, photos: PhotoFolder) -> tuple[list[Camera], list[str]]:
    """The cameras, and notes. The file has no names, so they are the photos' if there is one for each."""
    with fields.blaming(path):
        try:
            rows = np.load(path, mmap_mode="r", allow_pickle=False)
        except (ValueError, EOFError, SyntaxError, TokenError, TypeError, OverflowError) as error:
            raise ValueError(f"it is a damaged or cut-off NumPy file ({error})") from error
        if rows.ndim != 2 or rows.shape[1] != 17 or rows.dtype.kind != "f":
            raise ValueError(f"LLFF has 17 floats a row, and this is {rows.dtype} of shape {rows.shape}")
        fields.checked_count(len(rows))
    names, notes = [name for name in photos.names if "/" not in name], []
    if len(names) != len(rows):
        if names:
            notes.append(
                f"{path} has {len(rows)} poses and no names, and {photos.folder} has {len(names)} photos, "
                "so they cannot be paired. Name a folder with one photo for each pose with --images."
            )
        names = [f"pose_{index:05}" for index in range(len(rows))]
    cameras = []
    for index, (name, row) in enumerate(zip(names, rows, strict=True)):
        with fields.blaming(f"{path}, row {index + 1}"):
            down, right, back, position, lens = fields.numbers(row[:15], "pose", (3, 5)).T
            height, width = fields.side(lens[0], "height"), fields.side(lens[1], "width")
            focal = fields.focal(lens[2], "focal")
            pose = fields.pose(np.stack([right, down, -back], axis=1), position)
        cameras.append(Camera(name, pose, focal, focal, width / 2, height / 2, width, height))
    return cameras, notes
