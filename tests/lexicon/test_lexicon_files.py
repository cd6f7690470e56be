import pytest

from asrkit.errors import InputError
from asrkit.formats.htk.dictionary import Pronunciation, read_dictionary
from asrkit.lexicon.files import format_lexicon, read_lexicon


def saved(folder, text, encoding="utf-8"):
    (folder / "lexicon").write_text(text, encoding)
    return folder / "lexicon"


@pytest.mark.parametrize(
    ("line", "units", "probability"),
    [
        ("w\t0.99\t0.05\t1.23\t0.9\ta b", "a b", 0.99),
        ("w\t1\t1\t0.0\t2\ta b", "a b", 1),
        ("w 0.5 1e-05 a b", "a b", 0.5),
        ("w 0.5 0.1 1.0 1.0 1 2", "1 2", 0.5),
        ("w 1.0 1 2 3 4", "1 2 3 4", 1),
        ("w(2) a b # place, danish", "a b", 1),
        ('w #a "#" b#', "#a # b#", 1),
        ("\u00a0\n#\nw\u00a0a\u202fb\u3000", "a b", 1),
    ],
)
def test_what_other_tools_add(tmp_path, line, units, probability):
    expected = Pronunciation(tuple(units.split()), None, probability)
    assert read_lexicon(saved(tmp_path, line)) == {"w": [expected]}


def test_htk_has_no_notes(tmp_path):
    assert read_dictionary(saved(tmp_path, "w a # b"))["w"][0].units == ("a", "#", "b")


def test_a_gbk_character_is_no_space(tmp_path):
    path = saved(tmp_path, "聽 t ing\n三 s an\n", "gbk")
    assert b"\xc2\xa0" in path.read_bytes()
    assert read_lexicon(path) == read_dictionary(path)


def test_words_with_no_phones_are_named_together(tmp_path):
    path = saved(tmp_path, "!ENTER\nPAUSE []\nyes\nno n ow\nup # to do\ngo 0.9 0.1 1.0 1.0\n")
    with pytest.raises(InputError) as raised:
        read_lexicon(path)
    (problem,) = raised.value.problems
    assert "3 words have no phones: yes (line 3), up (line 5), go (line 6);" in problem.message


def test_a_formatted_lexicon_reads_back(tmp_path):
    lexicon = {
        "cat": [Pronunciation(("K", "AE1", "T")), Pronunciation(("k",), "CAT", 0.5)],
        "a" * 20: [Pronunciation(("a",))],
        "one": [Pronunciation(("1", "a"))],
        "'em": [Pronunciation(("e m",))],
    }
    (tmp_path / "lexicon").write_bytes(format_lexicon(lexicon))
    assert read_lexicon(tmp_path / "lexicon") == lexicon
