import pytest

from asrkit.acoustic.word_expansion import WordExpansion
from asrkit.corpus.roles import GARBAGE, Role, role_of
from asrkit.formats.htk.dictionary import Pronunciation
from asrkit.graph.word_expansion import expand_lexicon
from asrkit.lexicon.lookup import printed_words
from asrkit.recognizer.networks import spoken_words


@pytest.mark.parametrize(
    ("units", "role"),
    [
        (("a",), Role.SPEECH),
        (("sil", "a", GARBAGE), Role.SPEECH),
        (("sil",), Role.SILENCE),
        (("sil", "sp"), Role.SILENCE),
        ((GARBAGE, "sil"), Role.GARBAGE),
    ],
)
def test_a_pronunciation_takes_its_role_from_its_units(units, role):
    assert role_of(Pronunciation(units)) is role


@pytest.mark.parametrize(
    "expansion",
    [
        WordExpansion(True),
        WordExpansion(contexts="inside_words"),
        WordExpansion(contexts="across_words"),
    ],
)
def test_only_speech_is_printed_or_given_contexts(expansion):
    units = {"AB": ("a", "b"), "[laugh]": (GARBAGE,), "PAUSE": ("sil",)}
    lexicon = {word: [Pronunciation(own)] for word, own in units.items()}
    assert printed_words(list(lexicon), lexicon) == list(spoken_words(lexicon)) == ["AB"]
    expanded = expand_lexicon(expansion, lexicon)
    assert expanded["AB"] != lexicon["AB"]
    for word in "[laugh]", "PAUSE":
        assert expanded[word] == [Pronunciation(units[word], "")]
