"""From the measures of recognised words to the chance that they are right.

A word is right if its phrase is speech at all, if that speech is something that the grammar
allows, and if the search then chose the right word. Each chance is a logistic function of how far
the measures fall short of those of correct dev words.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from asrkit.acoustic.encoder.head import EncoderFrontEnd
from asrkit.acoustic.model import AcousticModel
from asrkit.features.settings import FeatureSettings
from asrkit.formats.arrays import is_number

Measures = dict[str, np.ndarray]  # a value of each measure for each word or phrase


class Rule(NamedTuple):
    """Fitted to words, other words and synthetic sounds, with models that had not heard them."""

    speech: dict[str, float]
    allowed: dict[str, float]
    turned_away: float  # the share of correct dev utterances that the threshold may lose


_BIAS = "bias"
_BY_SCORES = Rule(
    {_BIAS: 4.6, "margin": 3.0, "posterior": 0.4, "change": 7.0},
    {_BIAS: 1.4, "margin": 2.4, "posterior": 1.1},
    0.04,
)
_BY_PROJECTION = Rule(
    {_BIAS: 13.4, "likeness": 12.0, "variety": 13.0, "closeness": 4.0, "change": 5.5},
    {_BIAS: 5.1, "likeness": 13.0, "variety": -2.5, "closeness": 8.0},
    0.02,
)
# How far the measures of a word that was taught by five takes fall short, for other speakers.
_SHORTFALLS = {"margin": 0.25, "posterior": 0.25, "closeness": 0.17, "likeness": 0.07}
_PRIOR = 1.5  # the log odds that a sound is meant, before it is heard
_WORD_FRAMES, _MOST_EVIDENCE = 50, 2.0  # a longer phrase says more, as the root of its length
_WORD_PRIOR = 2.0  # how firmly the default weights of a word hold against dev data
_LEAST_WORDS = 10  # of correct dev words; fewer say nothing
_THRESHOLD_PRIOR = 100  # dev utterances that weigh as much as the default threshold
# Dev speakers are too few to show the hardest, so what is more likely right than wrong is taken.
_THRESHOLDS = 0.1, 0.5
# A recording is taken for no speech only well below nearly all correct dev words.
_LOST_AS_NO_SPEECH, _SPEECH_MARGIN, _MOST_FOR_NO_SPEECH = 0.002, 4.0, 0.02
_CLEARLY_SPEECH = 0.95


class Heard(NamedTuple):
    """What is known of the words of some utterances. A phrase is a run of words without garbage."""

    words: Measures
    posteriors: np.ndarray  # of each word, among all that the search considered
    phrase: np.ndarray  # of each word
    phrases: Measures
    frames: np.ndarray  # of each phrase

    @classmethod
    def joined(cls, parts: Sequence["Heard"]) -> "Heard":
        def join(measures: Sequence[Measures]) -> Measures:
            return {name: np.concatenate([each[name] for each in measures]) for name in measures[0]}

        words, posteriors, phrase, phrases, frames = zip(*parts, strict=True)
        before = np.cumsum([0, *map(len, frames)])
        numbers = np.concatenate([own + first for own, first in zip(phrase, before, strict=False)])
        return cls(
            join(words), np.concatenate(posteriors), numbers, join(phrases), np.concatenate(frames)
        )


@dataclass(frozen=True)
class Calibration:
    """What a model keeps of its dev data."""

    typical: dict[str, float]  # the median of each measure among correct words
    # Of 1, the log odds of the word's posterior, and its own margin and posterior.
    word_weights: tuple[float, ...] = (1.2, 0.8, 0.5, 0.4)
    threshold: float = 0.5  # the confidence that listening asks for
    least_speech: float = 0.02  # the chance of speech below which a recording gives no word
    taught: tuple[str, ...] = ()  # the words whose models come from a few takes

    @classmethod
    def untuned(cls, acoustic_model: AcousticModel) -> "Calibration":
        """The low end of what models show, so that little of their speech is turned away."""
        front_end = acoustic_model.front_end
        typical = {
            "margin": _rounded(0.85 + 0.28 * np.log(acoustic_model.models.state_count)),
            "posterior": -0.4 if isinstance(front_end, EncoderFrontEnd) else -1.8,
        }
        # The change of other features has another scale.
        settings, usual = front_end.settings, FeatureSettings()
        if settings.parameter_kind.base == "MFCC" and settings.lifter == usual.lifter:
            typical["change"] = 2.65
        return cls(typical)

    def with_allowances(self, heard: Heard, words: Sequence[str]) -> Heard:
        """The measures of these words as they would be if the `taught` ones were fully trained."""
        if not self.taught:
            return heard
        is_taught = np.isin(words, self.taught)
        shares = np.bincount(heard.phrase, is_taught) / np.bincount(heard.phrase)
        own, phrases = (
            {name: values + share * _SHORTFALLS.get(name, 0) for name, values in measures.items()}
            for measures, share in ((heard.words, is_taught), (heard.phrases, shares))
        )
        return heard._replace(words=own, phrases=phrases)

    def speech(self, heard: Heard) -> np.ndarray:
        """The chance that each phrase is speech."""
        return self._chance(self._rule(heard).speech, heard)

    def lacks_speech(self, heard: Heard) -> np.ndarray:
        """For each phrase. One clear word shows speech, however badly the others fit."""
        alone = heard._replace(phrases=heard.words, frames=np.zeros(len(heard.phrase)))
        clear = np.bincount(heard.phrase, self.speech(alone) > _CLEARLY_SPEECH)
        return (self.speech(heard) < self.least_speech) & (clear == 0)

    def confidences(self, heard: Heard) -> np.ndarray:
        """The chance that each word is right."""
        meant = self.speech(heard) * self._chance(self._rule(heard).allowed, heard)
        return meant[heard.phrase] * _logistic(self._word_terms(heard) @ self.word_weights)

    def fitted(self, heard: Heard, right: np.ndarray) -> "Calibration":
        """Calibrate on dev words, of which `right` tells the correct ones."""
        if (usable := right & np.isfinite(heard.words["margin"])).sum() < _LEAST_WORDS:
            return self
        # Phrases, since the measures of short words are skewed.
        chosen = heard.phrase[usable]
        typical = {name: _rounded(np.median(each[chosen])) for name, each in heard.phrases.items()}
        new = replace(self, typical=typical)
        weights = _fit_logistic(new._word_terms(heard), right, np.array(self.word_weights))
        new = replace(new, word_weights=tuple(map(_rounded, weights)))
        surest = np.zeros(len(heard.frames))
        np.maximum.at(surest, heard.phrase, new.confidences(heard) * right)
        surest = surest[np.unique(chosen)]
        own = np.quantile(surest, self._rule(heard).turned_away)
        threshold = np.average([own, self.threshold], weights=[len(surest), _THRESHOLD_PRIOR])
        least = np.quantile(new.speech(heard)[chosen], _LOST_AS_NO_SPEECH) / _SPEECH_MARGIN
        return replace(
            new,
            threshold=round(float(np.clip(threshold, *_THRESHOLDS)), 2),
            least_speech=_rounded(min(least, _MOST_FOR_NO_SPEECH)),
        )

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Calibration":
        """Raises ValueError, TypeError or KeyError if the record is damaged."""
        typical, weights = dict(record["typical"]), tuple(record["word_weights"])
        chances = record["threshold"], record["least_speech"]
        taught = tuple(record.get("taught", ()))
        if not (
            all(map(is_number, [*typical.values(), *weights]))
            and len(weights) == len(cls.word_weights)
            and all(is_number(chance, 0, 1) for chance in chances)
            and all(type(word) is str for word in taught)
        ):
            raise ValueError(record)
        return cls(typical, weights, *chances, taught)

    def _rule(self, heard: Heard) -> Rule:
        return _BY_PROJECTION if "likeness" in self.typical.keys() & heard.phrases else _BY_SCORES

    def _chance(self, weights: dict[str, float], heard: Heard) -> np.ndarray:
        odds = weights[_BIAS] + sum(
            weight * self._excess(heard.phrases, name) for name, weight in weights.items()
        )
        length = np.sqrt(heard.frames / _WORD_FRAMES).clip(1, _MOST_EVIDENCE)
        return _logistic(_PRIOR + length * odds)

    def _excess(self, measures: Measures, name: str) -> np.ndarray:
        """It is 0 where a measure or its typical value is not known."""
        if name in measures and name in self.typical:
            return np.where(np.isnan(measures[name]), 0, measures[name] - self.typical[name])
        return np.zeros(len(measures["margin"]))

    def _word_terms(self, heard: Heard) -> np.ndarray:
        odds = np.log((heard.posteriors + 0.02) / (1.02 - heard.posteriors))
        own = (self._excess(heard.words, name) for name in ("margin", "posterior"))
        return np.column_stack([np.ones(len(odds)), odds, *own])


def _logistic(odds: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-odds.clip(-30, 30)))


def _fit_logistic(terms: np.ndarray, right: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Newton's method in half steps, under a Gaussian prior."""
    weights = prior.copy()
    for _ in range(30):
        chance = _logistic(terms @ weights)
        slope = terms.T @ (right - chance) - _WORD_PRIOR * (weights - prior)
        curvature = terms.T * (chance * (1 - chance)) @ terms + _WORD_PRIOR * np.eye(len(prior))
        weights += 0.5 * np.linalg.solve(curvature, slope)
    return weights


def _rounded(value: float) -> float:
    return round(float(value), 4)
