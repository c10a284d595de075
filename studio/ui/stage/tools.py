"""What the mouse and the keys do to a pane."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, Qt

from studio.cameras.model import Camera
from studio.ui.stage.comparison import PHOTO, Comparison
from studio.ui.stage.geometry import fraction_of
from studio.ui.stage.navigator import Navigator

Button = Qt.MouseButton
Modifier = Qt.KeyboardModifier
Drag = Callable[[QPointF], object]
"""Called with the pointer's place for as long as the button is down."""

RADIANS_A_POINT = 0.006
ZOOM_STEP = 1.25


@dataclass(frozen=True)
class Hit:
    """A place in a pane, and the picture that is there."""

    source: str
    pane: QRectF
    placed: QRectF
    camera: Camera
    position: QPointF

    @property
    def fraction(self) -> tuple[float, float]:
        return fraction_of(self.placed, self.position)

    @property
    def inside(self) -> bool:
        return all(0 <= part < 1 for part in self.fraction)

    @property
    def pixel(self) -> tuple[float, float]:
        x, y = self.fraction
        return x * self.camera.width, y * self.camera.height

    @property
    def focal(self) -> float:
        """The focal length in the screen's points."""
        return self.camera.fx * self.placed.width() / self.camera.width


class Tool:
    """Zooms and pans the pictures, which the other tools fall back on."""

    name = "Zoom"
    icon = "mdi6.magnify"
    shortcut = "Z"
    hint = "Wheel zooms and drag pans every picture. Double-click shows the whole."
    cursor = Qt.CursorShape.OpenHandCursor

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.workspace = comparison.workspace

    def take_up(self) -> None:
        """The user chose this tool."""

    def put_down(self) -> None:
        """The keys now go elsewhere, so none that is held will be seen to rise."""

    def begin(self, hit: Hit, button: Button, modifiers: Modifier) -> Drag | None:
        zoom = self.comparison.zoom
        return lambda to: self.comparison.set_zoom(zoom.moved(hit.pane, hit.placed, hit.position, to))

    def click(self, hit: Hit) -> bool:
        """True if the click was used."""
        return False

    def double_click(self, hit: Hit) -> None:
        self.magnify(hit, 0)

    def wheel(self, hit: Hit, notches: float, modifiers: Modifier) -> None:
        self.magnify(hit, ZOOM_STEP**notches)

    def key(self, key: int, modifiers: Modifier, down: bool, repeated: bool) -> bool:
        return False

    def magnify(self, hit: Hit, times: float) -> None:
        zoom = self.comparison.zoom
        self.comparison.set_zoom(zoom.moved(hit.pane, hit.placed, hit.position, hit.position, times))


class Orbit(Tool):
    name = "Orbit"
    icon = "mdi6.rotate-orbit"
    shortcut = "O"
    hint = "Drag orbits, right-drag pans, wheel moves closer, double-click centres. Ctrl+wheel zooms."
    cursor = Qt.CursorShape.ArrowCursor
    orbits = True

    def __init__(self, comparison: Comparison, navigator: Navigator) -> None:
        super().__init__(comparison)
        self.navigator = navigator

    def put_down(self) -> None:
        self.navigator.let_go()

    def begin(self, hit: Hit, button: Button, modifiers: Modifier) -> Drag | None:
        if hit.source == PHOTO or modifiers & Modifier.ControlModifier:
            return super().begin(hit, button, modifiers)
        if button == Button.LeftButton and not modifiers & Modifier.ShiftModifier:
            move = self.navigator.turning(self.orbits)
            scale = RADIANS_A_POINT if self.orbits else 1 / hit.focal
        else:
            move, scale = self.navigator.panning(), 1 / hit.focal
        return lambda to: move((to.x() - hit.position.x()) * scale, (to.y() - hit.position.y()) * scale)

    def double_click(self, hit: Hit) -> None:
        if hit.source == PHOTO:
            super().double_click(hit)
        else:
            self.navigator.centre_on(hit.camera, *hit.pixel)

    def wheel(self, hit: Hit, notches: float, modifiers: Modifier) -> None:
        if hit.source == PHOTO or modifiers & Modifier.ControlModifier:
            super().wheel(hit, notches, modifiers)
        else:
            self.navigator.dolly(notches, self.orbits)

    def key(self, key: int, modifiers: Modifier, down: bool, repeated: bool) -> bool:
        if down and modifiers & Modifier.ControlModifier:
            return False
        return self.navigator.hold(key, down or repeated)


class Fly(Orbit):
    name = "Fly"
    icon = "mdi6.airplane"
    shortcut = "L"
    hint = "Drag looks around. W A S D fly, Q and E sink and rise, Shift hurries."
    orbits = False
