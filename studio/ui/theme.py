"""The window's colours, icons and style sheet."""

import qtawesome
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

BASE = "#16181c"
"""Behind pictures, lists and plots."""
PANEL = "#202329"
RAISED = "#2c3038"
LINE = "#383d47"
TEXT = "#dde1e8"
MUTED = "#949cab"
DISABLED = "#5c6370"
ACCENT = "#5aa2f7"
SELECTED = "#2b4666"
GOOD = "#62c78f"
WARN = "#e9b558"
BAD = "#f07a73"
SERIES = (
    *("#5aa2f7", "#f0a04b", "#62c78f", "#e8718d", "#a58cf0"),
    *("#4fc6cf", "#d9cb5c", "#b5835f", "#8f9bb0", "#d98ad9"),
)

_STYLE = f"""
QMainWindow::separator {{ background: {BASE}; width: 3px; height: 3px; }}
QMainWindow::separator:hover {{ background: {ACCENT}; }}
QMenuBar {{ background: {PANEL}; padding: 1px 4px; }}
QMenuBar::item {{ padding: 3px 8px; border-radius: 4px; }}
QMenuBar::item:selected {{ background: {RAISED}; }}
QMenu {{ background: {RAISED}; border: 1px solid {LINE}; padding: 3px; }}
QMenu::item {{ padding: 3px 22px 3px 8px; border-radius: 3px; }}
QMenu::item:selected {{ background: {SELECTED}; }}
QMenu::item:disabled {{ color: {DISABLED}; }}
QMenu::separator {{ background: {LINE}; height: 1px; margin: 3px 4px; }}
QToolBar {{ background: {PANEL}; border: 0; border-bottom: 1px solid {BASE}; padding: 3px; spacing: 2px; }}
QToolBar::separator {{ background: {LINE}; width: 1px; margin: 4px 6px; }}
QToolButton[autoRaise="true"] {{ border: 0; border-radius: 4px; padding: 3px; }}
QToolButton[autoRaise="true"]:hover {{ background: {RAISED}; }}
QToolButton[autoRaise="true"]:checked, QToolButton[autoRaise="true"]:pressed {{ background: {SELECTED}; }}
QToolButton::menu-indicator {{ width: 0; }}
QToolBar > QToolButton[autoRaise="true"] {{ padding: 4px 5px; }}
QDockWidget {{ color: {MUTED}; }}
QDockWidget::title {{ background: {PANEL}; padding: 5px 8px; }}
QTabBar {{ qproperty-drawBase: 0; }}
QTabBar::tab {{ color: {MUTED}; padding: 6px 11px; border-bottom: 2px solid transparent; }}
QTabBar::tab:hover {{ color: {TEXT}; }}
QTabBar::tab:selected {{ color: {TEXT}; border-bottom-color: {ACCENT}; }}
QPushButton {{ background: {RAISED}; border: 1px solid {LINE}; border-radius: 4px; padding: 4px 10px; }}
QPushButton:hover {{ border-color: {MUTED}; }}
QPushButton:pressed, QPushButton:checked {{ background: {SELECTED}; border-color: {ACCENT}; }}
QPushButton[primary="true"] {{ background: #2f6fbe; border-color: #2f6fbe; color: white; }}
QPushButton[primary="true"]:hover {{ background: #3b7fd3; }}
QPushButton:disabled {{ background: {PANEL}; border-color: {RAISED}; color: {DISABLED}; }}
#backButton:enabled, #forwardButton:enabled, #toParentButton:enabled {{
    background: {MUTED}; /* Qt's own file dialog has black arrows. */
}}
QComboBox {{ combobox-popup: 0; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QCheckBox::indicator:unchecked, QListView::indicator:unchecked {{
    background: {BASE}; border: 1px solid {DISABLED}; margin: 1px;
}}
QHeaderView::section {{
    background: {PANEL}; color: {MUTED}; border: 0; border-bottom: 1px solid {LINE}; padding: 3px 6px;
}}
QTableView, QTreeView, QListView, QScrollArea {{ border: 0; }}
QScrollBar {{ background: transparent; }}
QScrollBar:vertical {{ width: 10px; }}
QScrollBar:horizontal {{ height: 10px; }}
QScrollBar::handle {{ background: {LINE}; border-radius: 3px; margin: 2px; }}
QScrollBar::handle:vertical {{ min-height: 28px; }}
QScrollBar::handle:horizontal {{ min-width: 28px; }}
QScrollBar::handle:hover {{ background: {DISABLED}; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QProgressBar {{ background: {BASE}; border: 0; border-radius: 3px; text-align: center; }}
QProgressBar::chunk {{ background: #2f6fbe; border-radius: 3px; }}
QStatusBar {{ border-top: 1px solid {BASE}; }}
QStatusBar::item {{ border: 0; }}
QToolTip {{ background: {RAISED}; color: {TEXT}; border: 1px solid {LINE}; padding: 4px; }}
QLabel[muted="true"] {{ color: {MUTED}; }}
QLabel[heading="true"] {{ font-weight: 600; }}
"""


def load_icons() -> None:
    """On any thread. The first icon would otherwise read a dozen fonts on the UI thread."""
    qtawesome.charmap("mdi6.close")


def icon(name: str, colour: str = TEXT) -> QIcon:
    """A QtAwesome icon, such as `mdi6.folder-open-outline`. It is drawn from a font, at any density."""
    return qtawesome.icon(name, color=colour, color_disabled=DISABLED)


def apply(app: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(QColor("#24272d"), QColor(PANEL))  # Fusion lightens a button's colour.
    for colour, roles in {
        TEXT: (role.WindowText, role.Text, role.ButtonText, role.HighlightedText, role.ToolTipText),
        BASE: (role.Base,),
        PANEL: (role.AlternateBase,),
        RAISED: (role.ToolTipBase,),
        SELECTED: (role.Highlight,),
        ACCENT: (role.Link, role.Accent),
        MUTED: (role.PlaceholderText,),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(DISABLED))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setStyleSheet(_STYLE)
