"""nerfstudio trains in a world of its own, and says which in dataparser_transforms.json."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from studio.cameras.formats import fields
from studio.cameras.model import Applied, Camera, Pose, Similarity, applied_to
from studio.cameras.names import child

_LEVELS = 5
_NOTHING = Applied(Pose(np.eye(3), np.zeros(3)), 1.0)


def find_dataparser(scene: Path) -> Path | None:
    folders = scene.absolute().parents[:_LEVELS]
    return next(filter(None, (child(folder, "dataparser_transforms.json") for folder in folders)), None)


def into_scene(cameras: Sequence[Camera], dataparser: Path, from_colmap: bool) -> tuple[Camera, ...]:
    """Take them the rest of the way. Those that do not say where they are have all of it to go, or none."""
    whole = _read(dataparser)
    rest = _between(applied_to(cameras) or (_NOTHING if from_colmap else whole), whole)
    return tuple(replace(rest.move(camera), applied=whole) for camera in cameras)


def out_of_scene(cameras: Sequence[Camera], dataparser: Path) -> tuple[Camera, ...]:
    back = _between(_NOTHING, _read(dataparser)).inverse()
    return tuple(replace(back.move(camera), applied=None) for camera in cameras)


def _read(dataparser: Path) -> Applied:
    document = fields.read_json(dataparser)
    with fields.blaming(dataparser, "Copy it again from the trainer's output."):
        values = fields.record(document, "it")
        rigid = fields.rigid(fields.needed(values, "transform"), "transform")
        return Applied(rigid, fields.scale(fields.needed(values, "scale"), "scale"))


def _between(part: Applied, whole: Applied) -> Similarity:
    """nerfstudio multiplies the transforms together, and the scales apart from them."""
    rigid, scale = whole.rigid @ part.rigid.inverse(), whole.scale / part.scale
    return Similarity(scale, rigid.rotation, scale * rigid.translation)
