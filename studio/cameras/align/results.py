"""What alignment did, and how it is said."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from studio.cameras.model import Camera
from studio.cameras.names import listed

Status = Literal["kept", "corrected", "refined", "placed", "failed"]
"""`corrected` took only the whole file's correction. So did `failed`, unless that lowered its PSNR."""


@dataclass(frozen=True)
class Outcome:
    name: str
    status: Status
    psnr_before: float | None
    psnr_after: float | None
    message: str


@dataclass(frozen=True)
class Alignment:
    cameras: tuple[Camera, ...]
    """Every camera that was given, in order, then those that were placed."""
    cause: str
    views: tuple[Outcome, ...]

    @property
    def failed(self) -> tuple[str, ...]:
        return tuple(view.name for view in self.views if view.status == "failed")

    @property
    def summary(self) -> str:
        counts = Counter(view.status for view in self.views)
        parts = [", ".join(f"{count} {status}" for status, count in counts.items()) + "."] if counts else []
        pairs = [(v.psnr_before, v.psnr_after) for v in self.views if v.psnr_before and v.psnr_after]
        if pairs and set(counts) - {"kept", "failed"}:
            before, after = (fmean(column) for column in zip(*pairs, strict=True))
            parts.append(f"Mean PSNR went from {before:.2f} to {after:.2f} dB.")
        if self.failed:
            parts.append(f"No pose was found for {listed(self.failed)}.")
        return " ".join(parts)
