"""The names that `import splatscope` offers, and the module that defines each. docs/api.md describes them."""

_NAMES = {
    "device.errors": "Cancelled DeviceError UserError",
    "device.limits": "ONEPLUS_12R Limits",
    "studio.cameras.model": "Camera Pose",
    "studio.cli.main": "main",
    "studio.render.settings": "Settings",
    "studio.scene.model": "Scene",
}

HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
