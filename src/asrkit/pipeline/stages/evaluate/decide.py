"""A choice among systems, by their errors on dev data."""

from asrkit.formats.files import read_json, write_json
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import DecideOptions
from asrkit.scoring.selection import choose, p_value, reason

_SHOWN = ("model", "title", "gaussians", "errors", "word_error_rate", "interval")


def run(call: Call[DecideOptions]) -> str:
    scores = [read_json(path) for path in call.inputs["scores"]]
    choice = choose(scores, call.settings.rule)
    chosen = scores[choice]
    why = reason(scores, call.settings.rule)
    candidates = [
        {key: each[key] for key in _SHOWN} | {"p_value": p_value(each, chosen)} for each in scores
    ]
    decision = {
        "question": call.settings.question,
        "choice": choice,
        "chosen": chosen["model"],
        "reason": why,
        "candidates": candidates,
    }
    write_json(call.outputs["decision"], decision)
    return f"{chosen['model']} ({chosen['title']}): {why}"
