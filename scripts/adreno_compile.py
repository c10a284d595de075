"""The half of `adreno_report.py` that runs under qemu: pickled recipes in, the compiler's statistics out."""

import json
import pickle
import sys
from collections.abc import Iterator

from device.local.api import Handle, text, vk
from device.local.context import Context
from device.local.instance import Instance
from device.local.pipelines import GpuPipeline, Recipe

_EXTENSION = "VK_KHR_pipeline_executable_properties"
_FORMATS = ("b32", "i64", "u64", "f64")  # by VkPipelineExecutableStatisticFormatKHR


def listed(device: Handle, command: str, info: Handle, element: str) -> Handle:
    """The array that a command fills, after being asked for its length."""
    call = vk.ffi.cast(f"PFN_{command}", vk.lib.vkGetDeviceProcAddr(device, command.encode()))
    count = vk.ffi.new("uint32_t *")
    call(device, vk.ffi.addressof(info), count, vk.ffi.NULL)
    array = vk.ffi.new(f"{element}[]", [getattr(vk, element)()] * count[0])
    if result := call(device, vk.ffi.addressof(info), count, array):
        raise RuntimeError(f"{command} returned {result}")
    return array


def statistics(context: Context, recipe: Recipe) -> Iterator[tuple[str, dict[str, float]]]:
    pipeline = GpuPipeline(context, recipe, vk.VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR)
    executables = listed(
        context.device,
        "vkGetPipelineExecutablePropertiesKHR",
        vk.VkPipelineInfoKHR(pipeline=pipeline.handle),
        "VkPipelineExecutablePropertiesKHR",
    )
    for index, executable in enumerate(executables):
        figures = listed(
            context.device,
            "vkGetPipelineExecutableStatisticsKHR",
            vk.VkPipelineExecutableInfoKHR(pipeline=pipeline.handle, executableIndex=index),
            "VkPipelineExecutableStatisticKHR",
        )
        found = {text(each.name): getattr(each.value, _FORMATS[each.format]) for each in figures}
        yield text(executable.name), {**found, "Wave size": executable.subgroupSize}
    pipeline.close()


def main() -> None:
    features, recipes = pickle.load(sys.stdin.buffer)
    instance = Instance()
    gpu = instance.choose("740")
    wanted = vk.VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR(pipelineExecutableInfo=True)
    context = Context(gpu, features, gpu.drawing_family, [(_EXTENSION, wanted)])
    pipelines = [dict(statistics(context, recipe)) for recipe in recipes]
    json.dump({"compiler": f"{gpu.name}, {gpu.driver}", "pipelines": pipelines}, sys.stdout)


if __name__ == "__main__":
    main()
