"""Fits a scene to half its GPU memory and to half its frame time, against the best single plain setting.

    python -m scripts.compare_fit SCENE [--cameras C] [--images DIR]

It needs a real GPU. Plans are built for the OnePlus 12R. The fit sees only training views, and frames are
timed there at the photos' size. Each plain setting is turned just far enough to hold the budget, and the
best of them is chosen on the test photos themselves. Exits 1 unless the fit wins both by 0.1 dB.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter

import numpy as np

from device.limits import ONEPLUS_12R
from device.local.executor import LocalDevice
from studio.measure.bench import spread
from studio.measure.fit.candidates import Candidate
from studio.measure.fit.fitter import Fitter
from studio.measure.fit.search import Budget, Cost
from studio.measure.metrics import psnr
from studio.measure.standard import Subject
from studio.project.open import open_project
from studio.render.renderer import Renderer

_LEAD_DB = 0.1
_HALVINGS = 6


def describe(candidate: Candidate) -> str:
    return f"{candidate.describe()}; {candidate.psnr:.2f} dB on training views"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("scene")
    parser.add_argument("--cameras")
    parser.add_argument("--images")
    parser.add_argument("--candidates", action="store_true", help="also list every candidate")
    parser.add_argument("--only", choices=["memory", "time"])
    arguments = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    start = perf_counter()
    project = open_project(arguments.scene, arguments.cameras, arguments.images)
    subject = Subject(project, project.load_scene(), project.settings, ONEPLUS_12R)
    photos = [project.photo(camera) for camera in subject.test_views()]
    device = LocalDevice()
    fitter = Fitter(device, subject, (photos[0].camera.width, photos[0].camera.height))
    full, whole = fitter.full(device), subject.renderer(device)
    order = np.argsort(-fitter.reducer.weights, kind="stable")

    def test_psnr(renderer: Renderer) -> float:
        return float(np.mean([psnr(renderer.render(p.camera).pixels, p.pixels, p.mask) for p in photos]))

    def configured(**fields: object) -> Renderer:
        whole.configure(replace(subject.settings, **fields))  # type: ignore[arg-type]
        return whole

    def pruned(turn: float) -> Renderer:
        kept = np.sort(order[: round((1 - 0.98 * turn) * len(order))])
        return Renderer(device, subject.scene.take(kept), subject.settings, ONEPLUS_12R)

    def holds(renderer: Renderer, budget: Budget) -> bool:
        """A plain setting is held only to the half that is being compared."""
        if budget is budgets["time"]:
            return budget.excess(fitter.cost(renderer))[0] <= 0
        for camera in spread(fitter.train, fitter.effort.timed_views):
            renderer.time(camera, profile=False)
        return budget.excess(Cost(1, device.memory().gpu_bytes))[1] <= 0

    def between(turned: Callable[[float], Renderer], budget: Budget) -> Renderer | None:
        """The mildest turn, 0 to 1, that holds the budget."""
        low, high = 0.0, 1.0
        if not holds(turned(high), budget):
            return None
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            low, high = (low, middle) if holds(turned(middle), budget) else (middle, high)
        return turned(high)

    def first(choices: list[dict[str, object]], budget: Budget) -> Renderer | None:
        return next((r for each in choices if holds(r := configured(**each), budget)), None)

    plain: dict[str, Callable[[Budget], Renderer | None]] = {
        "pruning by summed blend weight": lambda budget: between(pruned, budget),
        "render scale": lambda budget: between(lambda turn: configured(scale=1 - 0.75 * turn), budget),
        "alpha cut-off": lambda budget: between(
            lambda turn: configured(alpha_cutoff=128**turn / 255), budget
        ),
        "quads": lambda budget: first([{"pipeline": "quads"}], budget),
        "SH degree": lambda budget: first([{"sh_degree": degree} for degree in (2, 1, 0)], budget),
    }
    full_psnr, won = test_psnr(whole), True
    print(f"{device.name}; {len(fitter.train)} training views, {len(photos)} test photos")
    print(f"full: {full_psnr:.2f} dB; {describe(full)} [{perf_counter() - start:.0f} s]")
    # Neither half may be bought by spending much more of the other.
    budgets = {
        "memory": Budget(1.5 * full.frame_ms, full.gpu_bytes / 2),
        "time": Budget(full.frame_ms / 2, 1.5 * full.gpu_bytes),
    }
    for name in [arguments.only] if arguments.only else budgets:
        budget = budgets[name]
        print(f"\nAt half the {name}:")
        known = len(fitter.candidates)
        best = fitter.search(device, budget)
        for candidate in fitter.candidates[known:] if arguments.candidates else ():
            print(f"    {describe(candidate)}")
        if best is None:
            print(f"  {fitter.unreachable(device.name, budget)}")
            won = False
            continue
        print(f"  found: {describe(best)} [{perf_counter() - start:.0f} s]")
        fitted = fitter.finish(device, best, budget)
        fit_psnr = fitted.run["fitted"]["test_psnr"]
        print(f"  fit: {fit_psnr - full_psnr:+.2f} dB; {describe(fitted.candidate)}")
        rivals = []
        for setting, find in plain.items():
            if renderer := find(budget):
                rivals.append(test_psnr(renderer))
                how = f"{len(renderer.scene):,} splats, scale {renderer.settings.scale:.2f}"
                print(
                    f"  {setting}: {rivals[-1] - full_psnr:+.2f} dB; {how}, SH {renderer.settings.sh_degree}"
                )
            else:
                print(f"  {setting}: cannot hold the budget")
        lead = fit_psnr - max(rivals, default=-np.inf)
        won &= fitted.run["holds"] and lead >= _LEAD_DB
        print(f"  the fit leads by {lead:.2f} dB [{perf_counter() - start:.0f} s]")
    device.close()
    return 0 if won else 1


if __name__ == "__main__":
    raise SystemExit(main())
