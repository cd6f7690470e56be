"""How a clitic such as 's is said, by analogy with the words of the lexicon that have it."""

from collections import Counter, defaultdict

from asrkit.formats.htk.dictionary import Lexicon, Pronunciation

FEWEST_EXAMPLES = 3
Units = tuple[str, ...]


class Clitics:
    """The phones that each clitic adds, by the phone before it: S after T, and Z after M."""

    def __init__(self, lexicon: Lexicon) -> None:
        self._added: dict[tuple[str, str | None], Counter[Units]] = defaultdict(Counter)
        for word in [word for word in lexicon if "'" in word[1:]]:
            stem, _, clitic = word.rpartition("'")
            if stem in lexicon:
                bare, whole = lexicon[stem][0].units, lexicon[word][0].units
                if bare and whole[: len(bare)] == bare:
                    for before in bare[-1], None:
                        self._added[clitic.casefold(), before][whole[len(bare) :]] += 1

    def attached(self, stem: list[Pronunciation], clitic: str) -> list[Pronunciation]:
        """The stem with the clitic, which is folded and has no apostrophe; or else nothing."""
        anywhere = self._added.get((clitic, None), Counter())
        if anywhere.total() < FEWEST_EXAMPLES:
            return []
        return [
            Pronunciation(
                units + self._added.get((clitic, units[-1]), anywhere).most_common(1)[0][0],
                probability=probability,
            )
            for units, _, probability in stem
        ]
