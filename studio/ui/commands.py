"""Actions, made the same way everywhere."""

from collections.abc import Callable

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QKeySequence

from studio.ui import theme
from studio.ui.widgets import plain_tip


def action(
    parent: QObject,
    text: str,
    run: Callable[[], object],
    keys: str | QKeySequence.StandardKey = "",
    tip: str = "",
    icon: str = "",
    checkable: bool = False,
) -> QAction:
    """Its tooltip has its name, its shortcut as this system writes it, and `tip`."""
    made = QAction(text, parent)
    made.setCheckable(checkable)
    made.setShortcut(QKeySequence(keys))
    if icon:
        made.setIcon(theme.icon(icon))
    shortcut = made.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    title = made.iconText().rstrip("…") + (f"  ({shortcut})" if shortcut else "")
    made.setToolTip(plain_tip(f"{title}\n{tip}" if tip else title))
    made.triggered.connect(lambda: run())
    return made
