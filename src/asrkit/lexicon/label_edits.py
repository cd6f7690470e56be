"""Editing transcriptions by a script."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import groupby, pairwise
from pathlib import Path

from asrkit.errors import Problem
from asrkit.formats.htk.dictionary import Lexicon
from asrkit.formats.htk.edit_script import Edit, read_edit_script
from asrkit.formats.htk.labels import Label
from asrkit.lexicon import symbol_edits
from asrkit.lexicon.word_contexts import context_name

USAGES = {
    "CH": "X A Y B", "DC": "X A...", "DE": "A...", "EX": "", "FG": "X", "IS": "A B", "IT": "",
    "LC": "[X]", "ME": "X A...", "NB": "X...", "RC": "[X]", "RE": "X A...", "SB": "X", "SO": "",
    "TC": "[X] [Y]", "WB": "X...",
}  # fmt: skip
_OLD_NAMES = {
    "C": "CH", "X": "DC", "D": "DE", "E": "EX", "I": "FG", "Z": "IT", "L": "LC", "M": "ME",
    "V": "NB", "G": "RC", "R": "RE", "B": "SB", "S": "SO", "T": "TC", "W": "WB",
}  # fmt: skip

Labels = list[Label]
_plain_label = cache(Label)


def read_label_edits(path: Path) -> list[Edit]:
    return read_edit_script(path, USAGES, _OLD_NAMES)


def renamed(labels: Iterable[Label], names: Iterable[str]) -> Labels:
    pairs = zip(labels, names, strict=True)
    return [label if label.name == name else Label(name, *label[1:]) for label, name in pairs]


class LabelEditor:
    """DC, WB, NB, SB and IT hold for the whole script, wherever they stand in it."""

    def __init__(self, edits: list[Edit], lexicon: Lexicon | None, shortest_gap: float) -> None:
        def declared(wanted: str) -> list[str]:
            return [name for command, names in edits if command == wanted for name in names]

        self._lexicon, self._shortest_gap = lexicon, shortest_gap
        self._missing: Counter[str] = Counter()
        self._boundaries, self._transparent = set(declared("WB")), set(declared("NB"))
        self._sentence_edge = next(reversed(declared("SB")), None)
        self._ignore_contexts = any(edit.command == "IT" for edit in edits)
        self._steps: list[Callable[[Labels], Labels]] = []
        contexts = symbol_edits.context_sets(edits)
        actions = [edit for edit in edits if edit.command not in ("DC", "WB", "NB", "SB", "IT")]
        for command, block in groupby(actions, lambda edit: edit.command):
            if command == "CH":
                changes = [symbol_edits.make_change(edit.names, contexts) for edit in block]
                self._steps.append(partial(self._change, changes))
            else:
                self._steps += [self._step(*edit) for edit in block]

    def edit(self, labels: Sequence[Label]) -> Labels:
        edited = list(labels)
        for step in self._steps:
            edited = step(edited) if edited else edited
        return edited

    def problems(self, lexicon_path: Path | None) -> list[Problem]:
        """The words that EX could not expand so far."""
        return [
            Problem(f"lacks the word {word} (used {count} times); add it", lexicon_path)
            for word, count in self._missing.most_common()
        ]

    def _step(self, command: str, names: list[str]) -> Callable[[Labels], Labels]:
        if command in ("LC", "RC", "TC"):
            return partial(self._add_contexts, command, *symbol_edits.edge_contexts(command, names))
        if command == "DE":
            unwanted = set(names)
            return lambda labels: [label for label in labels if label.name not in unwanted]
        if command == "RE":
            table = dict.fromkeys(names[1:], names[0])
            return lambda labels: renamed(labels, [table.get(x.name, x.name) for x in labels])
        if command == "SO":
            return lambda labels: sorted(labels, key=lambda label: label.start or 0)
        if command == "EX":
            return self._expand
        if command == "FG":
            return partial(self._fill_gaps, names[0])
        return partial(_insert if command == "IS" else _merge, names)

    def _change(self, changes: list[symbol_edits.Change], labels: Labels) -> Labels:
        names = [label.name for label in labels]
        seen = list(map(symbol_edits.without_context, names)) if self._ignore_contexts else names
        new = symbol_edits.changed_places(seen, changes, self._sentence_edge)
        return renamed(labels, [new.get(place, name) for place, name in enumerate(names)])

    def _expand(self, labels: Labels) -> Labels:
        expanded: Labels = []
        for label in labels:
            if self._lexicon is None:
                parts: Sequence[str] = [x for x in label.name.split("_") if x] or [label.name]
            elif label.name in self._lexicon:
                parts = self._lexicon[label.name][0].units
            else:
                self._missing[label.name] += 1
                continue
            expanded += _divide(label, parts)
        return expanded

    def _fill_gaps(self, name: str, labels: Labels) -> Labels:
        filled = labels[:1]
        for before, after in pairwise(labels):
            end, start = before.end, after.start
            if end is not None and start is not None and start - end > self._shortest_gap:
                filled.append(Label(name, end, start))
            filled.append(after)
        return filled

    def _add_contexts(
        self, command: str, first: str | None, last: str | None, labels: Labels
    ) -> Labels:
        names = [label.name for label in labels]
        nothing: list[str | None] = [None] * len(names)
        lefts = nothing if command == "RC" else self._neighbours(names, first)
        rights = nothing if command == "LC" else self._neighbours(names[::-1], last)[::-1]
        new = [
            name if name in self._boundaries else context_name(left, name, right)
            for left, name, right in zip(lefts, names, rights, strict=True)
        ]
        if first is None and last is None:  # HTK leaves both ends alone, even under LC and RC.
            new[0], new[-1] = names[0], names[-1]
        return renamed(labels, new)

    def _neighbours(self, names: list[str], context: str | None) -> list[str | None]:
        """The context that comes before each name."""
        neighbours = []
        for name in names:
            neighbours.append(context)
            if name not in self._transparent:
                context = None if name in self._boundaries else name
        return neighbours


def _divide(label: Label, parts: Sequence[str]) -> Labels:
    """Equal parts, of which the first keeps the score and the further columns."""
    _, start, end, score, more = label
    if start is None and score is None and not more:
        return list(map(_plain_label, parts))
    if start is None or end is None:
        divided = [Label(part, start) for part in parts]
    else:
        times = [
            round(start + (end - start) * x / (len(parts) or 1)) for x in range(len(parts) + 1)
        ]
        divided = [Label(part, *span) for part, span in zip(parts, pairwise(times), strict=True)]
    return [first._replace(score=score, more=more) for first in divided[:1]] + divided[1:]


def _insert(names: list[str], labels: Labels) -> Labels:
    start, end = labels[0].start, labels[-1].end
    return [Label(names[0], start, start), *labels, Label(names[1], end, end)]


def _merge(names: list[str], labels: Labels) -> Labels:
    return [
        labels[first]._replace(name=names[0], end=labels[last].end) if found else labels[first]
        for first, last, found in symbol_edits.runs([x.name for x in labels], names[1:])
    ]
