"""An n-gram model of the training transcripts and of the user's other text, as an ARPA file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from asrkit.corpus.roles import is_silence
from asrkit.formats.arpa import write_arpa
from asrkit.formats.files import read_json, write_json
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.lexicon.lookup import lexicon_from_json
from asrkit.lm.estimation import Estimator
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.options import LanguageModelOptions
from asrkit.pipeline.stages.training_text import Row
from asrkit.pipeline.stages.transcripts import read_transcripts

_STAND_IN = 10  # with no dev data, one transcript in so many chooses the weight


def run(call: Call[LanguageModelOptions]) -> str:
    lexicon = lexicon_from_json(read_json(call.input("description"))["lexicon"])
    transcripts, leave_out = read_transcripts(call.input("labels")), call.settings.leave_out
    silences = {word for word, entries in transcripts.lexicon.items() if is_silence(entries[0])}

    def spoken(rows: Iterable[Row]) -> list[list[str]]:
        return [[word for word in row.words if word not in silences] for row in rows]

    # The model of all the transcripts takes its weight from the first fold.
    training = spoken(transcripts.trained_on(leave_out or 0).values())
    dev, refit = spoken(transcripts.held_back(leave_out or 0).values()), leave_out is None
    if not dev and "dev" in call.inputs:
        dev, refit = _references(call.input("dev"), lexicon), False
    elif not dev:
        dev = training[::_STAND_IN]
        del training[::_STAND_IN]
    text = _sentences(call.input("text")) if "text" in call.inputs else ()
    estimator = Estimator(list(lexicon), call.settings.order)
    model, record = estimator.estimate(training, dev, text, refit)
    write_arpa(call.outputs["model"], model)
    write_json(call.outputs["record"], record)
    *_, perplexity = record["dev_perplexity"].values()
    return f"{sum(record['ngrams']):,} n-grams, perplexity {perplexity:,.1f} on dev"


def _references(path: Path, lexicon: Lexicon) -> list[list[str]]:
    """They hold words as they are printed, which a lexicon's output symbols can change."""
    words = {entries[0].output or word: word for word, entries in reversed(lexicon.items())}
    return [[words.get(each, each) for each in printed] for printed, _ in read_json(path).values()]


def _sentences(path: Path) -> Iterator[list[str]]:
    with path.open(encoding="utf-8", errors="surrogateescape") as lines:
        yield from map(str.split, lines)
