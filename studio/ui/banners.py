"""Messages above the stage that stay until they are dealt with. None of them stops the user's work."""

from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

from studio.ui import theme
from studio.ui.widgets import button, cross, label, plain_tip
from studio.ui.workspace import Notice, Workspace

MOST = 3
LONGEST = 480
"""Characters shown. The tooltip has the rest."""
_LEVELS = {
    "info": ("mdi6.information-outline", theme.ACCENT),
    "warning": ("mdi6.alert-outline", theme.WARN),
    "error": ("mdi6.alert-circle-outline", theme.BAD),
}


class Banner(QFrame):
    def __init__(self, notice: Notice, dismiss: partial[None]) -> None:
        super().__init__()
        self.setObjectName("banner")
        self.notice = notice
        icon, colour = _LEVELS[notice.level]
        self.setStyleSheet(f"#banner {{ background: {theme.RAISED}; border-left: 3px solid {colour}; }}")
        sign = QLabel()
        sign.setPixmap(theme.icon(icon, colour).pixmap(QSize(18, 18), self.devicePixelRatio()))
        shown = "\n".join(notice.text[:LONGEST].splitlines()[:5])
        text = label(shown + "…" * (shown != notice.text), wrap=True)
        text.setToolTip(plain_tip(notice.text[:4000]) if shown != notice.text else "")
        text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        text.setMinimumWidth(1)  # A long path must not widen the window.
        self.dismiss = cross("Dismiss", dismiss)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 4, 4)
        layout.addWidget(sign)
        layout.addWidget(text, 1)
        if accept := notice.accept:
            self.offer = button(notice.offer, dismiss, primary=True)
            self.offer.clicked.connect(lambda: accept())
            layout.addWidget(self.offer)
        layout.addWidget(self.dismiss)


class Banners(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.shown: dict[str, Banner] = {}
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self._layout.setSpacing(1)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        workspace.noticed.connect(self._add)
        workspace.withdrawn.connect(self._remove)
        workspace.opened.connect(self.clear)

    def clear(self) -> None:
        for key in list(self.shown):
            self._remove(key)

    def _add(self, notice: Notice) -> None:
        key = notice.key or notice.text
        self._remove(key)
        if len(self.shown) == MOST:
            self._remove(min(self.shown, key=lambda each: self.shown[each].notice.accept is not None))
        self.shown[key] = Banner(notice, partial(self._remove, key))
        self._layout.addWidget(self.shown[key])

    def _remove(self, key: str) -> None:
        if banner := self.shown.pop(key, None):
            banner.hide()
            banner.deleteLater()
