"""The screen before the free loop lets right transcripts by, and no wrong one."""

from trained_models import demo_rows

import asrkit
from asrkit.recognizer.audit.screening import Screen
from asrkit.recognizer.audit.suspects import MARGIN, Stretch
from asrkit.recognizer.engine import as_batch


def test_wrong_transcripts_stand_out_and_most_right_ones_do_not(phone_model):
    model, rows = asrkit.load_model(phone_model), demo_rows("train")[::3]
    recognizer, front_end = model.engine.recognizer, model.engine.front_end
    frames = front_end.apply(as_batch(model._speech([row.audio for row in rows], None)))
    screen = Screen(recognizer.acoustic_model.models, longest_unit=200)

    def standing_out(change, screen=screen):
        paths = recognizer.decoder.align(frames, [change(r.words) for r in rows], with_units=True)
        return [
            verdict
            for verdict, path in zip(screen.stands_out(frames, paths), paths, strict=True)
            if path
        ]

    def replaced(words):
        return ["三" if words[0] != "三" else "六", *words[1:]]

    assert sum(standing_out(list)) < len(rows) / 2
    assert all(standing_out(replaced))
    assert all(standing_out(lambda words: words[1:]))
    assert all(standing_out(list, screen=Screen(recognizer.acoustic_model.models, longest_unit=2)))


def test_a_slurred_word_is_doubted_in_a_short_transcript_but_not_among_many():
    slurred, wrong = (Stretch(0, 16, ["where"], ["were"], lead) for lead in (110.0, 250.0))
    assert MARGIN.is_exceeded(slurred, words=4)
    assert not MARGIN.is_exceeded(slurred, words=35)
    assert MARGIN.is_exceeded(wrong, words=35)
