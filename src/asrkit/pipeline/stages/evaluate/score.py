"""The test set's hypotheses against its transcripts."""

from asrkit.formats.files import read_json, write_json, write_text
from asrkit.formats.trn import write_trn
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.evaluate.scores import as_line, describe, score_against
from asrkit.scoring.text import format_confusions, format_summary

MOST_WORDS_IN_MATRIX = 500


def run(call: Call) -> str:
    references, recognised = (
        read_json(call.input("references")),
        read_json(call.input("recognised")),
    )
    heard = {name: [word[0] for word in words] for name, words in recognised.items()}
    scores = score_against(references, heard)
    described = describe(scores, references)
    details = {
        "unrecognised": [
            name for name, (words, _) in references.items() if words and not heard.get(name)
        ],
        "confusions": [[*pair, count] for pair, count in scores.confusions.most_common()],
        "utterance_errors": scores.utterance_errors,
        "utterance_words": scores.utterance_words,
    }
    write_json(call.outputs["scores"], described | details, compact=True)
    small = len({said for said, _ in scores.confusions}) <= MOST_WORDS_IN_MATRIX
    write_text(
        call.outputs["table"], format_summary(scores) + (format_confusions(scores) if small else "")
    )
    rows = references.items()
    write_trn(
        call.outputs["references"], ((name, speaker, words) for name, (words, speaker) in rows)
    )
    write_trn(
        call.outputs["hypotheses"],
        ((name, speaker, heard.get(name, ())) for name, (_, speaker) in rows),
    )
    return as_line(described)
