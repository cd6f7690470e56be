"""One archive's share of another stage's reading."""

from dataclasses import replace
from importlib import import_module

from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import gather
from asrkit.pipeline.stages.options import PartOptions
from asrkit.training.pass_statistics import save_tally


def run(call: Call[PartOptions]) -> str:
    stage = call.settings.stage
    whole = replace(call, settings=call.settings.whole)  # type: ignore[arg-type]
    measurer = import_module(call.module).measurer(whole)
    save_tally(call.outputs["part"], gather(call, measurer))
    return f"a part of {stage}"
