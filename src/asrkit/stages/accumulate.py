"""One archive's share of another stage's reading."""

from importlib import import_module

from asrkit.stages.call import Call
from asrkit.stages.tally import gather
from asrkit.training.tally import save_tally


def run(call: Call) -> str:
    stage = call.settings["stage"]
    measurer = import_module(f".{stage}", __package__).measurer(call)
    save_tally(call.outputs["part"], gather(call, measurer))
    return f"a part of {stage}"
