"""Questions about the context in a model's name, `left-phone^stress^position+right`."""

import re
from collections.abc import Container, Iterable, Sequence

import numpy as np

from asrkit.acoustic.gmm.clustering import cheapest_merges, pack_moments, relative_floor
from asrkit.acoustic.stress import STRESS_MARKS, with_stress
from asrkit.formats.htk.model_edits import Question
from asrkit.formats.htk.names import pattern_regex

_POSITIONS = {"B": "Begin", "I": "Inside", "E": "End", "S": "Single"}
_MARKS = tuple(f"^{mark}" for mark in _POSITIONS)
_STRESSES = tuple(f"^{mark}" for mark in STRESS_MARKS)
_LEFT = re.compile(r"([^*?-]*-)\*")
_RIGHT = re.compile(r"\*(\+[^*?+]*)")


def base_phone(name: str, phones: Container[str] = ()) -> str:
    """The name without contexts, stress and position. One of `phones` is whole, hyphen and all."""
    if name in phones:
        return name
    return _phone_and_stress(name)[0]


def written_phone(name: str, phones: Container[str] = ()) -> str:
    """The base phone with its stress mark, as the lexicon spells it."""
    return name if name in phones else with_stress(*_phone_and_stress(name))


def _phone_and_stress(name: str) -> tuple[str, str]:
    centre = name[name.find("-") + 1 :].rsplit("+", 1)[0]
    if not centre.endswith(_MARKS):
        return centre, ""
    return (centre[:-4], centre[-3]) if centre[:-2].endswith(_STRESSES) else (centre[:-2], "")


def matching(pattern: str, names: Sequence[str]) -> list[int]:
    """Which of the names the pattern matches."""
    literal = max(re.split("[*?]", pattern), key=len)
    candidates = [i for i, name in enumerate(names) if literal in name]
    if pattern in ("*", f"*{literal}*"):
        return candidates
    if pattern == literal:
        return [i for i in candidates if names[i] == literal]
    match = pattern_regex(pattern).match
    return [i for i in candidates if match(names[i])]


def answers(questions: Sequence[Question], names: Sequence[str]) -> np.ndarray:
    """A boolean matrix of names by questions."""
    left_rows, lefts = _distinct(name[: name.find("-") + 1] for name in names)
    right_rows, rights = _distinct(name[max(name.rfind("+"), 0) :] for name in names)
    by_left = np.zeros((len(lefts) + 1, len(questions)), bool)  # The last row is for absentees.
    by_right = np.zeros((len(rights) + 1, len(questions)), bool)
    general: dict[str, list[int]] = {}
    for column, question in enumerate(questions):
        for pattern in question.patterns:
            if match := _LEFT.fullmatch(pattern):
                by_left[lefts.get(match[1], -1), column] = True
            elif match := _RIGHT.fullmatch(pattern):
                by_right[rights.get(match[1], -1), column] = True
            else:
                general.setdefault(pattern, []).append(column)
    result = by_left[left_rows] | by_right[right_rows]
    for pattern, columns in general.items():
        result[np.array(matching(pattern, names), np.intp)[:, None], columns] = True
    return result


def _distinct(values: Iterable[str]) -> tuple[np.ndarray, dict[str, int]]:
    index: dict[str, int] = {}
    return np.array([index.setdefault(value, len(index)) for value in values], np.intp), index


def position_questions() -> list[Question]:
    """Where in its word a phone stands."""
    groups = {name: mark for mark, name in _POSITIONS.items()}
    groups |= {"First": "BS", "Last": "ES", "Edge": "BE"}
    return [
        Question(f"Word_{name}", tuple(f"*^{mark}{rest}" for mark in marks for rest in ("", "+*")))
        for name, marks in groups.items()
    ]


def stress_questions() -> list[Question]:
    groups = {"None": "0", "Primary": "1\u02c8", "Secondary": "2\u02cc", "Any": "12\u02c8\u02cc"}
    return [
        Question(f"Stress_{name}", tuple(f"*^{mark}^*" for mark in marks))
        for name, marks in groups.items()
    ]


def derive_questions(
    phones: Sequence[str], counts: np.ndarray, sums: np.ndarray, squares: np.ndarray
) -> list[Question]:
    """Ask about each phone, and about each class of phones that sound alike.

    The moments are phones by state positions [by dimensions]. A left neighbour is heard through
    its last state and a right one through its first, so those are clustered too.
    """
    moments = pack_moments(counts, sums, squares)
    floor = relative_floor(moments)
    # A phone with fewer states than the others has no frames in its later positions.
    last = moments.shape[1] - 1 - (moments[:, ::-1, 0] > 0).argmax(axis=1)
    edges = {"L": moments[np.arange(len(phones)), last][:, None], "R": moments[:, :1]}
    whole = _classes(moments, floor)
    questions = []
    for side, shape in (("L", "{}-*"), ("R", "*+{}")):
        # Its "no" is the lack of any context on this side, which no pattern can say.
        questions.append(Question(f"{side}-Any", (shape.format("*"),)))
        classes = dict.fromkeys(whole[::-1] + _classes(edges[side], floor)[::-1])
        questions += [
            Question(f"{side}-Class{number}", tuple(shape.format(phones[i]) for i in members))
            for number, members in enumerate(classes, 1)
        ]
        questions += [Question(f"{side}_{phone}", (shape.format(phone),)) for phone in phones]
    return questions


def _classes(moments: np.ndarray, floor: np.ndarray) -> list[tuple[int, ...]]:
    """Every cluster that merging forms, except the last, which holds all the phones."""
    members: list[tuple[int, ...]] = [(i,) for i in range(len(moments))]
    classes = []
    for survivor, other, _ in cheapest_merges(moments, floor):
        members[survivor] = tuple(sorted(members[survivor] + members[other]))
        classes.append(members[survivor])
    return classes[:-1]
