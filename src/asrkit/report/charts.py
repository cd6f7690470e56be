"""Likelihood by pass, and dev errors against model size."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from asrkit.report.axes import Axis, linear_axis, logarithmic_axis

Record = Mapping[str, Any]
_NUMBERED = re.compile(r"hmm(\d+)")
_PLAIN, _NEW_MODELS, _NEW_FEATURES = "re-estimation", "new models", "transformed features"
# What a pass is marked as, when one of these stages lies between it and the pass before.
_CHANGES = {
    "split": "more Gaussians",
    **dict.fromkeys(("flat_start", "initialise", "clone", "tie", "durations"), _NEW_MODELS),
    "bootstrap": _NEW_MODELS,
    **dict.fromkeys(("lda", "mllt", "adapt"), _NEW_FEATURES),
}
_PASS_SERIES = list(dict.fromkeys([_PLAIN, *_CHANGES.values()]))


class Point(NamedTuple):
    x: float
    y: float
    series: int
    tip: str
    joined_to: tuple[float, float] | None = None
    interval: Sequence[float] = ()
    label: str = ""


class Chart(NamedTuple):
    x: Axis
    y: Axis
    points: list[Point]
    legend: dict[int, str]


def likelihood_chart(passes: Sequence[Record], parents: Mapping[str, str]) -> Chart | None:
    """Chart the likelihood of each hmmN. A line joins neighbours if one was built from the other.

    It breaks where the features change, since likelihoods of different features do not compare.
    """
    records = {each["model"]: each for each in passes if _NUMBERED.fullmatch(each["model"])}
    points: list[Point] = []
    previous: str | None = None
    for name, record in records.items():
        if "log_likelihood" not in record:
            continue
        ancestor, kind = _step_back(name, records, parents)
        value = record["log_likelihood"]
        tip = f"{name} ({record['stage']}): {value:.3f}, {record['gaussians']:,} Gaussians"
        follows = previous and ancestor == previous and kind != _NEW_FEATURES
        joined_to = points[-1][:2] if follows else None
        number = int(name.removeprefix("hmm"))
        points.append(Point(number, value, _PASS_SERIES.index(kind), tip, joined_to))
        previous = name
    if not points:
        return None
    legend = {index: _PASS_SERIES[index] for index in sorted({point.series for point in points})}
    x = linear_axis([point.x for point in points], least_step=1)
    return Chart(x, linear_axis([point.y for point in points]), points, legend)


def _step_back(
    name: str, records: Mapping[str, Record], parents: Mapping[str, str]
) -> tuple[str | None, str]:
    """The nearest pass behind this one, and what changed since.

    A likelihood is that of the models that a pass starts from, so a change shows a pass later.
    """
    ancestor, kind = parents.get(name), _PLAIN
    while ancestor and ancestor in records:
        kind = _CHANGES.get(records[ancestor]["stage"], kind)
        if "log_likelihood" in records[ancestor]:
            return ancestor, kind
        ancestor = parents.get(ancestor)
    return None, _NEW_MODELS if ancestor else kind


def size_chart(tried: Sequence[Record], chosen: Record | None) -> Chart | None:
    if not (tried and chosen):
        return None
    titles = list(dict.fromkeys(each["title"] for each in tried))
    points: list[Point] = []
    last: dict[int, tuple[float, float]] = {}
    for each in tried:
        size, rate, series = each["gaussians"], each["word_error_rate"], titles.index(each["title"])
        tip = f"{each['model']} ({each['title']}): {rate:.2f}%, {size:,} Gaussians"
        label = f"{each['model']}, chosen" if each["model"] == chosen["model"] else ""
        points.append(Point(size, rate, series, tip, last.get(series), each["interval"], label))
        last[series] = size, rate
    y = linear_axis([0, *(each["interval"][1] for each in tried)])
    return Chart(logarithmic_axis([p.x for p in points]), y, points, dict(enumerate(titles)))
