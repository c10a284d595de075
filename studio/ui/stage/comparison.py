"""What the stage shows: which pictures, how they are compared, and how alike they are."""

from dataclasses import dataclass, replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from device.progress import Progress
from studio.cameras.model import Camera
from studio.measure.metrics import psnr, ssim
from studio.ui.pictures import Picture, view_key
from studio.ui.stage import blends
from studio.ui.stage.geometry import Zoom
from studio.ui.stage.photos import ViewPhoto
from studio.ui.stage.sketches import Sketcher
from studio.ui.station import Station
from studio.ui.workspace import Workspace

PHOTO, LOCAL, PHONE, SECOND = "photo", "local", "phone", "second"
SOURCES = {PHOTO: "Photo", LOCAL: "This computer", PHONE: "Phone", SECOND: "Second scene"}
SIDE_BY_SIDE = "Side by side"
MODES = (SIDE_BY_SIDE, "Wipe", "Blend", "Flicker", "Edges", "Difference")
_BLENDS = {"Edges": blends.edges, "Difference": blends.difference}


@dataclass(frozen=True, eq=False)
class Likeness:
    """How close `picture` is to `reference`, on the grid of the smaller."""

    reference: Picture
    picture: Picture
    mode: str
    psnr: float
    blend: Picture | None
    ssim: float | None = None

    @property
    def inputs(self) -> tuple[Picture, Picture, str]:
        return self.reference, self.picture, self.mode

    @property
    def rough(self) -> bool:
        return self.reference.draft or self.picture.draft


def _compare(reference: Picture, picture: Picture, mode: str) -> Likeness:
    first, second, mask = blends.on_one_grid(reference, picture)
    blend = None
    if mode in _BLENDS:
        camera = picture.camera.scaled_to(first.shape[1], first.shape[0])
        blend = Picture.of(_BLENDS[mode](first, second, mask), camera, mode, draft=picture.draft)
    return Likeness(reference, picture, mode, psnr(first, second, mask), blend)


def _with_ssim(likeness: Likeness) -> Likeness:
    return replace(likeness, ssim=ssim(*blends.on_one_grid(likeness.reference, likeness.picture)))


