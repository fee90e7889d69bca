"""Fits a `ScoreTable` to the comparisons of real faces."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
from scipy.optimize import lsq_linear

from face3d.config.decision import DecisionSettings
from face3d.frame import Array
from face3d.methods.fused import signature as part
from face3d.methods.fused.comparison import CONDITIONS, CUES, PAIRINGS, Comparison
from face3d.methods.fused.score import KNOTS, ScoreTable

DIRECTIONS = 32
WRONG_NAMES = 0.0012  # of strangers' frames
_COUNTED = 0.02  # the rate from which that one is estimated
# By pairing. Only colour is known from people enough to go by the fit alone.
_LEAST_CAUTION = (3.0, 3.0, 0.0, 3.0, 3.0)
# Terms that may make strangers seem more alike, but never less. The last two are the gallery's.
_ONLY_AGAINST = np.array(
    [name.startswith(("both p", "both o", "both w", "coarse")) for name in CONDITIONS]
    + [True, True]
)
_OF_THE_NETWORK = np.array([name.endswith("weak") for name in CONDITIONS])
_LEAST_LONE = 1.5
_FLATTEST = 2.5  # slope of the rarity beyond the count, which one pair of look-alikes could level
_TAIL = 20  # the fewest pairs from which a rate is counted


@dataclass(frozen=True)
class Case:
    """Every probe of a trial against everyone in it, probe by probe, in one kind of gallery."""

    name: str
    pairs: Comparison
    same: Array  # probes x people
    allowed: Array  # the same shape; false where both looks are poor
    together: bool  # else each person has a gallery to themselves
    variant: bool  # of a set, which also counts as it is
    people: int  # among the probes
    weight: float

    @property
    def needed(self) -> float:
        return DecisionSettings().needed(self.same.shape[1] if self.together else 1)

    def scores(self, table: ScoreTable) -> Array:
        total = np.nansum(list(table.cues(self.pairs).values()), axis=0).reshape(self.same.shape)
        return np.where(self.allowed, total, np.minimum(total, 0))

    def part(self, same: bool) -> Comparison:
        rows = ((self.same == same) & self.allowed).ravel()
        return Comparison(*(getattr(self.pairs, each.name)[rows] for each in fields(Comparison)))


def pooled(key: str, people: Sequence[Array], rendered: Array) -> ScoreTable:
    """The table's statistics of embeddings, from the raw signatures of each person's looks.

    What `rendered` faces have in common is one more direction that says nothing about anyone.
    """
    means, strengths, moment = [], [], 0.0
    for colour in (0, 1):
        own = [looks for each in people if len(looks := each[each[:, part.COLOUR] == colour])]
        centres = np.array([looks[:, part.EMBEDDING].mean(axis=0) for looks in own])
        means.append(centres.mean(axis=0))
        strengths.append(np.median([np.quantile(looks[:, part.STRENGTH], 0.75) for looks in own]))
        within = [np.cov(looks[:, part.EMBEDDING].T) for looks in own if len(looks) > 1]
        moment += 3 * np.mean(within, axis=0) + np.cov(centres.T)
    for colour, mean in enumerate(means):
        offset = rendered[rendered[:, part.COLOUR] == colour, part.EMBEDDING].mean(axis=0) - mean
        moment += 10 * np.outer(offset, offset)
    variances, axes = (values[..., ::-1] for values in np.linalg.eigh(moment))
    # Each is shrunk until it varies no more than the first that is left alone.
    loss = 1 - np.sqrt(variances[DIRECTIONS] / variances[:DIRECTIONS])
    directions = (axes[:, :DIRECTIONS] * np.sqrt(loss)).T
    statistics = (np.array(each, np.float32) for each in (means, strengths, directions))
    return ScoreTable(np.array(key), *statistics, *np.zeros((8, 0)))


def fitted(table: ScoreTable, cases: Sequence[Case]) -> ScoreTable:
    """`table`, with all that turns a comparison into a score."""
    (strangers, theirs), (owners, ours) = (_joined(cases, same) for same in (False, True))
    there = ~np.isnan(strangers.likeness)
    known = there & (strangers.company > 3)
    usual = (theirs @ (strangers.crowd * known)) / (theirs @ known + 1e-12)
    table = replace(table, usual_crowd=usual)

    terms = table.terms(strangers)
    stranger = _regress(terms, strangers.likeness, theirs, _ONLY_AGAINST)
    gaps = np.abs(strangers.likeness - np.sum(terms * stranger, axis=2))
    spread = _regress(terms, np.log(gaps + 0.5 * np.nanmean(gaps, axis=0)), theirs, _ONLY_AGAINST)
    table = replace(table, stranger=stranger, spread=spread)
    distances = np.nan_to_num(table.distances(strangers, terms))
    scale = np.sqrt(theirs @ distances**2 / (theirs @ there))
    spread[:, 0] += np.log(scale)
    distances /= scale
    correlation = (distances.T * theirs) @ distances / ((there.T * theirs) @ there + 1e-12)
    terms = table.terms(owners)
    own = _regress(terms, table.distances(owners, terms), ours)
    table = replace(table, own=own, correlation=correlation)

    return _cautious(table, cases)


def _cautious(table: ScoreTable, cases: Sequence[Case]) -> ScoreTable:
    """Here every person counts alike, so that one pair of look-alikes does not set the table.

    Spoilt pictures have a caution of their own, so that good ones do not pay for them.
    """
    cases = [replace(case, weight=case.people * (0.2 if case.variant else 1)) for case in cases]
    clean = [case for case in cases if "spoilt" not in case.name]
    strangers, weights = _joined(clean, False)
    distance, pairing = np.nansum(table.shares(strangers)[0], axis=1), strangers.pairing
    rarity = [_rarity(distance[pairing == k], weights[pairing == k]) for k in range(len(PAIRINGS))]
    none = np.zeros(len(PAIRINGS))
    table = replace(table, rarity=np.array(rarity), caution=none, lone_caution=none)
    caution = np.maximum(_excesses(table, [c for c in clean if c.together]), _LEAST_CAUTION)
    # Alone, every set has pairs enough to be judged by itself. The worst one counts.
    sets = {case.name.split(",")[0] for case in clean}
    alone = [[c for c in clean if c.name.split(",")[0] == s and not c.together] for s in sets]
    worst = np.max([_excesses(table, each) for each in alone], axis=0)
    return replace(table, caution=caution, lone_caution=np.maximum(worst - caution, _LEAST_LONE))


def _excesses(table: ScoreTable, cases: Sequence[Case]) -> Array:
    """By pairing, how much too high the scores are for WRONG_NAMES.

    That rate is too low to count in small sets, so the strangers' tail is taken as exponential.
    """
    kinds: dict[int, list[Case]] = {}
    for case in cases:
        kinds.setdefault(case.pairs.pairing[0], []).append(case)
    found = np.full(len(PAIRINGS), -np.inf)
    for pairing, kind in kinds.items():
        each = [case.scores(table)[~case.same] - case.needed for case in kind]
        frames = [
            len(case.same) if case.together else len(own)
            for case, own in zip(kind, each, strict=True)
        ]
        shares = np.array([case.weight for case in kind])
        rates = np.repeat(shares / shares.sum() / frames, [*map(len, each)])
        order = np.argsort(-(leads := np.concatenate(each)))
        tail = order[: np.searchsorted(np.cumsum(rates[order]), _COUNTED) + 1]
        start = leads[tail[-1]]
        decay = np.average(leads[tail] - start, weights=rates[tail])
        found[pairing] = start + decay * math.log(_COUNTED / WRONG_NAMES)
    return found


def _joined(cases: Sequence[Case], same: bool) -> tuple[Comparison, Array]:
    """All pairs of one person, or of two, and weights that give each case its own."""
    parts = [case.part(same) for case in cases]
    counts = np.array([len(each.likeness) for each in parts])
    weights = np.repeat([case.weight for case in cases] / np.maximum(counts, 1), counts)
    columns = ([getattr(each, field.name) for each in parts] for field in fields(Comparison))
    return Comparison(*map(np.concatenate, columns)), weights / weights.sum()


def _regress(terms: Array, values: Array, weights: Array, positive: Array | bool = False) -> Array:
    """For each cue, by ridge regression. Only the embedding's may lean on the network's terms."""
    rows = []
    for cue in range(len(CUES)):
        there = ~np.isnan(values[:, cue])
        x, share = terms[there, cue], weights[there] / weights[there].sum()
        x = x * ~np.append(_OF_THE_NETWORK & (cue > 0), [False, False])
        ridge = np.diag([0, *[1e-3] * (x.shape[1] - 2), 1e-6])
        root = np.linalg.cholesky((x.T * share) @ x + ridge)
        target = np.linalg.solve(root, (x.T * share) @ values[there, cue])
        rows.append(lsq_linear(root.T, target, (np.where(positive, 0, -np.inf), np.inf), "bvls").x)
    return np.array(rows)


def _rarity(distances: Array, weights: Array) -> Array:
    """Counted as far as there are strangers enough, and a straight line from there."""
    beyond = distances > KNOTS[:, None]
    counted = beyond.sum(axis=1) >= _TAIL
    rarity = -np.log(beyond[counted] @ weights / weights.sum())
    rest = rarity[-1] + max(rarity[-1] - rarity[-2], _FLATTEST) * np.arange(1, 1 + (~counted).sum())
    return np.maximum.accumulate(np.append(rarity, rest)) + 0.01 * KNOTS  # it must keep the order
