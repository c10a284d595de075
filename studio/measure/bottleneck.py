"""Says in a sentence where a frame's time goes, and what would shorten it."""

from collections.abc import Mapping

CPU = "CPU"
PRESENT_WAIT = "present wait"

_FEWER_SPLATS = "It grows with the visible splats: prune the scene"
_FEWER_PIXELS = "It grows with the pixels that splats cover: lower the render scale or raise the α cut-off"
# By a word of the stage's name; the first that matches counts.
_ADVICE = {
    "host": "It runs on the CPU: try the GPU sort, or prune the scene",
    "blend": _FEWER_PIXELS,
    "draw": _FEWER_PIXELS,
    "quad": _FEWER_PIXELS,
    "bin": "It grows with the pairs of splat and bin: prune the scene or lower the render scale",
    "sort": _FEWER_SPLATS,
    "cull": _FEWER_SPLATS,
    "project": _FEWER_SPLATS + " or lower the SH degree",
    "colour": _FEWER_SPLATS + " or lower the SH degree",
    "mirror": "It is spent only while the desktop mirrors the device",
    "read": "It is spent only when exact pixels are fetched, to show or to score them",
    "wait": "The frame is ready before the display is",
    "cpu": "That is the time outside the GPU's stages: submitting the frame and waiting for its fence",
}


def outside_stages(stages: Mapping[str, float], frame_ms: float) -> float:
    """The part of a frame's wall time that no stage accounts for."""
    return max(0.0, frame_ms - sum(stages.values()))


def bottleneck(stages: Mapping[str, float], frame_ms: float, present_ms: float = 0.0) -> str:
    if not any(stages.values()):
        return "Stage times are unavailable."
    parts = {**stages, CPU: outside_stages(stages, frame_ms), PRESENT_WAIT: present_ms}
    name, total = max(parts, key=parts.__getitem__), sum(parts.values())
    advice = next((f" {text}." for word, text in _ADVICE.items() if word in name.lower()), "")
    share = parts[name] / total
    return f"The bottleneck is {name}: {parts[name]:.2f} of {total:.2f} ms ({share:.0%}).{advice}"
