"""The scores of a run, what was tried, and why the winner won."""

from typing import Any

from asrkit import __version__
from asrkit.formats.files import read_json, write_json
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.evaluate.scores import as_line
from asrkit.pipeline.stages.options import SummaryOptions

MANY_ERRORS = 5.0  # percent, on dev
_OF_PASSES = ("model", "stage", "states", "gaussians", "log_likelihood", "utterances_used")
_DETAILS = ("utterance_errors", "utterance_words", "confusions")


def run(call: Call[SummaryOptions]) -> str:
    def read(name: str) -> list[Any]:
        return [read_json(path) for path in call.inputs.get(name, ())]

    passes, model = read("passes"), call.input("model").with_name("final")
    test, dev = (next(map(_brief, read(name)), None) for name in ("test", "dev"))
    (doubts,) = read("doubts") or [{}]
    settings = call.settings.settings
    skipped: dict[str, dict[str, Any]] = {}
    for record in passes:
        for name, reason in record.get("skipped", {}).items():
            skipped.setdefault(name, {"reason": reason, "passes": []})["passes"].append(
                record["model"]
            )
    summary = {
        "asrkit": __version__,
        "recipe": "adaptation" if settings["from"] else settings["recipe"],
        "test": test,
        "dev": dev,
        "model": read_json(model / "model.json"),
        "decisions": read("decisions"),
        "tried": [_brief(scores) for scores in read("trials")],
        "passes": [
            {key: record[key] for key in _OF_PASSES if key in record}
            | {"utterances_skipped": len(record.get("skipped", ()))}
            for record in passes
        ],
        "utterances_skipped": len(skipped),
        "skipped": skipped,
        "doubtful_transcripts": doubts,
        "settings": call.settings.as_dict()["settings"],
    }
    write_json(call.outputs["summary"], summary)
    line = (
        f"test: {as_line(test)}" if test else f"dev: {as_line(dev)}" if dev else "nothing to score"
    )
    line += f"; training utterances skipped in some pass: {len(skipped):,}" if skipped else ""
    line += f"; transcripts that look wrong: {len(doubts):,}, see summary.json" if doubts else ""
    could_encode = not (settings["encoder"] or settings["from"])
    if dev and dev["word_error_rate"] >= MANY_ERRORS and could_encode:
        line += "; a pretrained encoder often halves the errors: add --encoder whisper-tiny"
        line += "" if summary["recipe"] == "auto" else " --recipe auto"
    return line


def _brief(scores: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in scores.items() if key not in _DETAILS}
