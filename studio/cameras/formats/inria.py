"""cameras.json of the original 3DGS trainer: a list of camera-to-world poses, with y down and z forward.

The format has no principal point, distortion or split. We write those as further keys, which other readers
pass over.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from studio.cameras.formats import fields
from studio.cameras.model import DATASET_NEAR, Camera
from studio.cameras.names import folded, parts_of, without_suffix
from studio.cameras.splits import HOLD_OUT


def from_entries(entries: list[Any], where: object) -> list[Camera]:
    with fields.blaming(where):
        fields.checked_count(len(entries))
    cameras = []
    for index, entry in enumerate(entries):
        with fields.blaming(f"{where}, camera {index + 1}"):
            cameras.append(_camera(fields.record(entry, "it"), index, where))
    return cameras


def _camera(entry: dict[str, Any], index: int, where: object) -> Camera:
    def get(key: str) -> tuple[Any, str]:
        return fields.needed(entry, key), key

    pose = fields.pose(fields.numbers(*get("rotation"), (3, 3)), fields.numbers(*get("position"), (3,)))
    width, height = fields.side(*get("width")), fields.side(*get("height"))
    ours = fields.record(entry.get("splatscope", {}), "`splatscope`")
    marks = fields.read_marks(ours, where)
    lens = None
    if "distortion" in ours:
        if not isinstance(ours["distortion"], list):
            raise ValueError("`distortion` is not a list")
        model = fields.text(fields.needed(ours, "lens"), "lens").lower()
        lens = fields.distortion(model, ours["distortion"])
    return Camera(
        name=fields.text(entry.get("img_name", entry.get("id", index)), "img_name"),
        world_from_camera=pose,
        fx=fields.focal(*get("fx")),
        fy=fields.focal(*get("fy")),
        cx=fields.number(entry.get("cx", width / 2), "cx"),
        cy=fields.number(entry.get("cy", height / 2), "cy"),
        width=width,
        height=height,
        near=fields.number(ours.get("near", DATASET_NEAR), "near"),
        distortion=lens,
        photo=Path(fields.text(ours["photo"], "photo")) if "photo" in ours else None,
        **marks,
    )


def to_entry(camera: Camera, index: int) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "id": index,
        "img_name": camera.name,
        "width": int(camera.width),
        "height": int(camera.height),
        "position": camera.world_from_camera.translation.tolist(),
        "rotation": camera.world_from_camera.rotation.tolist(),
        "fy": float(camera.fy),
        "fx": float(camera.fx),
    }
    if (camera.cx, camera.cy) != (camera.width / 2, camera.height / 2):
        entry |= {"cx": float(camera.cx), "cy": float(camera.cy)}
    ours = fields.marks_of(camera)
    if camera.near != DATASET_NEAR:
        ours["near"] = float(camera.near)
    if camera.distortion:
        ours |= {"lens": camera.distortion.model, "distortion": list(camera.distortion.coefficients)}
    if camera.photo and _stem(camera.photo.name) != _stem(camera.name):
        ours["photo"] = camera.photo.name
    return entry | {"splatscope": ours}


def _stem(name: str) -> tuple[str, ...]:
    return parts_of(folded(without_suffix(name)))[-1:]


def write(cameras: Sequence[Camera], path: Path) -> None:
    fields.write_json(path, [to_entry(camera, index) for index, camera in enumerate(cameras)])


def with_trainer_order(cameras: list[Camera], held_out: bool | None) -> list[Camera]:
    """Read the split from the order: the trainer lists its test views, then its training views.

    That still holds when a camera has been removed from the file, where every eighth would not.
    `held_out` is `eval` of the trainer's cfg_args, if there is one.
    """
    names = [camera.name for camera in cameras]
    if any(camera.split for camera in cameras):
        return cameras
    if names.count(names[0]) == 2:
        return _with_blender_folders(cameras, names.index(names[0], 1), held_out)
    descents = [at + 1 for at, (one, next_one) in enumerate(pairwise(names)) if one > next_one]
    if len(descents) != 1 or descents[0] < 2 or abs(descents[0] - len(names) / HOLD_OUT) > 2:
        return cameras
    rank = {name: at for at, name in enumerate(sorted(names))}
    if any(rank[b] - rank[a] < HOLD_OUT - 2 for a, b in pairwise(names[: descents[0]])):
        return cameras
    return [replace(c, split="test" if at < descents[0] else "train") for at, c in enumerate(cameras)]


def _with_blender_folders(cameras: list[Camera], restart: int, held_out: bool | None) -> list[Camera]:
    """A Blender dataset's names lose their folders in this file, so that r_0 comes twice."""
    first, second = cameras[:restart], cameras[restart:]
    if len(first) < 2 or len(second) < 2 or first[1].name != second[1].name:
        return cameras
    test_first = len(first) >= len(second) if held_out is None else held_out
    renamed = []
    for run, is_test in ((first, test_first), (second, not test_first)):
        for camera in run:
            name = f"{'test' if is_test else 'train'}/{camera.name}"
            if not is_test:
                renamed.append(replace(camera, name=name, split="train"))
            else:  # test views come last when they were trained on
                renamed.append(replace(camera, name=name, split="test" if test_first else "unknown"))
    return renamed
