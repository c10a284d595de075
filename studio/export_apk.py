"""A standalone Android app with a scene and its settings inside. It needs no phone and no GPU to make."""

import io
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageOps

from device.android.apk import build_apk
from device.android.manifest import ICON_PIXELS, PACKAGE, App, package_for
from device.android.signing import user_key
from device.check import check_plan
from device.errors import UserError
from device.limits import ONEPLUS_12R, Limits
from device.navigation import Navigation
from device.plan import Plan
from device.player.build import LIBRARY, built
from device.progress import Progress, silent
from device.wire_plan import store_files
from studio.cameras.model import Camera
from studio.files import atomic_write
from studio.render import shaders
from studio.render.plan import build_plan, plan_context
from studio.render.renderer import frame_block
from studio.render.selftest import candidates
from studio.render.settings import Settings
from studio.scene.model import Scene
from studio.scene.pack import pack_scene


def describe_app(name: str, package: str | None = None, icon: Path | None = None) -> App:
    """Checks what the user gave, before any slow work."""
    if package == PACKAGE:
        raise UserError(
            f"{PACKAGE} is Splatscope's own player, which this app would replace. Choose another."
        )
    name = name.strip()
    return App(name, package or package_for(name), _icon(icon) if icon else None)


def _icon(path: Path) -> bytes:
    """Only the pixels are kept: a photo's place and camera must not travel with the app."""
    try:
        with Image.open(path) as image:
            square = ImageOps.fit(ImageOps.exif_transpose(image).convert("RGBA"), (ICON_PIXELS * 2 // 3,) * 2)
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"{path} cannot be the app's icon: {error}. Give a PNG or JPEG picture.") from error
    icon, png = Image.new("RGB", (ICON_PIXELS, ICON_PIXELS)), io.BytesIO()
    icon.paste(square, (ICON_PIXELS // 6,) * 2, square)
    icon.save(png, "PNG")
    return png.getvalue()


def app_plans(scene: Scene, settings: Settings, limits: Limits, progress: Progress = silent) -> list[Plan]:
    """The fastest variant first and the baseline last. They share one copy of the scene.

    The phone shows a faster one only after it has drawn the same picture as the baseline there.
    """
    packed = pack_scene(scene, settings.sh_degree, settings.full_precision, progress)
    antialiased = scene.antialiased if settings.antialiased is None else settings.antialiased

    def plan_of(chosen: Settings) -> Plan:
        return build_plan(plan_context(packed, chosen, limits, antialiased, shaders.spirv))

    baseline = plan_of(replace(settings, variant="baseline"))
    # `candidates` keeps a pipeline or sort that is not the default, and offers others for one that is.
    way = settings.pipeline, settings.sort
    faster = [plan_of(each) for each in candidates(limits, settings) if (each.pipeline, each.sort) == way]
    # The phone knows a plan by its shaders, so to strike out a twin would be to strike out the baseline.
    plans = [*(plan for plan in reversed(faster) if plan.pipelines != baseline.pipelines), baseline]
    for plan in plans:
        check_plan(plan)
    return plans


def export_apk(
    path: Path,
    app: App,
    scene: Scene,
    camera: Camera,
    navigation: Navigation,
    settings: Settings = Settings(),  # noqa: B008
    limits: Limits = ONEPLUS_12R,
    progress: Progress = silent,
) -> None:
    """The app opens at `camera`. It is signed with the user's key, and listens to no desktop."""
    progress("Building the player", 0)
    library = built(LIBRARY).read_bytes()
    plans = app_plans(scene, settings, limits, progress)
    progress("Signing the app", 0)
    assets = store_files(plans, frame_block(camera, settings.scale), navigation)
    apk = build_apk(library, user_key(), app, assets)
    progress("Writing the app", 0)
    with atomic_write(path) as file:
        file.write(apk)
