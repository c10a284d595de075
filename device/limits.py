"""What a device allows, and the profiles of the phones that plans can be built for."""

from dataclasses import dataclass, fields, replace
from enum import IntFlag


class Feature(IntFlag):
    """Optional abilities. Everything else that a plan uses is required by Vulkan 1.1."""

    FLOAT16 = 1  # shaderFloat16
    SUBGROUPS = 2  # basic, vote, ballot, shuffle and arithmetic operations in compute shaders
    BUFFER_ARRAYS = 4  # shaderStorageBufferArrayDynamicIndexing


@dataclass(frozen=True)
class Limits:
    binding_bytes: int  # maxStorageBufferRange
    allocation_bytes: int  # maxMemoryAllocationSize
    storage_buffers: int  # maxPerStageDescriptorStorageBuffers
    shared_bytes: int  # maxComputeSharedMemorySize
    invocations: int  # maxComputeWorkGroupInvocations
    groups: int  # the least of maxComputeWorkGroupCount
    image_size: int  # maxImageDimension2D
    subgroup_size: int  # in compute shaders; 0 when it may vary
    features: Feature

    def within(self, profile: Limits) -> Limits:
        """The lesser of this device's limits and a profile's. The subgroup size stays the device's."""
        lesser = {f.name: min(getattr(self, f.name), getattr(profile, f.name)) for f in fields(self)}
        features = self.features & profile.features
        return replace(Limits(**lesser), subgroup_size=self.subgroup_size, features=features)


# The Adreno 740 has subgroup operations, but sorts that use them are reported to corrupt keys on it.
ONEPLUS_12R = Limits(
    binding_bytes=128 << 20,
    allocation_bytes=1 << 30,
    storage_buffers=32,
    shared_bytes=32 << 10,
    invocations=1024,
    groups=65535,
    image_size=16384,
    subgroup_size=64,
    features=Feature.FLOAT16 | Feature.BUFFER_ARRAYS,
)

PROFILES = {"oneplus-12r": ONEPLUS_12R}
