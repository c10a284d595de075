"""nerfstudio trains in a world of its own, and says which in dataparser_transforms.json."""

from pathlib import Path

import numpy as np

from studio.cameras.formats import fields
from studio.cameras.model import Pose, Similarity
from studio.cameras.names import child

_LEVELS = 5


def find_dataparser(scene: Path) -> Path | None:
    folders = scene.absolute().parents[:_LEVELS]
    return next(filter(None, (child(folder, "dataparser_transforms.json") for folder in folders)), None)


def scene_from_dataset(dataparser: Path, applied: tuple[Pose, float] | None = None) -> Similarity:
    """Its transform starts from COLMAP's world, so what was `applied` to a transforms.json is undone."""
    document = fields.read_json(dataparser)
    with fields.blaming(dataparser, "Copy it again from the trainer's output."):
        values = fields.record(document, "it")
        matrix = fields.numbers(fields.needed(values, "transform"), "transform", (3, 4), (4, 4))
        rigid = fields.pose(matrix[:3, :3], matrix[:3, 3])
        if (scale := fields.number(fields.needed(values, "scale"), "scale")) < 1e-12:
            raise ValueError("`scale` is not positive")
    before, applied_scale = applied or (Pose(np.eye(3), np.zeros(3)), 1.0)
    return _then_scaled(rigid, scale) @ _then_scaled(before, applied_scale).inverse()


def _then_scaled(rigid: Pose, scale: float) -> Similarity:
    return Similarity(scale, rigid.rotation, scale * rigid.translation)
