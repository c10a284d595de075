"""Names settings, compares two of them or two versions of the shaders, and reads buffers back."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from PySide6.QtWidgets import QFormLayout, QLineEdit, QTabWidget, QVBoxLayout, QWidget

from device.errors import UserError
from device.interface import Device
from device.progress import Progress
from studio.cameras.model import Camera
from studio.files import atomic_write, check_output
from studio.measure.experiment import Outcome, Side, buffer_sizes, compare, differences, read_buffer
from studio.measure.paths import views_to_time
from studio.project.model import Project
from studio.render.renderer import Renderer
from studio.render.settings import Settings
from studio.ui.profile.dialog import (
    DeviceChoice,
    SizeFields,
    WorkDialog,
    in_colour,
    limits_choice,
    load_subject,
)
from studio.ui.profile.host import Host
from studio.ui.profile.table import Table
from studio.ui.widgets import Choice, ask_folder, ask_save_path, button, label, row

# Keys that no saved name can equal.
CURRENT, DEFAULTS, FULL_PRECISION = range(3)
_BUILT_IN = {CURRENT: "Current settings", DEFAULTS: "Defaults", FULL_PRECISION: "Current, at full precision"}


class _SideFields(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.choice = Choice(_BUILT_IN)
        self.shaders: Path | None = None
        tip = "Draw with a folder of edited shader sources. Cancel goes back to the built-in ones"
        self._button = button("Shaders: built in", lambda: self.use_shaders(ask_folder(self, "Shaders")), tip)
        layout = row(self.choice, self._button)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def use_shaders(self, folder: Path | None) -> None:
        self.shaders = folder
        self._button.setText(f"Shaders: {folder.name.replace('&', '&&') if folder else 'built in'}")

    def side(self, project: Project) -> Side:
        return Side(
            self.choice.currentText(), in_colour(_settings(project, self.choice.value())), self.shaders
        )


class ExperimentsDialog(WorkDialog):
    def __init__(self, host: Host, parent: QWidget | None = None) -> None:
        super().__init__(host, "Experiments", parent)
        self.outcome: Outcome | None = None
        self.device, self.limits, self.size_fields = DeviceChoice(host), limits_choice(), SizeFields()
        self.a, self.b = _SideFields(), _SideFields()
        self.b.choice.show_value(FULL_PRECISION)
        self.name = QLineEdit(placeholderText="A name for the window's current settings")
        self.saved = Choice({})
        self.changes = Table("Press Compare to time A and B. The change in each stage appears here.")
        self.buffers = Table("The renderer's buffers and their sizes appear here.")
        self.buffers.setSelectionMode(Table.SelectionMode.SingleSelection)

        form = QFormLayout()
        form.addRow(
            "Device", row(self.device, label("  Limits"), self.limits, label("  Size"), self.size_fields)
        )
        self.body.addLayout(form)
        self.tabs = QTabWidget()
        self.body.addWidget(self.tabs, 1)

        form = self._page("Compare", self.changes)
        self.save_button = self.starter("Save", self._save_name, "Keep them in the project")
        form.addRow("Name", row(self.name, self.save_button))
        use, forget = self.starter("Use", self._use, "Draw with them"), self.starter("Delete", self._forget)
        saved_row = row(self.saved, use, forget)
        saved_row.setStretch(0, 1)
        form.addRow("Saved", saved_row)
        form.addRow("A", self.a)
        form.addRow("B", self.b)
        self.compare_button = self.starter("Compare", self._compare, "Time A and B in turns", primary=True)
        self.footer.addWidget(self.compare_button)

        form = self._page("Buffers", self.buffers)
        self.list_button = self.starter(
            "List the buffers", self._list, "Draw the window's view on the device"
        )
        form.addRow(row(self.list_button, self.starter("Save the selected one…", self._ask_buffer)))
        self.tabs.currentChanged.connect(lambda index: self.compare_button.setVisible(index == 0))
        self.resize(760, 600)

    def showEvent(self, event: object) -> None:
        self.device.refresh()
        self._list_names()

    def save_buffer(self, name: str, path: Path) -> None:
        project, draw = self.project(), self._drawing()
        check_output(path, project.inputs)

        def work(device: Device, progress: Progress) -> int:
            content = read_buffer(*draw(device, progress), name)
            with atomic_write(path) as file:
                return file.write(content)

        self.on_device(self.device.value(), work, lambda size: self.say(f"Wrote {size:,} bytes to {path}"))

    def _page(self, title: str, table: Table) -> QFormLayout:
        page, form = QWidget(), QFormLayout()
        layout = QVBoxLayout(page)
        layout.addLayout(form)
        layout.addWidget(table, 1)
        self.tabs.addTab(page, title)
        return form

    def _list_names(self) -> None:
        project = self.host.project()
        named = project.named_settings if project else {}
        captions = {name: f"{name}: {differences(settings)}" for name, settings in named.items()}
        for choice, built_in in ((self.saved, {}), (self.a.choice, _BUILT_IN), (self.b.choice, _BUILT_IN)):
            chosen = choice.value()
            choice.offer({**built_in, **captions})
            if chosen in choice.values:
                choice.show_value(chosen)

    def _keep(self, title: str, named: dict[str, Settings]) -> None:
        self.host.edit_project(title, replace(self.project(), named_settings=named))
        self._list_names()

    def _save_name(self) -> None:
        project, name = self.project(), self.name.text().strip()
        if not name:
            raise UserError("Type a name for the settings first.")
        self._keep("Name the settings", {**project.named_settings, name: project.settings})
        for choice in (self.saved, self.b.choice):
            choice.show_value(name)

    def _use(self) -> None:
        self.host.apply_settings(_settings(self.project(), self.saved.value()))

    def _forget(self) -> None:
        named = self.project().named_settings
        self._keep("Delete named settings", {k: v for k, v in named.items() if k != self.saved.value()})

    def _compare(self) -> None:
        project, limits, size = self.project(), self.limits.value(), self.size_fields.value()
        a, b = self.a.side(project), self.b.side(project)

        def work(device: Device, progress: Progress) -> Outcome:
            return compare(device, load_subject(project, limits, progress), a, b, size, progress=progress)

        self.on_device(self.device.value(), work, self._show)

    def _show(self, outcome: Outcome) -> None:
        self.outcome = outcome
        self.changes.show_changes(outcome.changes)
        self.say(outcome.sentence())

    def _drawing(self) -> Callable[[Device, Progress], tuple[Renderer, Camera]]:
        project, limits, size = self.project(), self.limits.value(), self.size_fields.value()
        view = self.host.camera()

        def draw(device: Device, progress: Progress) -> tuple[Renderer, Camera]:
            subject = load_subject(project, limits, progress)
            cameras = views_to_time(subject.scene, [view] if view else (), size)
            return subject.renderer(device, progress), cameras[0]

        return draw

    def _list(self) -> None:
        draw = self._drawing()

        def show(sizes: dict[str, int]) -> None:
            self.buffers.show_rows([["buffer", "bytes"], *([name, f"{n:,}"] for name, n in sizes.items())])

        self.on_device(
            self.device.value(), lambda device, progress: buffer_sizes(*draw(device, progress)), show
        )

    def _ask_buffer(self) -> None:
        item = self.buffers.item(self.buffers.currentRow(), 0)
        if item is None:
            raise UserError("List the buffers and select one first.")
        if path := ask_save_path(self, "Save the buffer", "Raw bytes (*.bin)", f"{item.text()}.bin"):
            self.save_buffer(item.text(), path)


def _settings(project: Project, key: int | str | None) -> Settings:
    known: dict[int | str | None, Settings] = {
        CURRENT: project.settings,
        DEFAULTS: Settings(background=project.settings.background),
        FULL_PRECISION: replace(project.settings, full_precision=True),
    }
    known |= project.named_settings.items()
    if key not in known:
        raise UserError("The project has no such saved settings. Type a name and press Save.")
    return known[key]
