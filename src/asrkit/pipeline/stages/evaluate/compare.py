"""The variants of an experiment in one table, each tested against the first."""

import csv
import io
from typing import Any, NamedTuple

from asrkit.formats.files import read_json, write_json, write_text
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import CompareOptions
from asrkit.scoring.scores import percent
from asrkit.scoring.significance import confidence_interval, paired_p_value

_MEASURES = ("dev", "test", "folds")
_COLUMNS = ("variant", "data", "word_error_rate", "low", "high", "errors", "words", "p_value")
_LEGEND = """
p: the chance of so large a difference from {base} by luck, in a paired test over utterances.
It is absent where the two were scored on different data. Choose by dev or folds, not by test.
"""


class _Outcome(NamedTuple):
    words: list[str]
    speaker: str | None
    errors: int


Outcomes = dict[str, _Outcome]  # by utterance


def run(call: Call[CompareOptions]) -> str:
    names, rows = call.settings.variants, []
    for measure in _MEASURES:
        outcomes = [_outcomes(call, measure, name) for name in names]
        rows += [
            {"variant": name, "data": measure, **_scores(own), "p_value": _p(own, outcomes[0])}
            for name, own in zip(names, outcomes, strict=True)
            if own
        ]
    write_json(call.outputs["json"], rows)
    write_text(call.outputs["csv"], _as_csv(rows))
    write_text(call.outputs["table"], table := _as_table(rows) + _LEGEND.format(base=names[0]))
    return f"{call.outputs['table'].name}\n\n{table}"


def _outcomes(call: Call[CompareOptions], measure: str, variant: str) -> Outcomes:
    """Folds are pooled: each utterance is tested in one."""
    outcomes: Outcomes = {}
    for index, owner in enumerate(call.settings.owners.get(measure, ())):
        if owner != variant:
            continue
        scores, references = (call.inputs[measure + end][index] for end in ("", "_references"))
        pairs = zip(
            read_json(references).items(), read_json(scores)["utterance_errors"], strict=True
        )
        outcomes |= {key: _Outcome(words, who, errors) for (key, (words, who)), errors in pairs}
    return outcomes


def _scores(outcomes: Outcomes) -> dict[str, Any]:
    errors = [each.errors for each in outcomes.values()]
    words = [len(each.words) for each in outcomes.values()]
    speakers = [each.speaker for each in outcomes.values()]
    low, high = confidence_interval(
        errors, words, speakers if len({*speakers} - {None}) > 1 else None
    )
    return {
        "word_error_rate": percent(sum(errors), sum(words)),
        "low": low,
        "high": high,
        "errors": sum(errors),
        "words": sum(words),
    }


def _p(own: Outcomes, base: Outcomes) -> float | None:
    if own is base or own.keys() != base.keys():
        return None
    if any(own[key].words != base[key].words for key in base):
        return None
    errors = [own[key].errors for key in base], [base[key].errors for key in base]
    return paired_p_value(*errors)


def _as_csv(rows: list[dict[str, Any]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, _COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _as_table(rows: list[dict[str, Any]]) -> str:
    width = max(len(row["variant"]) for row in [*rows, {"variant": "variant"}])
    line = f"{{:<7}}{{:<{width}}}{{:>13}}{{:>17}}{{:>18}}{{:>10}}".format
    lines = [line("data", "variant", "word errors", "95% interval", "errors/words", "p")]
    lines += [
        line(
            row["data"],
            row["variant"],
            f"{row['word_error_rate']:.2f}%",
            f"{row['low']:.1f} to {row['high']:.1f}",
            f"{row['errors']:,}/{row['words']:,}",
            "" if row["p_value"] is None else f"{row['p_value']:.2g}",
        )
        for row in rows
    ]
    return "".join(f"{each.rstrip()}\n" for each in lines)
