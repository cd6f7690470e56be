"""What was said and what was heard: in the test set, or in dev if there is none."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from asrkit.formats.files import read_json
from asrkit.formats.htk.mlf import read_mlf
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.evaluate.scores import References, score_against
from asrkit.recognizer.results import Word, from_labels, from_rows
from asrkit.scoring.scores import Scores


class Evaluation(NamedTuple):
    split: str
    references: References
    scores: Scores  # its utterances are in the order of the references
    heard: Callable[[str], list[Word]]


def read_evaluation(call: Call, summary: dict[str, Any]) -> Evaluation | None:
    if summary["test"]:
        return _of_test(call)
    return _of_dev(call, summary["dev"]["model"]) if summary["dev"] else None


def _of_test(call: Call) -> Evaluation:
    saved, recognised = read_json(call.input("scores")), read_json(call.input("recognised"))
    confusions = Counter({(said, heard): count for said, heard, count in saved["confusions"]})
    return Evaluation(
        "test",
        read_json(call.input("references")),
        Scores(confusions, saved["utterance_errors"], saved["utterance_words"]),
        lambda name: from_rows(recognised.get(name, ())),
    )


def _of_dev(call: Call, model: str) -> Evaluation:
    (path,) = (path for path in call.inputs["hypotheses"] if path.parent.match(model))
    labels = {entry.pattern: entry.labels for entry in read_mlf(path).entries}
    references = read_json(call.input("references"))

    def heard(name: str) -> list[Word]:
        return from_labels(labels.get(f"*/{name}.rec", ()))

    words = {name: [word.text for word in heard(name)] for name in references}
    return Evaluation("dev", references, score_against(references, words), heard)
