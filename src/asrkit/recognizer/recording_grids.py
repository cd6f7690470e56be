"""One TextGrid for each recording, with the words and phones of each of its speakers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from asrkit.corpus.tiers import tier_name
from asrkit.corpus.utterances import Utterance
from asrkit.formats.recording_names import recording_names
from asrkit.formats.textgrid import Interval, format_textgrid
from asrkit.recognizer.batches import Outcome
from asrkit.recognizer.results import Word


class RecordingGrids:
    """Holds the results of a recording until the last of its utterances is done."""

    def __init__(
        self, utterances: Sequence[Utterance], speakers: Mapping[str, Sequence[str]], phones: bool
    ) -> None:
        """`speakers` has the order of the tiers by audio file; the default is that of the rows."""
        self.names, self._phones = recording_names(utterances), phones
        self._awaited = Counter(self.names.values())
        self._held: dict[str, list[Outcome]] = defaultdict(list)
        self._utterances = {u.id: u for u in utterances}
        self._speakers: dict[str, dict[str, None]] = {}
        for u in utterances:
            if (name := self.names[u.id]) not in self._speakers:
                self._speakers[name] = dict.fromkeys(speakers.get(u.audio, ()))
            self._speakers[name][_speaker(u)] = None

    def add(self, outcome: Outcome) -> Iterator[tuple[str, str]]:
        """Give the name and the text of the grid that this completes, if any."""
        name = self.names[outcome.utterance.id]
        self._held[name].append(outcome)
        if len(self._held[name]) == self._awaited[name]:
            yield name, self._format(name)

    def incomplete(self) -> Iterator[tuple[str, str]]:
        """Give the grids of the recordings of which some utterances have failed."""
        for name in list(self._held):
            yield name, self._format(name)

    def _format(self, name: str) -> str:
        outcomes = self._held.pop(name)
        said: dict[str, list[list[Word]]] = {speaker: [] for speaker in self._speakers[name]}
        for outcome in outcomes:
            if words := outcome.result.words:
                said[_speaker(self._utterances[outcome.utterance.id])].append(words)
        tiers: dict[str, list[Interval]] = {}
        for speaker, utterances in said.items():
            for number, words in enumerate(_lanes(utterances), 1):
                who = speaker if len(said) > 1 else ""
                who = f"{who} ({number})".lstrip() if number > 1 else who
                tiers[tier_name(who, "words")] = [(w.start, w.end, w.text) for w in words]
                if self._phones:
                    phones = [(p.start, p.end, p.text) for word in words for p in word.phones]
                    tiers[tier_name(who, "phones")] = phones
        return format_textgrid(tiers, outcomes[0].file_seconds)


def _speaker(utterance: Utterance) -> str:
    channel = "" if utterance.channel is None else f"channel {utterance.channel + 1}"
    return utterance.speaker or channel


def _lanes(utterances: list[list[Word]]) -> list[list[Word]]:
    """A tier holds no overlap, so what overlaps the same speaker's words gets a further one.

    An overlap that leaves a part of the first phone is only cut off.
    """
    lanes: list[list[Word]] = [[]]
    for words in sorted(utterances, key=lambda words: words[0].start):
        first = words[0].phones[0] if words[0].phones else words[0]
        free = (lane for lane in lanes if not lane or lane[-1].end < first.end - 1e-4)
        if (lane := next(free, None)) is None:
            lanes.append(lane := [])
        lane += words
    return lanes
