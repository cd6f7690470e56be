"""One archive's share of another stage's reading."""

from dataclasses import replace
from importlib import import_module

from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import gather
from asrkit.pipeline.stages.options import PartOptions
from asrkit.training.pass_statistics import save_statistics


def run(call: Call[PartOptions]) -> str:
    stage = call.settings.stage
    whole = replace(call, settings=call.settings.whole)  # type: ignore[arg-type]
    chunk_accumulator = import_module(call.module).chunk_accumulator(whole)
    save_statistics(call.outputs["part"], gather(call, chunk_accumulator))
    return f"a part of {stage}"
