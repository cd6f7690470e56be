import pytest
from hypothesis import given
from hypothesis import strategies as st

from asrkit.errors import InputError
from asrkit.formats.textgrid import read_textgrid, write_textgrid

WORDS = [(0.0, 0.25, ""), (0.25, 0.5, "一"), (0.5, 1.0, "")]
SHORT = (
    'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n1\n<exists>\n2\n'
    '"TextTier"\n"marks"\n0\n1\n1\n0.5\n"x"\n'
    '"IntervalTier"\n"words"\n0\n1\n3\n0\n0.25\n""\n0.25\n0.5\n"一"\n0.5\n1\n""\n'
)


@pytest.fixture(params=["long", "short"])
def grid(tmp_path, request):
    path = tmp_path / "a.TextGrid"
    if request.param == "long":
        write_textgrid(path, {"words": [(0.25, 0.5, "一"), (0.5, 0.5, "instant")]}, 1.0)
    else:
        path.write_text(SHORT)
    return path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_files_as_praat_and_editors_save_them(grid, encoding):
    grid.write_bytes(grid.read_text().replace("\n", " \r\n\r\n").rstrip().encode(encoding))
    assert read_textgrid(grid) == {"words": WORDS}


def test_a_file_cut_short_anywhere_is_refused(grid):
    lines = grid.read_text().splitlines(keepends=True)
    for kept in range(len(lines)):
        grid.write_text("".join(lines[:kept]))
        with pytest.raises(InputError, match="cut short"):
            read_textgrid(grid)


def test_brackets_without_end_are_refused(grid):
    grid.write_text("[" * 100_000 + "ooTextFile")
    with pytest.raises(InputError, match="is no TextGrid"):
        read_textgrid(grid)


def test_neighbours_meet_despite_rounding(tmp_path):
    write_textgrid(tmp_path / "a", {"w": [(1e-9, 0.1 + 0.2, "a"), (0.3, 0.51, "b")], "p": []}, 0.5)
    assert read_textgrid(tmp_path / "a") == {
        "w": [(0, 0.3, "a"), (0.3, 0.51, "b")],
        "p": [(0, 0.51, "")],
    }


@given(st.dictionaries(st.integers(1, 10**6), st.text("a一\"'<=[", min_size=1), min_size=1))
def test_round_trip(tmp_path_factory, texts):
    ends = sorted(texts)
    tier = [(a / 1000, b / 1000, texts[b]) for a, b in zip([0, *ends], ends, strict=False)]
    path = tmp_path_factory.getbasetemp() / "round.TextGrid"
    write_textgrid(path, {"words": tier, "phones": tier}, tier[-1][1])
    assert read_textgrid(path) == {"words": tier, "phones": tier}
