"""The Vulkan instance, this computer's GPUs, and the choice between them."""

import os
from contextlib import ExitStack
from dataclasses import dataclass, field

from device.errors import DeviceError
from device.limits import Feature, Limits
from device.local.api import INSTALL_REMEDY, NO_DRIVER, Handle, chain, text, vk

GPU_VARIABLE = "SPLATSCOPE_GPU"
FLOAT16_EXTENSION = "VK_KHR_shader_float16_int8"
HOST_RESET_EXTENSION = "VK_EXT_host_query_reset"
_PORTABILITY = "VK_KHR_portability_enumeration"  # without it, the loader hides MoltenVK
_KINDS = {
    2: "discrete",
    1: "integrated",
    3: "virtual",
    0: "other",
    4: "cpu",
}  # VkPhysicalDeviceType, best first


@dataclass(frozen=True)
class Gpu:
    name: str
    kind: str
    """discrete, integrated, virtual, other or cpu."""
    driver: str
    api_version: str
    limits: Limits
    timestamp_bits: int
    tick_ns: float
    drawing_family: int = field(repr=False)
    computing_family: int = field(repr=False)
    """The queue family for plans that never draw. One without graphics starts a submission sooner."""
    extensions: frozenset[str] = field(repr=False)
    handle: Handle = field(repr=False, compare=False)


class Instance:
    def __init__(self, validate: bool = False) -> None:
        self.validate = validate
        self.messages: list[str] = []
        self._owned = ExitStack()
        offered = {text(each.extensionName) for each in vk.vkEnumerateInstanceExtensionProperties(None)}
        extensions = [_PORTABILITY] if _PORTABILITY in offered else []
        flags = vk.VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR if extensions else 0
        self._validation = self._validation_structures() if validate else []
        info = vk.VkInstanceCreateInfo(
            pNext=chain(self._validation),
            flags=flags,
            pApplicationInfo=vk.VkApplicationInfo(
                pApplicationName="Splatscope", apiVersion=vk.VK_MAKE_VERSION(1, 1, 0)
            ),
            ppEnabledLayerNames=["VK_LAYER_KHRONOS_validation"] * validate,
            ppEnabledExtensionNames=extensions
            + ["VK_EXT_debug_utils", "VK_EXT_validation_features"] * validate,
        )
        self.handle = vk.vkCreateInstance(info, None)
        self._owned.callback(vk.vkDestroyInstance, self.handle, None)
        if validate:
            make = vk.vkGetInstanceProcAddr(self.handle, "vkCreateDebugUtilsMessengerEXT")
            destroy = vk.vkGetInstanceProcAddr(self.handle, "vkDestroyDebugUtilsMessengerEXT")
            self._owned.callback(destroy, self.handle, make(self.handle, self._validation[-1], None), None)

    def gpus(self) -> list[Gpu]:
        """Those that can run a plan, best first."""
        try:
            handles = vk.vkEnumeratePhysicalDevices(self.handle)
        except DeviceError:
            handles = []  # The loader fails here when it has drivers, but none of them finds its hardware.
        if not len(handles):
            raise DeviceError(NO_DRIVER)
        usable = [gpu for handle in handles if (gpu := _describe(handle))]
        if not usable:
            raise DeviceError(f"No GPU here has Vulkan 1.1 with graphics and compute. {INSTALL_REMEDY}")
        return sorted(usable, key=lambda gpu: list(_KINDS.values()).index(gpu.kind))

    def choose(self, wanted: str | None) -> Gpu:
        """The best GPU whose name contains `wanted`, or else SPLATSCOPE_GPU."""
        wanted = (wanted or os.environ.get(GPU_VARIABLE, "")).strip()
        gpus = self.gpus()
        for gpu in gpus:
            if wanted.casefold() in gpu.name.casefold():
                return gpu
        names = "; ".join(gpu.name for gpu in gpus)
        raise DeviceError(f'No GPU is named "{wanted}". Set {GPU_VARIABLE} to part of one of these: {names}.')

    def close(self) -> None:
        self._owned.close()

    def _validation_structures(self) -> list[Handle]:
        def collect(severity: int, kind: int, data: Handle, user: Handle) -> int:
            self.messages.append(text(data.pMessage))
            return 0

        messenger = vk.VkDebugUtilsMessengerCreateInfoEXT(
            messageSeverity=vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT
            | vk.VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
            messageType=vk.VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        )
        # Set by hand, because the package keeps one callback for the whole process.
        self._callback = vk.ffi.callback("PFN_vkDebugUtilsMessengerCallbackEXT", collect)
        messenger.pfnUserCallback = self._callback
        synchronisation = [vk.VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT]
        return [vk.VkValidationFeaturesEXT(pEnabledValidationFeatures=synchronisation), messenger]


