"""One archive's share of another stage's reading."""

from dataclasses import replace
from importlib import import_module

from asrkit.stages.call import Call
from asrkit.stages.options import PartOptions
from asrkit.stages.tally import gather
from asrkit.training.tally import save_tally


def run(call: Call[PartOptions]) -> str:
    stage = call.settings.stage
    whole = replace(call, settings=call.settings.whole)  # type: ignore[arg-type]
    measurer = import_module(f".{stage}", __package__).measurer(whole)
    save_tally(call.outputs["part"], gather(call, measurer))
    return f"a part of {stage}"
