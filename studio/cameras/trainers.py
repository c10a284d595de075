"""What a trainer left beside its scene about how it was trained. The files are parsed, never run."""

import ast
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from device.errors import UserError
from studio.cameras.model import Camera
from studio.cameras.names import child, parts_of
from studio.cameras.splits import every_nth, with_test_views

_MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class Training:
    path: Path
    dataset: str | None = None  # as the trainer was given it, often on another computer
    images: str | None = None  # the photos' folder in the dataset
    resolution: int | None = None  # the 3DGS trainer's -r
    white_background: bool = False
    held_out: bool | None = None
    test_views: Callable[[list[str]], set[str]] | None = None  # from the sorted names

    def with_splits(self, cameras: Sequence[Camera]) -> Sequence[Camera]:
        """What this trainer is known to have held out. Cameras stay as they are where it does not say."""
        if self.held_out is False:
            return [c if c.split == "extra" else replace(c, split="train") for c in cameras]
        if self.test_views is None or any(camera.split for camera in cameras):
            return cameras
        return with_test_views(cameras, self.test_views(sorted(camera.name for camera in cameras)))

    def dataset_path(self) -> Path | None:
        """Where it was, or else a folder of its name in or above the output, as after a move."""
        if not self.dataset or not (parts := parts_of(self.dataset)):
            return None
        folders = self.path.absolute().parents
        places: list[tuple[Any, ...]] = [(folders[0], self.dataset)]
        places += [(folder, *parts[-keep:]) for folder in folders[:5] for keep in (3, 2, 1)]
        return next((found for place in places if (found := child(*place)) and found != folders[0]), None)


def read_training(folder: Path) -> Training | None:
    for name, reader in (("cfg_args", _inria), ("config.yml", _nerfstudio), ("cfg.yml", _gsplat)):
        if (path := child(folder, name)) and path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                if training := reader(path, file.read(_MOST_BYTES)):
                    return training
    return None


def _inria(path: Path, text: str) -> Training:
    """`Namespace(eval=True, images='images_4', resolution=-1, source_path='/data/garden', ...)`"""
    try:
        call = ast.parse(text.strip(), mode="eval").body
        if not isinstance(call, ast.Call):
            raise ValueError("it is not Namespace(...)")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise UserError(
            f"{path} is damaged, so the model's test views are unknown. Copy it again, or delete it."
        ) from error
    nodes = {keyword.arg: keyword.value for keyword in call.keywords}

    def value(key: str, kind: type) -> Any:
        try:
            found = ast.literal_eval(nodes[key])
        except KeyError, ValueError, TypeError:
            return None
        return found if isinstance(found, kind) else None

    return Training(
        path,
        dataset=value("source_path", str),
        images=value("images", str),
        resolution=value("resolution", int),
        white_background=bool(value("white_background", bool)),
        held_out=value("eval", bool),
    )


def _yaml_value(text: str, key: str, pattern: str = r"\d{1,6}") -> str | None:
    """These files hold Python objects, which a safe YAML reader refuses; we need a few plain values."""
    match = re.search(rf"^ *{key}: *['\"]?({pattern})['\"]? *$", text, re.MULTILINE)
    return match[1] if match else None


def _nerfstudio(path: Path, text: str) -> Training | None:
    if "nerfstudio" not in text:
        return None
    mode = _yaml_value(text, "eval_mode", r"\w+")
    step = int(_yaml_value(text, "eval_interval") or 8) or 1
    fraction = float(_yaml_value(text, "train_split_fraction", r"[01]\.\d+") or 0.9)

    def by_fraction(names: list[str]) -> set[str]:
        train = np.linspace(0, len(names) - 1, math.ceil(len(names) * fraction), dtype=int)
        return set(names) - {names[index] for index in train}

    rules: dict[str | None, Callable[[list[str]], set[str]]] = {
        "fraction": by_fraction,
        "interval": lambda names: every_nth(names, step),
        "filename": lambda names: {name for name in names if "train" not in parts_of(name)[-1]},
    }
    data = re.search(r"^ *data: .*pathlib\..*\n((?: *- .*\n)+)", text, re.MULTILINE)
    parts = [line.strip()[2:].strip("'\"") for line in data[1].splitlines()] if data else []
    factor = int(_yaml_value(text, "downscale_factor") or 0)
    return Training(
        path,
        dataset=str(Path(*parts)) if parts else None,
        images=f"images_{factor}" if factor > 1 else None,
        white_background=_yaml_value(text, "background_color", r"\w+") == "white",
        held_out=False if mode == "all" else None,
        test_views=rules.get(mode),
    )


def _gsplat(path: Path, text: str) -> Training | None:
    if not (step := _yaml_value(text, "test_every")):
        return None
    factor = int(_yaml_value(text, "data_factor") or 1)
    return Training(
        path,
        dataset=_yaml_value(text, "data_dir", r"[^'\"\n]+"),
        images=f"images_{factor}" if factor > 1 else None,
        test_views=lambda names: every_nth(names, int(step) or 1),
    )
