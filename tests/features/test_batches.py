import numpy as np

from asrkit.errors import InputError
from asrkit.features import batches
from asrkit.formats.audio import Audio


def test_neighbours_of_one_rate_are_coded_together_and_a_fault_keeps_its_place(monkeypatch):
    monkeypatch.setattr(batches, "BATCH_SAMPLES", 10)
    fault, calls = InputError("is empty"), []
    sources = [(4, 8000), fault, (5, 8000), "stored", (6, 8000), (7, 8000), (3, 16000)]

    def read(source):
        if source is fault:
            raise fault
        return source if source == "stored" else Audio(np.zeros(source[0]), source[1])

    def code(recordings):
        calls.append([len(audio.samples) for audio in recordings])
        return calls[-1]

    assert batches.read_batch(sources, read, code) == [4, fault, 5, "stored", 6, 7, 3]
    assert calls == [[4, 5, 6], [7], [3]]