def _describe(handle: Handle) -> Gpu | None:
    properties = vk.vkGetPhysicalDeviceProperties(handle)
    version, limits = properties.apiVersion, properties.limits
    both = vk.VK_QUEUE_GRAPHICS_BIT | vk.VK_QUEUE_COMPUTE_BIT
    families = vk.vkGetPhysicalDeviceQueueFamilyProperties(handle)  # its items die with it
    family = next((i for i, each in enumerate(families) if each.queueFlags & both == both), None)
    if family is None or version < vk.VK_MAKE_VERSION(1, 1, 0):
        return None
    bits = families[family].timestampValidBits
    computing = (
        i
        for i, each in enumerate(families)
        if each.queueFlags & both == vk.VK_QUEUE_COMPUTE_BIT and each.timestampValidBits == bits
    )
    extensions = frozenset(
        text(e.extensionName) for e in vk.vkEnumerateDeviceExtensionProperties(handle, None)
    )
    subgroups = vk.VkPhysicalDeviceSubgroupProperties()
    memory = vk.VkPhysicalDeviceMaintenance3Properties()
    driver = vk.VkPhysicalDeviceDriverProperties()
    sizes = vk.VkPhysicalDeviceSubgroupSizeControlProperties()
    optional = {"VK_KHR_driver_properties": driver, "VK_EXT_subgroup_size_control": sizes}
    asked = [subgroups, memory, *(each for name, each in optional.items() if name in extensions)]
    vk.vkGetPhysicalDeviceProperties2(handle, vk.VkPhysicalDeviceProperties2(pNext=chain(asked)))
    return Gpu(
        name=text(properties.deviceName),
        kind=_KINDS[properties.deviceType],
        driver=f"{text(driver.driverName)} {text(driver.driverInfo)}".strip()
        or hex(properties.driverVersion),
        api_version=f"{version >> 22 & 0x7F}.{version >> 12 & 0x3FF}.{version & 0xFFF}",
        limits=Limits(
            binding_bytes=limits.maxStorageBufferRange,
            allocation_bytes=memory.maxMemoryAllocationSize,
            storage_buffers=limits.maxPerStageDescriptorStorageBuffers,
            shared_bytes=limits.maxComputeSharedMemorySize,
            invocations=limits.maxComputeWorkGroupInvocations,
            groups=min(limits.maxComputeWorkGroupCount),
            image_size=limits.maxImageDimension2D,
            # A driver that has narrower subgroups than it reports may leave lanes unused.
            subgroup_size=0 if 0 < sizes.minSubgroupSize < subgroups.subgroupSize else subgroups.subgroupSize,
            features=_features(handle, extensions, subgroups),
        ),
        timestamp_bits=bits,
        tick_ns=limits.timestampPeriod,
        drawing_family=family,
        computing_family=next(computing, family),
        extensions=extensions,
        handle=handle,
    )


def _features(handle: Handle, extensions: frozenset[str], subgroups: Handle) -> Feature:
    half = vk.VkPhysicalDeviceShaderFloat16Int8Features()
    core = vk.VkPhysicalDeviceFeatures2(pNext=chain([half] if FLOAT16_EXTENSION in extensions else []))
    vk.vkGetPhysicalDeviceFeatures2(handle, core)
    operations = sum(
        getattr(vk, f"VK_SUBGROUP_FEATURE_{name}_BIT")
        for name in ("BASIC", "VOTE", "ARITHMETIC", "BALLOT", "SHUFFLE")
    )
    present = {
        Feature.FLOAT16: half.shaderFloat16,
        Feature.SUBGROUPS: subgroups.supportedOperations & operations == operations
        and subgroups.supportedStages & vk.VK_SHADER_STAGE_COMPUTE_BIT,
        Feature.BUFFER_ARRAYS: core.features.shaderStorageBufferArrayDynamicIndexing,
    }
    return Feature(sum(feature for feature, has in present.items() if has))
