"""Which ways of drawing a phone gets right, found once and remembered for that model, driver and shaders."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from device.android.link import PlayerDied, PlayerError
from device.android.remote import PhoneDevice
from device.errors import DeviceError
from device.limits import Feature, Limits
from device.progress import Progress
from device.wire_messages import Problem
from studio.cameras.model import Camera
from studio.files import SHADERS, atomic_write, user_cache
from studio.render.context import default_variant
from studio.render.selftest import candidates, name_of, self_test, trial
from studio.render.settings import Settings
from studio.scene.model import Scene

_VERSION = 1
# What a variant needs beyond the next safer one.
_FEATURE_OF = {"subgroup": Feature.SUBGROUPS, "half": Feature.FLOAT16}


def blames_shaders(error: Exception) -> bool:
    """Not a pulled cable or a lack of memory, which say nothing about them."""
    if isinstance(error, PlayerError):
        return error.problem in (Problem.DEVICE_LOST, Problem.BAD_SHADERS)
    return isinstance(error, PlayerDied) and error.crashed


class Trust:
    def __init__(self, phone: PhoneDevice) -> None:
        self._phone = phone
        built = b"".join(path.read_bytes() for path in sorted(SHADERS.glob("spirv/*.sha256")))
        key = hashlib.sha256(f"{_VERSION} {phone.name} {phone.driver_version} ".encode() + built).hexdigest()
        self._path = _folder() / f"{key[:24]}.json"
        self._failed: dict[str, str] = {}  # why, by name
        self._best: dict[str, str] = {}  # a trial's winner, by what it was asked
        self._condemned: set[str] = set()
        with suppress(OSError, ValueError, KeyError, TypeError):  # it can all be found out again
            known = json.loads(self._path.read_bytes())
            self._failed, self._best = dict(known["failed"]), dict(known["best"])

    def choose(
        self,
        scene: Scene,
        camera: Camera,
        settings: Settings,
        limits: Limits,
        pinned: Collection[str],
        progress: Progress,
    ) -> Settings:
        """`settings` with the fastest correct pipeline, sort and variant, of those that it leaves open."""
        offered = {name_of(each): each for each in candidates(limits, settings)}
        ways = {
            name: each
            for name, each in offered.items()
            if all(getattr(each, field) == getattr(settings, field) for field in pinned)
        }
        # Which is fastest depends on the scene's size, so each tenfold gets a trial of its own.
        question = f"{len(str(len(scene)))} digits: {' '.join(ways)}"
        if (best := self._best.get(question)) in ways and best not in self._failed:
            return ways[best]
        if self._failed.keys() >= ways.keys():  # nothing is left to fall back on, so look again
            self._failed = {name: why for name, why in self._failed.items() if name not in ways}
        started: list[str] = []
        while True:
            skip = self._failed.keys() | (offered.keys() - ways.keys())
            try:
                found = trial(self._phone, scene, camera, settings, limits, skip, started.append, progress)
                break
            except DeviceError as error:
                if not blames_shaders(error) or not self.condemn(started[-1], str(error)):
                    raise
        for result in found.results:
            if not result.passed and result.name not in skip:
                self._phone.notes.append(f"{result.name} is not used on this phone: {result.reason}.")
        self._best[question] = name_of(found.best)
        self._save()
        return found.best

    def vetted_limits(self, progress: Progress) -> Limits:
        """The phone's, without the features whose shaders draw a known frame wrongly on it."""
        limits = self._phone.limits
        while (variant := default_variant(limits)) != "baseline":
            name = name_of(settings := Settings(variant=variant))
            if name not in self._failed and name not in self._best.values():
                progress("Checking a known frame", 0)
                self._check(settings)
            if name not in self._failed:
                break
            limits = replace(limits, features=limits.features & ~_FEATURE_OF[variant])
        return limits

    def _check(self, settings: Settings) -> None:
        name = name_of(settings)
        try:
            reason = self_test(self._phone, settings).reason
        except DeviceError as error:
            if not blames_shaders(error):
                raise
            reason = str(error)
        if reason:
            self.condemn(name, reason)
        else:
            self._best[name] = name
            self._save()

    def condemn(self, name: str, reason: str) -> bool:
        """False if it has failed here once already since this deployment began."""
        if name in self._condemned:
            return False
        self._condemned.add(name)
        self._failed[name] = reason
        self._phone.notes.append(f"{name} will not be used on this phone again. {reason}")
        self._save()
        return True

    def _save(self) -> None:
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with atomic_write(self._path) as file:
                known = {
                    "version": _VERSION,
                    "phone": self._phone.name,
                    "failed": self._failed,
                    "best": self._best,
                }
                file.write(json.dumps(known, indent=2).encode())


def forget(model: str) -> None:
    """Drops what is remembered of this model of phone, so that its next deployment checks it again."""
    for path in _folder().glob("*.json"):
        with suppress(OSError, ValueError, KeyError, TypeError):
            if json.loads(path.read_bytes())["phone"].startswith(f"{model}: "):
                path.unlink()


def _folder() -> Path:
    return user_cache("phones")
