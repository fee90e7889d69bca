"""Fits a table of weights that turns a method's terms into a log-likelihood ratio.

It is a logistic regression, which is then shifted until, in the worst case, a set share of the
frames would be named if every face were a stranger's.
"""

import json
import math
from dataclasses import dataclass, replace

import numpy as np
from sklearn.linear_model import LogisticRegression

from face3d.config.decision import DecisionSettings
from face3d.frame import Array
from face3d.matching.thesis_score import OFFSET
from training.paths import WEIGHTS

FOLDS = 4
# Weak cues carry over less well to people outside the calibration, so they get less room.
WRONG_NAMES, WRONG_NAMES_WEAK = 0.0075, 0.0025
DECISION = DecisionSettings()
_FOCUS = 4.0  # the score near which the ratio is most exact


@dataclass(frozen=True)
class Case:
    """Every comparison of a set's probes with its enrolled people, in one kind of gallery."""

    name: str
    truth: Array  # each probe's person
    terms: Array  # probes x people x terms; NaN where nothing could be compared
    size: int  # of the gallery
    together: bool  # they are all in it; else each has a gallery to themselves, but for fillers
    share: float = 1.0  # in the regression
    trust: Array | float = 1.0  # by person, the share of a favourable score that counts; not fitted
    spare: float | None = None  # if set, every stranger stays this far below the threshold

    @property
    def same(self) -> Array:
        return np.asarray(self.truth[:, None] == np.arange(self.terms.shape[1]))

    def scores(self, weights: Array) -> Array:
        return np.nan_to_num(self.terms @ weights[:-1] + weights[-1], nan=-np.inf)

    def without(self, fold: int) -> "Case":
        """Without the faces, on either side, of every FOLDS-th person."""
        terms = self.terms.copy()
        terms[self.truth % FOLDS == fold] = terms[:, fold::FOLDS] = np.nan
        return replace(self, terms=terms)

    def stranger_leads(self, scores: Array) -> Array:
        """By how much each probe would pass the threshold if its own person were not enrolled."""
        others = np.where(self.same, -np.inf, scores)
        best = others.max(axis=1) if self.together else others
        return np.asarray(best[np.isfinite(best)] - DECISION.needed(self.size))


def fit(cases: list[Case], names: list[str]) -> Array:
    """A weight for each term, then the offset."""
    terms, same, shares = [], [], []
    for case in cases:
        compared = ~np.isnan(case.terms[..., 0])
        terms.append(case.terms[compared])
        same.append(own := case.same[compared])
        shares.append(
            case.share * np.where(own, 1 / max(own.sum(), 1), math.exp(_FOCUS) / (~own).sum())
        )
    model = LogisticRegression(C=1e4, tol=1e-8, solver="newton-cholesky")
    model.fit(*map(np.concatenate, (terms, same, shares)))
    weights = np.append(model.coef_[0], model.intercept_[0] + _FOCUS)

    def excess(case: Case) -> float:
        leads = case.stranger_leads(case.scores(weights))
        if case.spare is not None:
            return float(leads.max(initial=-np.inf)) + case.spare
        share = WRONG_NAMES if {"embedding", "descriptor"} <= {*names} else WRONG_NAMES_WEAK
        return float(np.quantile(leads, 1 - share, method="higher")) + 0.01

    # A term that tells small galleries apart takes their excess, and spares the large ones.
    small = [case for case in cases if "lone" in names and case.size < 4]
    large = [case for case in cases if not any(case is other for other in small)]
    for _ in range(8):  # each shift moves the other's cases a little
        weights[-1] -= max(map(excess, large))
        for case in small:
            lone = names.index("lone")
            weights[lone] -= max(excess(case), 0.0) / np.nanmax(case.terms[..., lone])
    return weights


def report(table: str, cases: list[Case], names: list[str]) -> None:
    """Cross-validated: nobody is scored by weights that were fitted on their own face."""
    folds = [fit([case.without(fold) for case in cases], names) for fold in range(FOLDS)]
    for case in cases:
        each = np.array([case.scores(weights) for weights in folds])
        scores, needed = (
            each[case.truth % FOLDS, np.arange(len(case.truth))],
            DECISION.needed(case.size),
        )
        scores = np.where(scores > 0, scores * case.trust, scores)
        leads, enrolled = case.stranger_leads(scores), case.same.any(axis=1)
        line = f"{table:28} {case.name:38} named if strangers {(leads >= 0).mean():5.2%}"
        if not enrolled.any():
            print(line)
            continue
        if not case.together:
            print(f"{line}  recall {(scores[case.same] >= needed).mean():6.1%}")
            continue
        second, first = np.sort(scores, axis=1)[:, -2:].T
        named = (first >= needed) & (first >= second + DECISION.margin)
        right = (scores.argmax(axis=1) == case.truth) & np.isfinite(first)
        strangers = leads + needed if enrolled.all() else np.maximum(first[~enrolled], -1e3)
        above = first > np.percentile(strangers, 99)
        print(
            f"{line}  recall {(named & right)[enrolled].mean():6.1%}"
            f"  wrong {(named & ~right).sum()}/{len(right)}  rank-1 {right[enrolled].mean():6.1%}"
            f"  at 1% {(right & above)[enrolled].mean():6.1%}"
        )


def calibrate(
    file: str, tables: dict[str, tuple[list[str], list[Case]]], keep_others: bool = False
) -> None:
    """Print each table's held-out figures, and write its weights."""
    fitted = json.loads((WEIGHTS / file).read_text(encoding="utf-8")) if keep_others else {}
    for table, (names, cases) in tables.items():
        report(table, cases, names)
        fitted[table] = dict(
            zip([*names, OFFSET], fit(cases, names).round(3).tolist(), strict=True)
        )
    (WEIGHTS / file).write_text(json.dumps(fitted, indent=2) + "\n", encoding="utf-8")
