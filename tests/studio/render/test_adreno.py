"""Mesa's compiler for the Adreno 740, under qemu, on every pipeline that a phone may be sent."""

from device.errors import UserError
from device.local.pipelines import Recipe
from device.plan import Dispatch
from scripts.adreno_report import compile_for_adreno, phone_recipes
from tests.needs import missing
from tests.plans import kernel, storage


def test_no_phone_pipeline_spills():
    body = "uint big[512]; for (uint n = 0; n < push[0]; n++) big[b0[n]] = n; b0[i] = big[b0[i]];"
    control = Recipe.of(kernel("control", body), Dispatch("control", storage("a"), (1, 1, 1)), None)
    recipes = phone_recipes()
    try:
        compiler, rows = compile_for_adreno({**recipes, "control": control})
    except UserError as error:
        missing(str(error))
    assert "740" in compiler and len(rows) > len(recipes) > 20
    assert [row.name for row in rows if row.spills] == ["control"]
