"""The `vulkan` package, loaded on first use, with its failures turned into messages for users."""

import importlib
import sys
from collections.abc import Callable
from contextlib import ExitStack
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from device.errors import DeviceError

Handle = Any
"""A Vulkan handle or structure, as cffi holds it."""

_INSTALL = {
    "win32": "Install the current graphics driver from your GPU's maker.",
    "darwin": (
        "Install the Vulkan SDK from vulkan.lunarg.com, with its system-wide option, "
        "then run `export DYLD_FALLBACK_LIBRARY_PATH=/usr/local/lib`."
    ),
}
INSTALL_REMEDY = _INSTALL.get(
    sys.platform,
    "Install your GPU's Vulkan driver, or on Debian and Ubuntu run "
    "`sudo apt install libvulkan1 mesa-vulkan-drivers`, which also works with no GPU.",
)
NO_DRIVER = f"No Vulkan driver was found. {INSTALL_REMEDY}"
_SMALLER = "Close other programs, or lower the image size, the SH degree or the number of splats."
_MESSAGES = {
    "VkErrorIncompatibleDriver": NO_DRIVER,
    "VkErrorOutOfDeviceMemory": f"The GPU is out of memory. {_SMALLER}",
    "VkErrorOutOfHostMemory": f"This computer is out of memory. {_SMALLER}",
    "VkErrorDeviceLost": (
        "The GPU stopped responding, and its driver reset it. Open the scene again; "
        "if it happens again, lower the image size or update the graphics driver."
    ),
    "VkErrorLayerNotPresent": (
        "The Vulkan validation layers are not installed. "
        "Install the Vulkan SDK, or run `sudo apt install vulkan-validationlayers`."
    ),
}


def _package() -> ModuleType:
    try:
        return importlib.import_module("vulkan")
    except OSError:
        raise DeviceError(f"The Vulkan loader is not installed. {INSTALL_REMEDY}") from None


def _failure(call: str, result: str) -> DeviceError:
    other = f"The Vulkan driver refused {call} with {result}. Update the graphics driver."
    return DeviceError(_MESSAGES.get(result, other))


def failure(call: str, result: int) -> DeviceError:
    """For the VkResult of a call made straight through `vk.lib`."""
    known = _package().exception_codes.get(result)
    return _failure(call, known.__name__ if known else str(result))


def _reporting(command: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: object) -> Any:
        try:
            return command(*arguments)
        except _package().VkError as error:
            raise _failure(command.__name__, type(error).__name__) from None

    return call


_FIELDS: WeakKeyDictionary[Handle, dict[str, object]] = WeakKeyDictionary()


def _owning(constructor: Callable[..., Handle]) -> Callable[..., Handle]:
    # The package copies nested structures, and frees what they point to when the originals go.
    def construct(**fields: object) -> Handle:
        structure = constructor(**fields)
        _FIELDS[structure] = fields
        return structure

    return construct


class _Vulkan:
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(_package(), name)
        if isinstance(found, FunctionType) and name.startswith(("vk", "Vk")):
            found = _reporting(found) if name.startswith("vk") else _owning(found)
        setattr(self, name, found)
        return found


vk = _Vulkan()


def create(owner: ExitStack, device: Handle, kind: str, **fields: object) -> Handle:
    """vkCreate<kind> from the fields of its create-info, destroyed when `owner` closes."""
    handle = getattr(vk, f"vkCreate{kind}")(device, getattr(vk, f"Vk{kind}CreateInfo")(**fields), None)
    owner.callback(getattr(vk, f"vkDestroy{kind}"), device, handle, None)
    return handle


def chain(structures: list[Handle]) -> Handle:
    """Link structures through pNext, and give the pointer to the first. The caller keeps the list."""
    following = vk.ffi.NULL
    for structure in reversed(structures):
        structure.pNext = following
        following = vk.ffi.addressof(structure)
    return following


def text(characters: Handle) -> str:
    return characters if isinstance(characters, str) else vk.ffi.string(characters).decode(errors="replace")
