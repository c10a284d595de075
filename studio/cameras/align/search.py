"""Finding photos in a scene when their poses are no help, and what is wrong with the file as a whole."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, tee

from device.errors import UserError
from studio.cameras.align.conventions import Correction, Evidence, common_guesses
from studio.cameras.align.features import match
from studio.cameras.align.locate import ENOUGH_TO_TRY, Located, locate
from studio.cameras.align.probes import probes
from studio.cameras.align.viewer import MATCH_SIDE, Sight, Target, Viewer
from studio.cameras.model import Camera
from studio.cameras.photos import size_within

_TARGETS = 12
_ANCHORS, _FEW_ANCHORS = 5, 3
_KNOWN_VIEWS = 32


def spread[T](items: Sequence[T], count: int) -> list[T]:
    """Up to `count` at even steps, in an order in which the first few are far apart too."""
    count = min(count, len(items))
    order = sorted(range(count), key=lambda index: f"{index:016b}"[::-1])
    return [items[index * len(items) // count] for index in order]


def moved(camera: Camera, correction: Correction) -> Camera:
    return replace(camera, world_from_camera=correction.apply(camera.world_from_camera))


@dataclass(frozen=True)
class Diagnosis:
    correction: Correction | None
    """None when no one correction explains the poses."""
    anchors: dict[str, Located]
    """The photos that were found in the scene, by their cameras' names."""


class Search:
    """Keeps the features of its blind looks at the scene, so that each is drawn once for all photos."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._probes: Iterator[Sight] = map(viewer.look, probes(viewer.surface))
        self._known: dict[tuple[str, bytes], Sight] = {}

    def _blind(self) -> Iterator[Sight]:
        self._probes, again = tee(self._probes)
        return again

    def _look(self, camera: Camera) -> Sight:
        return self._viewer.look(camera.scaled_to(*size_within((camera.width, camera.height), MATCH_SIDE)))

    def _remembered(self, camera: Camera) -> Sight:
        if len(self._known) > 2 * _KNOWN_VIEWS:
            del self._known[next(iter(self._known))]
        key = camera.name, camera.world_from_camera.translation.tobytes()
        return self._known.setdefault(key, self._look(camera))

    def find(self, target: Target, cameras: Sequence[Camera]) -> Located | None:
        """Look from the cameras whose names come next to the photo's, then from others, then blindly."""
        others = sorted((c for c in cameras if c.name != target.camera.name), key=lambda c: c.name)
        at = sum(camera.name < target.camera.name for camera in others)
        neighbours = others[max(0, at - 1) : at + 1]
        known = map(self._remembered, spread(others, _KNOWN_VIEWS))
        sights = chain(map(self._look, neighbours), known, self._blind())
        return next(filter(None, (locate(target, sight) for sight in sights)), None)

    def diagnose(self, cameras: Sequence[Camera], wanted: Target | None = None) -> Diagnosis:
        """Find a few photos in the scene, and ask what would take the file's poses to theirs.

        Each photo that is found suggests a correction, and that suggests where to look for the next.
        `wanted` is a photo that its own pose has failed; then only as many are found as explain it.
        """
        with_photos = sorted((camera for camera in cameras if camera.photo), key=lambda camera: camera.name)
        waiting = list(filter(_is_readable, map(self._viewer.target, spread(with_photos, _TARGETS))))
        starts = [target.camera for target in waiting[:3]]
        if wanted:
            waiting = [wanted, *(target for target in waiting if target.camera is not wanted.camera)]
            starts = [target.camera for target in waiting[1:2]]
        guesses = [moved(target.camera, guess) for guess in common_guesses() for target in waiting[:1]]
        fallback = chain(map(self._look, starts[:1] + guesses[:2] + starts[1:] + guesses[2:]), self._blind())
        enough = min(_FEW_ANCHORS if wanted else _ANCHORS, len(waiting))
        hints: deque[tuple[Sight, Iterable[Target]]] = deque()
        found: dict[Target, Located] = {}
        correction = None
        while len(found) < enough:
            self._viewer.fraction = len(found) / enough
            sight, suspects = hints.popleft() if hints else (next(fallback, None), waiting)
            if sight is None:
                break
            if not (hit := _first_located(sight, [target for target in suspects if target not in found])):
                continue
            found[hit[0]] = hit[1]
            correction = evidence_of(
                [(t.camera, at.camera, at.distance) for t, at in found.items()]
            ).explain()
            hints = deque([(hit[1].sight, waiting), (sight, waiting)])
            if correction:
                next_ones = [target for target in waiting if target not in found][:3]
                hints.extendleft((self._look(moved(t.camera, correction)), [t]) for t in reversed(next_ones))
        return Diagnosis(correction, {target.camera.name: at for target, at in found.items()})


def evidence_of(solved: Sequence[tuple[Camera, Camera, float]]) -> Evidence:
    """From each camera as given, as found, and its distance to the scene."""
    given, true, distances = zip(*solved, strict=True)
    return Evidence([c.world_from_camera for c in given], [c.world_from_camera for c in true], distances)


def _is_readable(target: Target) -> bool:
    """Why it is not is said when its own turn comes."""
    try:
        return target.small is not None
    except UserError:
        return False


def _first_located(sight: Sight, targets: Sequence[Target]) -> tuple[Target, Located] | None:
    counts = {target: len(match(target.features, sight.features)[0]) for target in targets}
    for target in sorted(targets, key=counts.__getitem__, reverse=True)[:2]:
        if counts[target] >= ENOUGH_TO_TRY and (located := locate(target, sight)):
            return target, located
    return None
