"""Compiles every pipeline of the OnePlus 12R's plans for the Adreno 740, and prints what each needs.

    python -m tests.rig.build          # once
    python -m scripts.adreno_report [--shaders FOLDER] [--json] [WORD ...]

This is Mesa's compiler under qemu, not the phone's own, and nothing is run. A register holds four floats,
and `waves` is how many a core can hold, of 16. It exits 1 if a pipeline spills.
"""

import argparse
import json
import pickle
import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from device.errors import UserError
from device.limits import ONEPLUS_12R
from device.local.pipelines import Recipe
from device.plan import FRAME, Dispatch, Draw, Format, Plan
from device.walk import flatten
from studio.files import SHADERS
from studio.render import shaders
from studio.render.plan import build_plan, plan_context
from studio.render.selftest import candidates, name_of
from studio.render.selftest_scene import known_scene
from studio.scene.pack import pack_scene
from tests.rig.build import ARM64_PYTHON, ARM64_ROOT, RIG

_PYTHON = ARM64_PYTHON / "bin/python3"
_COLUMNS = {
    "instructions": "Instruction Count",
    "nops": "NOPs Count",
    "registers": "Registers used",
    "waves": "Max Waves Per Core",
    "lanes": "Wave size",
}


@dataclass(frozen=True)
class Row:
    name: str
    figures: dict[str, float]

    @property
    def spills(self) -> float:
        """Stores to and loads from private memory, which holds what the registers cannot."""
        return self.figures["STP Count"] + self.figures["LDP Count"]


def recipes_of(plan: Plan) -> dict[str, Recipe]:
    sources = {pipeline.name: pipeline for pipeline in plan.pipelines}
    formats = {image.name: image.format for image in plan.images}
    return {
        step.pipeline: Recipe.of(
            sources[step.pipeline],
            step,
            formats.get(step.target, Format.RGBA8) if isinstance(step, Draw) else None,
        )
        for passes in plan.lists.values()
        for step in flatten(passes)
        if isinstance(step, Dispatch | Draw)
    }


def phone_recipes(spirv: shaders.Spirv = shaders.spirv) -> dict[str, Recipe]:
    """Each distinct pipeline, named for the first plan that has it."""
    packed = pack_scene(known_scene())
    # Smaller bindings give a small scene the paged work arrays that over 8 million splats get.
    paged = replace(ONEPLUS_12R, binding_bytes=1 << 15)
    names: dict[Recipe, str] = {}
    for settings in candidates(ONEPLUS_12R):
        plan = build_plan(plan_context(packed, settings, ONEPLUS_12R, False, spirv))
        plans = {name_of(settings): plan}
        if settings.sort == "gpu":
            plan = build_plan(plan_context(packed, settings, paged, False, spirv))
            plans[f"{name_of(settings)} paged"] = replace(plan, lists={FRAME: plan.lists[FRAME]})
        for label, plan in plans.items():
            for name, recipe in recipes_of(plan).items():
                names.setdefault(recipe, f"{label}: {name}")
    return {name: recipe for recipe, name in names.items()}


def compile_for_adreno(recipes: dict[str, Recipe]) -> tuple[str, list[Row]]:
    """The compiler's name, and a row for each shader that it made."""
    qemu = shutil.which("qemu-aarch64")
    if not (qemu and _PYTHON.exists()):
        raise UserError("The Adreno compiler needs qemu-user and `python -m tests.rig.build`.")
    libraries = ARM64_ROOT / "usr/lib/aarch64-linux-gnu"
    inside = {
        "LD_LIBRARY_PATH": libraries,
        "LD_PRELOAD": libraries / "libfreedreno_noop_drm_shim.so",
        "FD_GPU_ID": 740,
        "VK_DRIVER_FILES": next(ARM64_ROOT.glob("usr/share/vulkan/icd.d/freedreno_icd*.json")),
        "MESA_SHADER_CACHE_DISABLE": "true",
        "PYTHONPATH": Path(__file__).parents[1],
        "PYTHONPYCACHEPREFIX": RIG / "pycache",
    }
    settings = [word for name, value in inside.items() for word in ("-E", f"{name}={value}")]
    worker = Path(__file__).with_name("adreno_compile.py")
    command = [qemu, "-cpu", "cortex-a76", "-L", str(ARM64_ROOT), *settings, str(_PYTHON), str(worker)]
    work = pickle.dumps((ONEPLUS_12R.features, list(recipes.values())))
    done = subprocess.run(command, input=work, capture_output=True, env={})
    if done.returncode:
        raise RuntimeError(f"The Adreno compiler failed:\n{done.stderr.decode(errors='replace')}")
    answer = json.loads(done.stdout)
    return answer["compiler"], [
        Row(name if len(stages) == 1 else f"{name}, {stage}", figures)
        for name, stages in zip(recipes, answer["pipelines"], strict=True)
        for stage, figures in stages.items()
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="*", help="only pipelines whose names contain one of these")
    parser.add_argument("--shaders", type=Path, default=SHADERS, help="a folder of edited sources")
    parser.add_argument("--json", action="store_true", help="every statistic that the compiler gives")
    options = parser.parse_args()
    try:
        recipes = phone_recipes(shaders.compiler(options.shaders))
        words = options.words or [""]
        compiler, rows = compile_for_adreno({n: r for n, r in recipes.items() if any(w in n for w in words)})
    except UserError as error:
        parser.error(str(error))
    if options.json:
        print(
            json.dumps({"compiler": compiler, "shaders": {row.name: row.figures for row in rows}}, indent=1)
        )
    else:
        width = max(len(each) for each in [compiler, *(row.name for row in rows)])
        print(compiler.ljust(width), *_COLUMNS, "spills", sep="  ")
        for row in rows:
            cells = (f"{row.figures[figure]:{len(title)}}" for title, figure in _COLUMNS.items())
            print(row.name.ljust(width), *cells, f"{row.spills:6}", sep="  ")
    return int(any(row.spills for row in rows))


if __name__ == "__main__":
    sys.exit(main())
