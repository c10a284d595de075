"""Which views were held out of training."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from studio.cameras.model import Camera, Split

HOLD_OUT = 8


def every_nth(names: Iterable[str], step: int = HOLD_OUT) -> set[str]:
    return set(sorted(names)[::step])


def with_test_views(cameras: Sequence[Camera], test: set[str]) -> tuple[Camera, ...]:
    """Cameras that have a split keep it."""
    return tuple(replace(c, split=c.split or ("test" if c.name in test else "train")) for c in cameras)


def with_splits(cameras: Sequence[Camera], frames_may_be_skipped: bool = False) -> tuple[Camera, ...]:
    """What the file declares, or else every eighth by name, whether or not it has a photo.

    Some trainers count the frames of a transforms.json that lack photos and others skip them. Where that
    changes which photos are test views, no view's split is known.
    """
    if any(camera.split for camera in cameras):
        return tuple(replace(camera, split=camera.split or "unknown") for camera in cameras)
    test = every_nth(camera.name for camera in cameras)
    present = {camera.name for camera in cameras if camera.photo}
    if frames_may_be_skipped and test & present != every_nth(present):
        return tuple(replace(camera, split="unknown") for camera in cameras)
    return with_test_views(cameras, test)


def split_of_added(name: str, cameras: Sequence[Camera]) -> Split:
    """A camera that fills a gap in every eighth takes that place. Any other is in neither split."""
    known = [camera for camera in cameras if camera.split in ("train", "test")]
    declared = {camera.name for camera in known if camera.split == "test"}
    before = every_nth(camera.name for camera in known)
    after = every_nth([name, *(camera.name for camera in known)])
    if declared != before and declared == after - {name}:
        return "test" if name in after else "train"
    return "extra"