class Comparison(QObject):
    arranged = Signal()
    """The mode, the panes or the sources to choose from changed."""
    changed = Signal()
    """Something that is painted changed."""
    scored = Signal(str, object)  # source, Likeness with its SSIM

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.workspace = workspace
        self.mode = SIDE_BY_SIDE
        self.hidden: set[str] = set()
        self.zoom = Zoom()
        self.mix = 0.5
        """Where the wipe stands, and how much of the second picture a blend has."""
        self.photo = ViewPhoto(workspace)
        self.stations: dict[str, Station] = {}
        self.renders: dict[str, Picture] = {}
        self.mirror: Picture | None = None
        self.second_name = ""
        self.likeness: dict[str, Likeness] = {}
        self._pair = (PHOTO, LOCAL)
        self._room = (0, 0)
        self._has_photos = False
        self._asked: dict[str, object] = {}
        self._live: set[str] = {LOCAL}
        self._comparing = False
        self._sketcher = Sketcher(workspace, partial(self._take, LOCAL))
        self.stations[LOCAL] = workspace.local
        workspace.local.changed.connect(self.changed)
        self.photo.changed.connect(self.refresh)
        workspace.opened.connect(self._start_over)
        workspace.project_changed.connect(self._follow_project)
        workspace.camera_changed.connect(self.refresh)

    def add(self, source: str, station: Station) -> None:
        self.stations[source] = station
        station.drawn.connect(partial(self._take, source))
        station.changed.connect(self.changed)

    def set_live(self, source: str, live: bool) -> None:
        """Offer the phone or the second scene, or take it away."""
        if live == (source in self._live):
            return
        self._live ^= {source}
        self.hidden.discard(source)
        self.renders.pop(source, None)
        if source == PHONE:
            self.mirror = None
        self._rearrange()

    @property
    def available(self) -> list[str]:
        return [s for s in SOURCES if s in self._live or (s == PHOTO and self._has_photos)]

    @property
    def pair(self) -> tuple[str, str]:
        """The two that are laid over each other. They are the same if there is only one source."""
        sources = list(dict.fromkeys([s for s in self._pair if s in self.available] + self.available))
        return sources[0], sources[min(1, len(sources) - 1)]

    @property
    def shown(self) -> list[str]:
        if self.mode != SIDE_BY_SIDE:
            return list(dict.fromkeys(self.pair))
        return [source for source in self.available if source not in self.hidden] or [LOCAL]

    @property
    def on_photo(self) -> bool:
        """The renders are drawn on the photo's own pixel grid."""
        return PHOTO in self.shown and self.workspace.at_view and self.photo.picture is not None

    @property
    def reference(self) -> str:
        """The source that the others are scored against."""
        if self.on_photo:
            return PHOTO
        return next((source for source in self.shown if source != PHOTO), LOCAL)

    @property
    def settled(self) -> bool:
        """Nothing more will come unless something changes."""
        waiting = self.photo.loading or self._comparing or self.workspace.jobs.is_running("ssim")
        return not waiting and all(self.stations[s].settled for s in self.shown if s != PHOTO)

    @property
    def scoring(self) -> bool:
        """A heat map or a highlight can be laid over a photo, but its PSNR would mean nothing."""
        project = self.workspace.project
        return project is not None and project.settings.shading == "colour" and not self.workspace.previewing

    @property
    def drafting(self) -> bool:
        return any(picture.draft for source, picture in self.renders.items() if source in self.shown)

    def picture(self, source: str) -> Picture | None:
        if source == PHOTO:
            return self.photo.picture
        return self.mirror if self.mirrors(source) else self.renders.get(source)

    def mirrors(self, source: str) -> bool:
        return source == PHONE and self.mode == SIDE_BY_SIDE

    def set_mode(self, mode: str) -> None:
        self.mode = mode
        self._rearrange()

    def set_pair(self, first: str, second: str) -> None:
        """Choosing for one side what the other side has swaps the two."""
        self._pair = (first, second) if first != second else self.pair[::-1]
        self._rearrange()

    def set_shown(self, source: str, shown: bool) -> None:
        self.hidden = self.hidden - {source} if shown else self.hidden | {source}
        self._rearrange()

    def set_mix(self, mix: float) -> None:
        self.mix = min(max(mix, 0.0), 1.0)
        self.changed.emit()

    def set_zoom(self, zoom: Zoom) -> None:
        self.zoom = zoom
        self.refresh()

    def set_room(self, width: int, height: int) -> None:
        """A pane's size, in the screen's own pixels."""
        self._room = (width, height)
        self.refresh()

    def show_mirror(self, picture: Picture) -> None:
        self.mirror = picture
        self.changed.emit()

    def refresh(self) -> None:
        """Ask for whatever is shown and out of date, and for nothing else."""
        self.photo.follow(max(self._room) * self.zoom.factor)
        target = self.target
        for source, station in self.stations.items():
            # Beside the others the phone shows its mirror, and draws exact pixels only to be scored.
            mirrored = self.mirrors(source)
            camera = target if source in self.shown and (self.on_photo or not mirrored) else None
            key = camera and (view_key(camera), camera.name, camera.width, camera.height)
            if key != self._asked.get(source):
                self._asked[source] = key
                station.draw(camera, at_rest=mirrored)
        self._sketcher.follow(target if LOCAL in self.shown else None)
        self._compare()
        self.changed.emit()

    @property
    def target(self) -> Camera | None:
        """The camera that renders are drawn with, at their size."""
        camera, photo = self.workspace.camera, self.photo.picture
        if camera is None or min(self._room) < 1:
            return None
        if self.on_photo and photo:
            return camera.scaled_to(photo.camera.width, photo.camera.height)
        if PHOTO in self.shown and self.workspace.at_view and camera.photo and not self.photo.problem:
            return None  # The photo is on its way, and its size with it.
        return replace(camera.fitted_to(*self._room), name="")

    def _start_over(self) -> None:
        """Nothing is drawn until the canvas has said how much room the new project's panes have."""
        self.renders, self.likeness, self.zoom, self._asked = {}, {}, Zoom(), {}
        self._room = (0, 0)

    def _follow_project(self) -> None:
        project = self.workspace.project
        has_photos = project is not None and any(camera.photo for camera in project.cameras)
        if has_photos != self._has_photos:
            self._has_photos = has_photos
            self.arranged.emit()
        self.refresh()

    def _rearrange(self) -> None:
        self.arranged.emit()
        self.refresh()

    def _take(self, source: str, picture: Picture) -> None:
        self.renders[source] = picture
        self._compare()
        self.changed.emit()

    def _comparable(self) -> dict[str, tuple[Picture, Picture]]:
        """Each shown render that has the reference's view, with the reference."""
        view, photo, first = self.workspace.view, self.photo.picture, self.reference
        renders = {s: self.renders[s] for s in self.shown if s in self.renders and s != first}
        if first == PHOTO and photo and view:
            return {s: (photo, render) for s, render in renders.items() if render.camera.name == view.name}
        if reference := self.renders.get(first):
            key = view_key(reference.camera)
            return {s: (reference, render) for s, render in renders.items() if view_key(render.camera) == key}
        return {}

    def _compare(self) -> None:
        """One comparison runs at a time, and the next takes the newest pictures."""
        pairs = self._comparable()
        self.likeness = {s: each for s, each in self.likeness.items() if s in pairs}
        stale = {
            source: pair
            for source, pair in pairs.items()
            if not (old := self.likeness.get(source)) or old.inputs != (*pair, self.mode)
        }
        if self._comparing or not stale:
            return
        self._comparing, mode = True, self.mode

        def compare(progress: Progress) -> dict[str, Likeness]:
            return {source: _compare(*pair, mode) for source, pair in stale.items()}

        self.workspace.jobs.start("", compare, self._on_compared, quiet=True)

    def _on_compared(self, found: dict[str, Likeness]) -> None:
        self._comparing = False
        self.likeness |= found
        self._compare()
        self.changed.emit()
        final = {s: each for s, each in self.likeness.items() if not each.rough and each.ssim is None}
        if final and not self._comparing:

            def add_ssim(progress: Progress) -> dict[str, Likeness]:
                return {source: _with_ssim(each) for source, each in final.items()}

            self.workspace.jobs.start("", add_ssim, self._on_ssim, key="ssim", quiet=True)

    def _on_ssim(self, found: dict[str, Likeness]) -> None:
        for source, likeness in found.items():
            old = self.likeness.get(source)
            if old and old.inputs == likeness.inputs:
                self.likeness[source] = likeness
                self.scored.emit(source, likeness)
        self.changed.emit()
