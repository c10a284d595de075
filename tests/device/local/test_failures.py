"""Each way that Vulkan can fail gives a message with its remedy."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from device.errors import DeviceError
from device.local.api import vk
from device.local.executor import LocalDevice
from device.local.instance import GPU_VARIABLE, Instance
from device.plan import FRAME, WIDTH, Buffer, Fill
from tests.plans import block_of, plan_of, words


def test_no_driver(monkeypatch, tmp_path, device):
    for variable in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES"):
        monkeypatch.setenv(variable, str(tmp_path / "absent.json"))
    with pytest.raises(DeviceError, match=r"No Vulkan driver was found\. Install"):
        LocalDevice()


def test_no_loader(pytestconfig, tmp_path):
    (tmp_path / "vulkan.py").write_text("raise OSError('as the package does when it finds no loader')")
    code = "from device.local.executor import LocalDevice; print('imported'); LocalDevice()"
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=pytestconfig.rootpath, env=environment, capture_output=True
    )
    assert done.stdout.strip() == b"imported"
    assert b"DeviceError: The Vulkan loader is not installed. Install" in done.stderr


def test_a_gpu_is_chosen_by_part_of_its_name(monkeypatch, device):
    with closing(Instance()) as instance:
        last = instance.gpus()[-1]
    monkeypatch.setenv(GPU_VARIABLE, last.name[1:].upper())
    with LocalDevice() as chosen:
        assert chosen.name == last.name
    monkeypatch.setenv(GPU_VARIABLE, "Voodoo")
    with pytest.raises(DeviceError, match=f'No GPU is named "Voodoo".*{last.name[:4]}'):
        LocalDevice()


class Faulty:
    """The Vulkan library, with one call returning an error while `result` is set."""

    def __init__(self, call):
        self.lib, self.call, self.result = vk.lib, call, 0

    def __getattr__(self, name):
        real = getattr(self.lib, name)
        if name != self.call or not self.result:
            return real
        return vk.ffi.callback(vk.ffi.typeof(real), lambda *arguments: self.result)


def fill_plan(device):
    return plan_of(device.limits, [Fill("a", 1), Fill("b", 2)], [Buffer("a", 4), Buffer("b", 4 * WIDTH)])


def test_after_running_out_of_memory_the_next_frame_works(monkeypatch, device):
    faulty = Faulty("vkAllocateMemory")
    monkeypatch.setattr("vulkan._vulkan.lib", faulty)
    device.load(fill_plan(device))
    device.run(block_of(1), [FRAME])
    faulty.result = vk.VK_ERROR_OUT_OF_DEVICE_MEMORY
    with pytest.raises(DeviceError, match=r"The GPU is out of memory\. Close other programs"):
        device.run(block_of(3), [FRAME])
    faulty.result = 0
    device.run(block_of(2), [FRAME])
    assert words(device, "b") == [2, 2]


def test_a_lost_device_is_replaced_by_the_next_load(monkeypatch, device):
    faulty = Faulty("vkQueueSubmit")
    monkeypatch.setattr(vk, "lib", faulty)
    device.load(fill_plan(device))
    lost = device._store.context
    faulty.result = vk.VK_ERROR_DEVICE_LOST
    with pytest.raises(DeviceError, match=r"stopped responding.*Open the scene again"):
        device.run(block_of(), [FRAME])
    faulty.result = 0
    device.load(fill_plan(device))
    device.run(block_of(), [FRAME])
    assert words(device, "a") == [1] and device._store.context is not lost
