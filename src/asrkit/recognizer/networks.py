"""What may be said: a network for training, or another one for a finished model."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from asrkit.acoustic.model import AcousticModel
from asrkit.corpus.roles import is_speech
from asrkit.errors import InputError, Problem, raise_problems
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.word_network import WordNetwork
from asrkit.graph.automata import WordAutomaton
from asrkit.graph.networks import word_choice
from asrkit.recognizer.coverage import describe_unfamiliar, unfamiliar_words
from asrkit.recognizer.decoder import DecodingNetwork, Weights
from asrkit.recognizer.decoding_network import MOST_WORDS_IN_A_GRAPH
from asrkit.recognizer.recognizer import Member, Recognizer
from asrkit.recognizer.tuning import starting_weights
from asrkit.recognizer.vocabulary import Vocabulary, speakable

if TYPE_CHECKING:
    from asrkit.formats.arpa import NgramModel

_MOST_NAMED = 20


def make_word_network(
    kind: str, source: Path | None, lexicon: Lexicon
) -> WordNetwork | WordAutomaton:
    """`source` is a grammar, or else an ARPA file. With none, `kind` is loop or choice."""
    if source is None:
        # Of words that sound the same, the commonest comes first and is chosen.
        return word_choice(list(lexicon), repeated=kind == "loop")
    if kind == "grammar":
        from asrkit.formats.htk.networks import read_network

        return read_network(source)
    from asrkit.formats.arpa import read_arpa

    return _language_model(read_arpa(source), lexicon)


def _language_model(model: "NgramModel", lexicon: Lexicon) -> WordNetwork | WordAutomaton:
    """Only a small bigram is spelt out as a network, whose back-off is an arc like any other."""
    from asrkit.lm.ngram import SENTENCE_ENDS, SENTENCE_STARTS, ngram_network
    from asrkit.lm.states import ngram_states

    if len(lexicon) <= MOST_WORDS_IN_A_GRAPH and len(model.orders) <= 2:
        return ngram_network(model, lexicon)
    words = tuple(word for word in lexicon if word not in SENTENCE_STARTS + SENTENCE_ENDS)
    return WordAutomaton(words, *ngram_states(model, words))


def spoken_words(lexicon: Lexicon) -> Lexicon:
    return {word: entries for word, entries in lexicon.items() if is_speech(entries[0])}


def with_decoding_network(
    recognizer: Recognizer, vocabulary: Vocabulary, grammar: Path | None, lm: Path | None
) -> tuple[Recognizer, list[Problem]]:
    """The recognizer set to a grammar, a language model or new pronunciations; and warnings."""
    if grammar or lm:
        decoding_network, warnings = decoding_network_for(
            recognizer.acoustic_model, vocabulary, grammar, lm
        )
    else:
        decoding_network = _looked_up(
            recognizer.acoustic_model, vocabulary, recognizer.decoding_network.network, None
        )
        new = [
            word for word in spoken_words(vocabulary.given) if word not in decoding_network.lexicon
        ]
        message = f"the task lacks {_some(new)}; give a grammar or a language model to hear them"
        warnings = [Problem(message)] if new else []
    if grammar:
        task = recognizer.decoding_network.lexicon
        added = {word: own for word, own in decoding_network.lexicon.items() if word not in task}
        if unfamiliar := unfamiliar_words(recognizer.acoustic_model, added, task):
            warnings.append(Problem(describe_unfamiliar(_some(unfamiliar)), grammar))
    start, free = starting_weights(decoding_network.network, None, None, bool(recognizer.encoder))
    # Tuned weights carry over to a network of the same kind alone.
    if free != starting_weights(recognizer.decoding_network.network, None, None)[1]:
        recognizer = with_weights(recognizer, start.insertion_penalty, start.lm_weight)
    return replace(recognizer, decoding_network=decoding_network), warnings


def decoding_network_for(
    acoustic_model: AcousticModel, vocabulary: Vocabulary, grammar: Path | None, lm: Path | None
) -> tuple[DecodingNetwork, list[Problem]]:
    """The network, and warnings.

    With no grammar and no language model, it is a loop over the words of the user's lexicon.
    """
    if grammar and lm:
        raise InputError("give a grammar or a language model, not both")
    if grammar:
        return _looked_up(
            acoustic_model, vocabulary, make_word_network("grammar", grammar, {}), grammar
        ), []
    from asrkit.formats.arpa import read_arpa
    from asrkit.lm.ngram import UNKNOWN_WORDS

    model = read_arpa(lm) if lm else None
    words = [w for w in (model.vocabulary if model else vocabulary.given) if w not in UNKNOWN_WORDS]
    usable = speakable(acoustic_model, vocabulary.look_up(words))
    left_out = [word for word in words if word not in usable]
    if not (spoken := spoken_words(usable)):
        _refuse(acoustic_model, vocabulary, left_out[:_MOST_NAMED], lm)
        raise InputError("there are no words to recognise; add some", lm)
    network = _language_model(model, spoken) if model else make_word_network("loop", None, spoken)
    message = (
        f"the model lacks a pronunciation or a unit for {_some(left_out)}, and leaves them out"
    )
    return _looked_up(acoustic_model, vocabulary, network, lm), [
        Problem(message, lm)
    ] if left_out else []


def _looked_up(
    acoustic_model: AcousticModel,
    vocabulary: Vocabulary,
    network: WordNetwork | WordAutomaton,
    source: Path | None,
) -> DecodingNetwork:
    lexicon = vocabulary.look_up(network.vocabulary)
    if len(usable := speakable(acoustic_model, lexicon)) < len(network.vocabulary):
        _refuse(acoustic_model, vocabulary, network.vocabulary, source)
    return DecodingNetwork(network, usable)


def _refuse(
    acoustic_model: AcousticModel, vocabulary: Vocabulary, words: Sequence[str], source: Path | None
) -> None:
    faults = vocabulary.faults(acoustic_model, words)
    raise_problems(Problem(f"the word {word} {why}", source) for word, why in faults.items())


def _some(words: Sequence[str]) -> str:
    others = f" and {len(words) - _MOST_NAMED:,} more" if len(words) > _MOST_NAMED else ""
    return f"the words {' '.join(words[:_MOST_NAMED])}{others}"


def with_weights(
    recognizer: Recognizer, insertion_penalty: float | None, lm_weight: float | None
) -> Recognizer:
    """A weight that is None stays as it is."""
    if not (abs(insertion_penalty or 0) <= 10_000 and 0 <= (lm_weight or 0) <= 1000):
        raise InputError("keep the insertion penalty within ±10000, and the LM weight in 0 to 1000")

    def reweighted(member: Member) -> Member:
        old = member.weights
        penalty = old.insertion_penalty if insertion_penalty is None else insertion_penalty
        return member._replace(
            weights=Weights(penalty, old.lm_weight if lm_weight is None else lm_weight)
        )

    return replace(recognizer, members=tuple(map(reweighted, recognizer.members)))
