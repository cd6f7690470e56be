"""`suspects.csv`: transcripts that look wrong, and the gaps that failures leave in a TextGrid."""

from collections.abc import Sequence

from asrkit.corpus.utterances import Utterance
from asrkit.recognizer.batches import Outcome
from asrkit.recognizer.outputs import Table, csv_rows

SUSPECTS = "suspects.csv"
_COLUMNS = ("id", "audio", "text", "doubt", "speaker", "start", "end")


def suspects_table(utterances: Sequence[Utterance]) -> Table:
    """A part of a recording that gets no result is listed, for its TextGrid shows only a pause.

    The last three columns are there if the corpus has such parts.
    """
    aligned: dict[str, str | None] = {}
    width = len(_COLUMNS) if any(u.is_part for u in utterances) else 4

    def note(outcome: Outcome) -> str:
        aligned[outcome.utterance.id] = outcome.result.doubt
        return ""

    def rows() -> str:
        failed = "could not be aligned, so its words are missing from the output"
        return csv_rows(
            (u.id, u.audio, " ".join(u.words), doubt, u.speaker, u.start, u.end)[:width]
            for u in utterances
            if (doubt := aligned.get(u.id, failed if u.is_part else None))
        )

    return Table(SUSPECTS, note, ",".join(_COLUMNS[:width]) + "\n", tail=rows)
