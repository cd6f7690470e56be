"""Aligning letters with phones, and searching a joint n-gram for a word's phones.

A graphone is one letter with the run of phones that it stands for, which may be empty.
"""

from typing import NamedTuple

import numpy as np

from asrkit.kernels.compiler import inlined, kernel
from asrkit.kernels.ngram import NgramStates


class Entries(NamedTuple):
    """Spellings and their phones. A graphone's slot is its letter's `row` plus its `run`."""

    first_letter: np.ndarray  # int64 (entries + 1,)
    row: np.ndarray  # int64 (letters,)
    first_place: np.ndarray  # int64 (entries + 1,): an entry has a place more than it has phones
    run: np.ndarray  # int64 (places, longest + 1): the number of the k phones before a place


class Beam(NamedTuple):
    """For each count of letters read, the best hypotheses in order: (letters + 1, width)."""

    score: np.ndarray  # float32
    state: np.ndarray  # int32
    graphone: np.ndarray  # int32
    parent: np.ndarray  # int32


@inlined
def _entry(entries: Entries, entry: int) -> tuple[np.ndarray, np.ndarray]:
    return (
        entries.row[entries.first_letter[entry] : entries.first_letter[entry + 1]],
        entries.run[entries.first_place[entry] : entries.first_place[entry + 1]],
    )


@kernel
def align_graphones(
    entries: Entries,
    weight: np.ndarray,
    counts: np.ndarray,
    lengths: np.ndarray,
    forward: np.ndarray,
    posterior: np.ndarray,
) -> None:
    """Add each slot's expected count, and give each letter the length of its run of phones.

    The lengths of an entry that cannot be aligned are -1. The last two arrays are room to work in.
    """
    for entry in range(len(entries.first_letter) - 1):
        row, run = _entry(entries, entry)
        # forward[i, j] = sum over k of forward[i - 1, j - k] weight[letter i, phones j - k to j]
        for j in range(len(run)):
            forward[0, j], posterior[0, j] = j == 0, 0.0
        for i in range(len(row)):
            for j in range(len(run)):
                total = 0.0
                for k in range(min(j + 1, run.shape[1])):
                    total += forward[i, j - k] * weight[row[i] + run[j, k]]
                forward[i + 1, j], posterior[i + 1, j] = total, 0.0
        place = len(run) - 1
        posterior[len(row), place] = forward[len(row), place] > 0
        for i in range(len(row) - 1, -1, -1):
            best, length = 0.0, -1
            for j in range(len(run)):
                if posterior[i + 1, j] > 0:
                    for k in range(min(j + 1, run.shape[1])):
                        slot = row[i] + run[j, k]
                        share = forward[i, j - k] * weight[slot] / forward[i + 1, j]
                        posterior[i, j - k] += share * posterior[i + 1, j]
                        counts[slot] += share * posterior[i + 1, j]
                        if j == place and share > best:
                            best, length = share, k
            lengths[entries.first_letter[entry] + i] = length
            place -= max(length, 0)


@inlined
def _offer(beam: Beam, row: int, score: float, state: int, graphone: int, parent: int) -> None:
    """Put a hypothesis in its place, over the worst one or a worse one in the same state."""
    place = 0
    while place < beam.score.shape[1] - 1 and beam.state[row, place] != state:
        place += 1
    if score > beam.score[row, place]:
        while place > 0 and beam.score[row, place - 1] < score:
            beam.score[row, place] = beam.score[row, place - 1]
            beam.state[row, place] = beam.state[row, place - 1]
            beam.graphone[row, place] = beam.graphone[row, place - 1]
            beam.parent[row, place] = beam.parent[row, place - 1]
            place -= 1
        beam.score[row, place], beam.state[row, place] = score, state
        beam.graphone[row, place], beam.parent[row, place] = graphone, parent


@inlined
def _extend(
    states: NgramStates, beam: Beam, row: int, parent: int, low: int, high: int, seen: np.ndarray
) -> None:
    """Follow a hypothesis with each graphone from `low` to `high`, backing off once for all."""
    for each in range(low, high):
        seen[each] = False
    state, base = beam.state[row, parent], beam.score[row, parent]
    while state >= 0 and base > beam.score[row + 1, -1]:
        for arc in range(states.first_arc[state] if state else low, states.first_arc[state + 1]):
            graphone = states.word[arc]
            if graphone >= high:
                break
            if graphone >= low and not seen[graphone]:
                seen[graphone] = True
                score = base + states.score[arc]
                if score > beam.score[row + 1, -1]:
                    _offer(beam, row + 1, score, states.next_state[arc], graphone, parent)
        base += states.backoff_score[state]
        state = states.backoff_state[state]


@kernel
def best_graphones(
    states: NgramStates,
    start: int,
    first_graphone: np.ndarray,
    first_letter: np.ndarray,
    letters: np.ndarray,
    beam: Beam,
    seen: np.ndarray,
    chosen: np.ndarray,
) -> None:
    """Choose a graphone for each letter of each word. Those of one letter are numbered in a run."""
    width = beam.score.shape[1]
    for word in range(len(first_letter) - 1):
        first, length = first_letter[word], first_letter[word + 1] - first_letter[word]
        for row in range(length + 1):
            for place in range(width):
                beam.score[row, place], beam.state[row, place] = -np.inf, -1
        beam.score[0, 0], beam.state[0, 0] = 0.0, start
        for row in range(length):
            low, high = (
                first_graphone[letters[first + row]],
                first_graphone[letters[first + row] + 1],
            )
            for parent in range(width):
                if beam.state[row, parent] >= 0:
                    _extend(states, beam, row, parent, low, high, seen)
        best, place = -np.inf, 0
        for last in range(width):
            score = beam.score[length, last] + states.end_score[max(beam.state[length, last], 0)]
            if score > best:
                best, place = score, last
        for row in range(length, 0, -1):
            chosen[first + row - 1], place = beam.graphone[row, place], beam.parent[row, place]
