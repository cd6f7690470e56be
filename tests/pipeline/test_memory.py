"""What is kept from pass to pass."""

from unittest.mock import Mock

from asrkit.formats.files import write_bytes, write_json
from asrkit.pipeline.stages import memory
from asrkit.pipeline.stages.call import Call
from asrkit.pipeline.stages.gathering import chunks_of
from asrkit.pipeline.stages.training_text import Row, Transcripts, as_columns


def test_parts_are_kept_only_if_the_whole_would_fit():
    for whole, made in (memory.MOST_OF_A_KIND, 1), (memory.MOST_OF_A_KIND + 1, 2):
        make, key = Mock(), object()
        assert [memory.remembered(key, make, 10, whole) for _ in range(2)] == [
            make.return_value
        ] * 2
        assert make.call_count == made


def test_chunks_are_kept_only_for_the_same_archive_and_rows(tmp_path):
    inputs = {"features": [tmp_path / "index.json"], "values": [tmp_path / "values.f32"]}
    call = Call("reestimate", "hmm1", inputs, {}, {}, 1)

    def write_archive(ids):
        index = {"digest": "", "speed": 1, "dimensions": 1, "groups": ids, "frames": [1, 1]}
        write_json(inputs["features"][0], index | {"ids": ids, "cuts": ["[]", "[]"]})
        write_bytes(inputs["values"][0], bytes(8))

    def rows_of(**folds):
        columns = as_columns({}, ((name, Row([], fold, ())) for name, fold in folds.items()))
        return Transcripts(columns, digest=repr(folds))

    def ids(wanted):
        return "".join(name for chunk in chunks_of(call, wanted) for name in chunk.ids)

    write_archive(["a", "b"])
    assert chunks_of(call, None) is chunks_of(call, None)
    one, other = rows_of(a=0, b=1), rows_of(b=0, a=1)
    assert [ids(one.held_back(0)), ids(one.held_back(1)), ids(other.held_back(0))] == [*"abb"]
    write_archive(["c", "d"])
    assert ids(None) == "cd"
