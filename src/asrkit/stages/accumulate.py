"""One archive's share of another stage's reading."""

from asrkit.stages.call import Call, stage_module
from asrkit.stages.tally import gather
from asrkit.training.tally import save_tally


def run(call: Call) -> str:
    stage = call.settings["stage"]
    save_tally(call.outputs["part"], gather(call, stage_module(stage).measurer(call)))
    return f"a part of {stage}"
