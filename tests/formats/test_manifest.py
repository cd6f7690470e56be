import pytest
from hypothesis import given
from hypothesis import strategies as st

from asrkit.errors import InputError
from asrkit.formats import manifest
from asrkit.formats.manifest import read_manifest, write_manifest
from asrkit.formats.utterance import Segment, Utterance

CLEAN = "audio,text,speaker,split\nsub/007.wav,NA 一,007,train\nb {c}.wav,'em #a,,test\n"
VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n").replace("/", "\\"),
    "no final newline": CLEAN.rstrip(),
    "padded": CLEAN.replace(",", " , ").replace("\n", "  \n"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n"),
    "title": "My audio, from May\n\n" + CLEAN,
    "capitals": CLEAN.replace("audio,text", "Audio,TEXT").replace("train", "Train"),
    "order and extra columns": 'split;"note; long";text;speaker;audio\n'
    'train;"a\nb";NA\u3000一;007;./sub/007.wav\ntest;;"\'em #a";;b {c}.wav;;\n',
}


def read(folder, text, encoding="utf-8", **options):
    (folder / "m.csv").write_bytes(text.encode(encoding))
    return read_manifest(folder / "m.csv", encoding, **options)


@pytest.mark.parametrize("variant", VARIANTS)
def test_files_as_users_save_them(tmp_path, variant):
    rows, problems = read(tmp_path, VARIANTS[variant])
    assert not problems
    assert [row[:5] for row in rows] == [
        ("007", f"{tmp_path}/sub/007.wav", ("NA", "一"), "007", "train"),
        ("b {c}", f"{tmp_path}/b {{c}}.wav", ("'em", "#a"), None, "test"),
    ]


def test_encoding_is_strict_unless_named(tmp_path):
    assert read(tmp_path, "audio,text\na.wav,零 一", "gbk")[0][0].words == ("零", "一")
    with pytest.raises(InputError, match=r"m\.csv.*corpus\.encoding"):
        read_manifest(tmp_path / "m.csv")


def test_parts_of_one_file_get_their_own_ids(tmp_path):
    rows, _ = read(tmp_path, "audio;text;start;end\na.wav;x;0;1,5\na.wav;y;1.5;\nb.wav;z;1;2\n")
    assert [(row.id, row.start, row.end) for row in rows] == [
        ("a-00000000", 0, 1.5),
        ("a-00001500", 1.5, None),
        ("b", 1, 2),
    ]


def test_every_bad_row_is_named(tmp_path):
    bad = {
        ",x,,": "audio cell is empty",
        "a.wav,x,later,": "write train, dev or test",
        "a.wav,x,,0:01": "in seconds",
        "a.wav,x,,nan": "in seconds",
        'a.wav,x,,"1,500"': "two readings",
        "a.wav,x,y,train,1": "has 5 cells",
        "a.wav": "no transcript",
        'a.wav,"x" y,,': "cannot be read",
    }
    rows, problems = read(tmp_path, "\n".join(["audio,text,split,start", *bad, "good.wav,x"]))
    assert [row.id for row in rows] == ["good"]
    assert [problem.line for problem in problems] == list(range(2, 10))
    for problem, cause in zip(problems, bad.values(), strict=True):
        assert cause in problem.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("a.wav,x\n", "no header"),
        ("audio,words\n", "text"),
        ("audio,text,Text\n", "twice"),
    ],
)
def test_bad_headers(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_recognition_needs_no_text(tmp_path):
    rows, _ = read(tmp_path, "audio\na.wav", need_text=False)
    assert [(row.id, row.words) for row in rows] == [("a", ())]


def test_size_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(manifest, "SIZE_LIMIT", 10)
    with pytest.raises(InputError, match="limit"):
        read(tmp_path, CLEAN)


def test_words_are_not_written_as_formulas(tmp_path):
    write_manifest(tmp_path / "m.csv", [Utterance("a", f"{tmp_path}/a.wav", ("=1+1",))])
    assert (tmp_path / "m.csv").read_text() == "id,audio,text\na,a.wav,'=1+1\n"


names = st.text("aZ07一'\",;=-#{", min_size=1, max_size=5)
times = st.floats(0, 1e5)
utterances = st.builds(
    Utterance,
    id=names,
    audio=names.map("/audio/{}.wav".format),
    words=st.lists(names, max_size=3).map(tuple),
    speaker=st.none() | names,
    split=st.sampled_from([None, "train", "dev", "test", "held_back"]),
    start=st.none() | times,
    end=st.none() | times,
    source=st.none(),
    segments=st.lists(st.builds(Segment, times, times, names), max_size=2).map(tuple),
)


@given(st.lists(utterances, max_size=4), st.sampled_from(["m.csv", "m.tsv"]))
def test_round_trip(tmp_path_factory, written, name):
    path = tmp_path_factory.getbasetemp() / name
    write_manifest(path, written)
    rows, problems = read_manifest(path)
    assert not problems
    assert [row[:8] for row in rows] == [row[:8] for row in written]
