"""Scores, and what they were measured on."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from studio.cameras.names import listed
from studio.measure.score_files import as_csv

VERSION = 1


@dataclass(frozen=True)
class ViewScore:
    name: str
    split: str
    psnr: float
    ssim: float
    fitted: bool
    photo: Path
    size: tuple[int, int]
    """What was compared. It differs from `photo_size`, the file's, after a bicubic resize."""
    photo_size: tuple[int, int]
    undistorted: bool


@dataclass(frozen=True)
class Mean:
    psnr: float
    ssim: float
    count: int


def _mean(views: Sequence[ViewScore]) -> Mean:
    return Mean(fmean(view.psnr for view in views), fmean(view.ssim for view in views), len(views))


@dataclass(frozen=True)
class Scores:
    views: tuple[ViewScore, ...]
    missing: tuple[str, ...]
    """The views that were asked for and have no photo."""
    device: str
    provenance: Mapping[str, Any]

    @property
    def psnr(self) -> float:
        return _mean(self.views).psnr

    @property
    def ssim(self) -> float:
        return _mean(self.views).ssim

    @property
    def fitted(self) -> bool:
        return any(view.fitted for view in self.views)

    def by_split(self) -> dict[str, Mean]:
        splits = sorted({view.split for view in self.views})
        return {split: _mean([view for view in self.views if view.split == split]) for split in splits}

    @property
    def warnings(self) -> tuple[str, ...]:
        """Why the mean may not compare with a paper's."""
        found = []
        if self.missing:
            found.append(f"Left out for want of a photo: {listed(self.missing, 20)}.")
        if fitted := [view.name for view in self.views if view.fitted]:
            found.append(
                f"Poses were fitted to their photos ({listed(fitted, 3)}), "
                "so this score does not compare with papers."
            )
        if trained := [view.name for view in self.views if view.split == "train"]:
            found.append(f"Training views are included ({listed(trained, 3)}), which score higher.")
        return tuple(found)

    def as_json(self) -> dict[str, Any]:
        return {
            "version": VERSION,
            "psnr": self.psnr,
            "ssim": self.ssim,
            "fitted": self.fitted,
            "device": self.device,
            "splits": {split: asdict(mean) for split, mean in self.by_split().items()},
            "views": [asdict(view) | {"photo": str(view.photo)} for view in self.views],
            "missing": list(self.missing),
            "provenance": dict(self.provenance),
        }

    def as_csv(self) -> str:
        """One row for each view."""
        header = ("name", "split", "psnr", "ssim", "fitted", "width", "height", "photo", "device")
        rows = [
            (v.name, v.split, round(v.psnr, 4), round(v.ssim, 5), v.fitted, *v.size, v.photo, self.device)
            for v in self.views
        ]
        return as_csv([header, *rows])
