import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asrkit.errors import InputError
from asrkit.formats.files import write_text
from asrkit.formats.textgrid import (
    TextGrid,
    Tier,
    format_whole_textgrid,
    read_textgrid,
    read_whole_textgrid,
    write_textgrid,
)
from asrkit.formats.textgrid_tier import replace_tiers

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


TIMES = st.floats(allow_nan=False, allow_infinity=False)
TEXTS = st.lists(st.sampled_from([*' \n!"=一5', "item [", "intervals [1]:", "xmin = 3"])).map(
    "".join
)
POINTS = st.lists(st.builds(lambda at, text: (at, at, text), TIMES, TEXTS), max_size=3)
INTERVALS = st.lists(st.tuples(TIMES, TIMES, TEXTS), max_size=3)
TIERS = st.builds(Tier, TEXTS, TIMES, TIMES, INTERVALS, st.just(False)) | st.builds(
    Tier, TEXTS, TIMES, TIMES, POINTS, st.just(True)
)


@settings(max_examples=30)
@given(st.builds(TextGrid, TIMES, TIMES, st.lists(TIERS, max_size=3)))
def test_a_whole_grid_loses_nothing(tmp_path_factory, whole):
    path = tmp_path_factory.getbasetemp() / "whole.TextGrid"
    write_text(path, format_whole_textgrid(whole))
    assert read_whole_textgrid(path) == whole


def test_negative_times_exponents_and_keywords_in_a_text(tmp_path):
    text = SHORT.replace('0\n0.25\n""\n0.25', '-0.5\n5e-05\n"item [2]: ""a"""\n5e-05')
    (tmp_path / "a").write_text(text)
    first, second, _ = read_textgrid(tmp_path / "a")["words"]
    assert (first, second) == ((-0.5, 0.00005, 'item [2]: "a"'), (0.00005, 0.5, "一"))


def test_another_program_reads_what_is_written(grid):
    from praatio.textgrid import openTextgrid

    write_text(grid, format_whole_textgrid(read_whole_textgrid(grid)))
    assert [*map(tuple, openTextgrid(str(grid), True).getTier("words").entries)] == WORDS


def test_several_tiers_are_replaced_at_once(grid):
    replace_tiers(grid, {"words": [], "phones": [(0.5, 1, "a")]})
    assert read_textgrid(grid) == {"words": [(0, 1, "")], "phones": [(0, 0.5, ""), (0.5, 1, "a")]}
