"""Phones, topology, lexicon and word loop in Kaldi's text formats."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from .bench import write_lines

SILENCE = 1
_POSITIONS = "BEIS"
_PAUSE_COST = math.log(2)  # silence follows half of the words


def write_language(folder: Path, entries: list[tuple[str, list[str]]]) -> list[str]:
    """Phones are marked with their place in the word, as is usual. Returns the words by number."""
    phones = sorted({phone for _, units in entries for phone in units})
    marked = [(phone, position) for phone in phones for position in _POSITIONS]
    number = {pair: index for index, pair in enumerate(marked, SILENCE + 1)}
    words = ["<eps>", *dict.fromkeys(word for word, _ in entries)]

    sets = [SILENCE, *(_joined(number[phone, p] for p in _POSITIONS) for phone in phones)]
    write_lines(folder / "sets", sets)
    write_lines(folder / "roots", (f"shared split {each}" for each in sets))
    places = (_joined(number[phone, p] for phone in phones) for p in _POSITIONS)
    write_lines(folder / "place_questions", places)
    write_lines(folder / "topo", _topology(_joined(number.values())))

    word_number = {word: index for index, word in enumerate(words)}
    spelt = [
        (word_number[word], [number[pair] for pair in zip(units, _places(len(units)), strict=True)])
        for word, units in entries
    ]
    write_lines(folder / "L.txt", _lexicon(spelt))
    # Words that sound the same end in different marks, so that the graph can be determinised.
    total, seen, last = Counter(tuple(units) for _, units in spelt), Counter(), len(number) + 1
    for _, units in spelt:
        if total[key := tuple(units)] > 1:
            seen[key] += 1
            units.append(last + seen[key])
    write_lines(folder / "L_disambig.txt", _lexicon(spelt))
    write_lines(folder / "disambig", range(last + 1, last + 1 + max(total.values())))
    loop = (f"0 0 {word} {word} {math.log(len(words))}" for word in range(1, len(words)))
    write_lines(folder / "G.txt", [*loop, 0])
    write_lines(folder / "words", words)
    return words


def allow_backing_off(folder: Path, words: list[str]) -> None:
    """Let a language model's mark for backing off, #0, pass the lexicon, and write `words.txt`."""
    mark = int((folder / "disambig").read_text().split()[-1]) + 1
    for name, line in ("disambig", mark), ("L_disambig.txt", f"1 1 {mark} {len(words)}"):
        with (folder / name).open("a") as file:
            print(line, file=file)
    symbols = enumerate([*words, "#0", "<s>", "</s>"])
    write_lines(folder / "words.txt", (f"{word} {number}" for number, word in symbols))


def _joined(numbers: Iterable[object]) -> str:
    return " ".join(map(str, numbers))


def _places(length: int) -> str:
    return "S" if length == 1 else "B" + "I" * (length - 2) + "E"


def _topology(speech: str) -> Iterator[str]:
    """Three states in a row for a phone; five for silence, of which the inner three are ergodic."""

    def chain(state: int) -> dict[int, float]:
        return {state: 0.75, state + 1: 0.25}

    inner = [dict.fromkeys(range(1, 5), 0.25)] * 3
    silence = [dict.fromkeys(range(4), 0.25), *inner, chain(4)]
    yield "<Topology>"
    for phones, states in (speech, [*map(chain, range(3))]), (SILENCE, silence):
        yield f"<TopologyEntry> <ForPhones> {phones} </ForPhones>"
        for state, onward in enumerate(states):
            arcs = _joined(f"<Transition> {target} {share}" for target, share in onward.items())
            yield f"<State> {state} <PdfClass> {state} {arcs} </State>"
        yield f"<State> {len(states)} </State> </TopologyEntry>"
    yield "</Topology>"


def _lexicon(spelt: list[tuple[int, list[int]]]) -> Iterator[str]:
    """State 1 lies between words, and state 2 before a silence."""
    yield from (f"0 1 0 0 {_PAUSE_COST}", f"0 2 0 0 {_PAUSE_COST}", f"2 1 {SILENCE} 0")
    newest = 2
    for word, units in spelt:
        state, output = 1, word
        for unit in units[:-1]:
            newest += 1
            yield f"{state} {newest} {unit} {output}"
            state, output = newest, 0
        yield from (f"{state} {end} {units[-1]} {output} {_PAUSE_COST}" for end in (1, 2))
    yield "1"
