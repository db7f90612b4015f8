"""Where a transcript ends, judged by sequence and distance alone.

Four terms score each possible end of an outermost exon: its length, the composition just inside and
just outside (promoters, downstream elements), and one signal word at a loosely fixed distance inside
(the polyadenylation motif). Their weights maximise the likelihood of the annotated ends.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgp_mpi.evidence.flank import MARGIN, words

ZONE_WORD, SIGNAL_WORD = 3, 6  # bases
_SIGNAL_REACH = 48  # bases inside the end where the signal word may start
_SIGNAL_SHARE = 0.8  # of ends have a signal
_SIGNAL_SIGMAS = 5  # above its expected count, for a word to be a signal
_LEAST_SIGNAL = 0.06  # share of ends with the word; a family of paralogs has fewer
_ZONES = (50, 100, 200)  # bases; the width that sets the ends apart best is kept
_LENGTH_BLUR = 0.25  # of log length
_NEWTON_STEPS = 8
_RIDGE = 3.0


class EndModel(NamedTuple):
    length: np.ndarray  # float32[longest + 1]: log probability of the exon's untranslated length
    zone: np.ndarray  # int64[1]: bases
    composition: np.ndarray  # float32[2, 65]: word log-odds inside and outside; the last word is unknown
    signal: np.ndarray  # float32[4097]: odds of each word, as the signal against the background
    signal_distance: np.ndarray  # float32[_SIGNAL_REACH]: probability that it starts 1, 2... bases inside
    weights: np.ndarray  # float64[4]: of length, inside, outside and signal


class Example(NamedTuple):
    bases: np.ndarray  # from an outermost exon's inner end (or its CDS's) outwards, with margins
    length: int


def sequence_scores(model: EndModel, bases: np.ndarray) -> np.ndarray:
    """For an end at each distance from 0 on, in nats, up to a constant. `bases` has margins."""
    return model.weights[1:] @ _sequence_terms(model, bases)


def length_scores(model: EndModel, count: int) -> np.ndarray:
    """The log probability of each length below `count`."""
    scores = model.weights[0] * model.length
    scores -= np.log(np.exp(scores).sum())
    return np.pad(scores[:count], (0, max(count - len(scores), 0)), "edge")


def _sequence_terms(model: EndModel, bases: np.ndarray) -> np.ndarray:
    count, zone = len(bases) - 2 * MARGIN + 1, int(model.zone[0])
    inside, outside = np.cumsum(model.composition.take(words(bases, ZONE_WORD), axis=1), axis=1)
    here, before, after = (slice(MARGIN - 1 + shift, MARGIN - 1 + shift + count) for shift in (0, -zone, zone))
    odds = np.convolve(model.signal[words(bases, SIGNAL_WORD)], model.signal_distance)[here]
    signal = np.log(1 - _SIGNAL_SHARE + _SIGNAL_SHARE * odds)
    return np.stack([inside[here] - inside[before], outside[after] - outside[here], signal])


def log_density(lengths: Sequence[int], longest: int) -> np.ndarray:
    """The smoothed log probability of each length from 0 to `longest`."""
    grid = np.linspace(0, np.log1p(longest), 100)
    density = np.exp(-0.5 * ((grid[:, None] - np.log1p(lengths)) / _LENGTH_BLUR) ** 2).sum(axis=1) + 0.1
    each = np.arange(longest + 1)
    probability = np.interp(np.log1p(each), grid, density) / (each + 1)
    return np.log(probability / probability.sum()).astype(np.float32)


def train_end_model(examples: Sequence[Example]) -> EndModel:
    """Tables are counted on half of the examples while weights are fitted on the rest, then counted on all."""
    fits = [_fit_weights(_count(examples[::2], zone), examples[1::2]) for zone in _ZONES]
    best = max(range(len(_ZONES)), key=lambda number: fits[number][1])
    return _count(examples, _ZONES[best])._replace(weights=fits[best][0])


def _count(examples: Sequence[Example], zone: int) -> EndModel:
    ends = [MARGIN + example.length for example in examples]
    around = np.array([each.bases[end - MARGIN : end + MARGIN] for each, end in zip(examples, ends, strict=True)])
    everything = np.concatenate([example.bases for example in examples])
    background = _frequencies(words(everything, ZONE_WORD), ZONE_WORD)
    near = words(around.ravel(), ZONE_WORD).reshape(around.shape)
    zones = near[:, MARGIN - zone : MARGIN], near[:, MARGIN : MARGIN + zone]
    composition = [np.append(np.log(_frequencies(each, ZONE_WORD) / background), 0) for each in zones]
    return EndModel(
        log_density([example.length for example in examples], len(examples[0].bases) - 2 * MARGIN),
        np.array([zone]),
        np.array(composition, np.float32),
        *_find_signal(around, everything),
        np.ones(4),
    )


def _frequencies(found: np.ndarray, length: int) -> np.ndarray:
    counts = np.bincount(found.ravel(), minlength=4**length + 1)[:-1] + 1
    return counts / counts.sum()


def _find_signal(around: np.ndarray, everything: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The words that are far more common just inside the ends than farther inside, and where they start."""
    found = words(around.ravel(), SIGNAL_WORD).reshape(around.shape)
    near, far = found[:, MARGIN - 1 : MARGIN - 1 - _SIGNAL_REACH : -1], found[:, : MARGIN - _SIGNAL_REACH]
    background = _frequencies(words(everything, SIGNAL_WORD), SIGNAL_WORD)
    expected = np.maximum(_frequencies(far, SIGNAL_WORD), background) * near.size
    excess = _frequencies(near, SIGNAL_WORD) * (near.size + len(expected)) - 1 - expected
    excess *= excess > np.maximum(_SIGNAL_SIGMAS * np.sqrt(expected + 1), _LEAST_SIGNAL * len(around))
    odds = np.append(excess / excess.sum() / background if excess.any() else np.ones(len(excess)), 1)
    distance = np.convolve(np.append(excess > 0, False)[near].sum(axis=0), np.ones(3), "same") + 1
    return odds.astype(np.float32), (distance / distance.sum()).astype(np.float32)


def _fit_weights(model: EndModel, examples: Sequence[Example]) -> tuple[np.ndarray, float]:
    """Damped Newton steps on the log likelihood of the true ends among all; returns that too."""
    terms = [np.vstack([model.length, _sequence_terms(model, each.bases)]).astype(np.float32) for each in examples]
    weights = np.array([1.0, 0, 0, 0])
    for _ in range(_NEWTON_STEPS):
        gradient, curvature, likelihood = np.zeros(4), _RIDGE * np.eye(4), 0.0
        for rows, example in zip(terms, examples, strict=True):
            scores = weights @ rows
            probability = np.exp(scores - scores.max())
            probability /= probability.sum()
            centred = rows - (rows @ probability)[:, None]
            gradient += centred[:, example.length]
            curvature += centred * probability @ centred.T
            likelihood += np.log(probability[example.length] + 1e-300)
        step = np.linalg.solve(curvature, gradient)
        weights += step / max(1, np.sqrt(step @ curvature @ step / len(examples)) * 2)
    return weights, likelihood
