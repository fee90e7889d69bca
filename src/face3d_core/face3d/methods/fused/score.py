"""Turns a comparison into a score: how seldom strangers are that alike under those conditions.

Each cue's likeness is counted in spreads above what strangers reach. The cues are then added, each
by how far a person's own face would stand out in it. `training/calibrate_fused.py` fits the table.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np

from face3d.frame import Array
from face3d.methods.fused import signature as part
from face3d.methods.fused.comparison import CONDITIONS, CUES, Comparison

KNOTS = np.arange(-4.0, 7.0)  # the distances, in spreads, at which `rarity` is given
_BOTH_POOR = CONDITIONS.index("both poor")
_POOR_CAUTION = 6.0  # for each unit of poorness that both faces have
_PRIOR = 3.0  # how many enrolled people the usual crowd counts for
# People change between days. The table knows most of them from one sitting.
_ANOTHER_DAY = np.array([0.75, 0.5, 0.5, 0.5, 0.5])
_OWN_SPREAD, _MOST_DOUBT = 2.0, 8.0
_SHARP = 7.5  # spreads; dlib's network reaches 6, and mbf 11
_EVEN = 3.5  # the rarity at which a person's own face is about as likely as a stranger's


@dataclass(frozen=True)
class ScoreTable:
    weights_key: Array  # of the network that it was fitted for
    # What all embeddings share, for infrared and for colour: their mean, and their usual length.
    means: Array
    strengths: Array
    # In these directions one person's embedding moves with pose and quality. They count for less.
    directions: Array
    # A row for each cue. It weighs the conditions, the gallery's smallness and the crowd, into ...
    stranger: Array  # a stranger's likeness
    spread: Array  # the log of its spread
    own: Array  # how many spreads above it a person's own face lies
    usual_crowd: Array
    correlation: Array  # of strangers' cues
    # A row for each of PAIRINGS.
    rarity: Array  # minus the log of the share of strangers beyond each of KNOTS
    caution: Array  # what keeps wrong names rare among people whom the fit does not know
    lone_caution: Array  # more of it for a gallery of one, which cannot show that faces are alike

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            return cls(**file)

    def save(self, path: Path) -> None:
        with path.open("wb") as file:
            np.savez_compressed(file, **asdict(self))

    @property
    def sharp(self) -> bool:
        """Whether its network scores a clear look at a person far above what a name needs."""
        return bool(self.own[0, 0] > _SHARP)

    def normalised(self, signature: Array) -> Array:
        """Without what its embedding shares with every face of its kind."""
        vector, kind = signature.copy(), int(signature[part.COLOUR])
        if vector[part.HAS_EMBEDDING]:
            own = vector[part.EMBEDDING] - self.means[kind]
            own -= self.directions.T @ (self.directions @ own)
            vector[part.EMBEDDING] = own / np.linalg.norm(own)
            vector[part.STRENGTH] /= self.strengths[kind]
        return vector

    def cues(self, pairs: Comparison, verified: bool = False) -> dict[str, Array]:
        """The parts of each pair's score, which is their sum. NaN for a cue that has no part.

        A robot acts on a name that depth has `verified`, so colour then gets infrared's caution.
        """
        shares, usual = self.shares(pairs)
        pairing, distance = pairs.pairing, np.nansum(shares, axis=1)
        rarity = np.choose(pairing, [_rarity(distance, row) for row in self.rarity])
        # A face that is less alike than the person's own would be is more likely a look-alike's.
        doubt = np.minimum((np.maximum(usual - distance, 0) / _OWN_SPREAD) ** 2 / 2, _MOST_DOUBT)
        odds = rarity - doubt - _EVEN
        # Caution withholds a name, but never makes a likely face an unknown one.
        lone = _lone(np.choose(pairs.first_cue, pairs.company.T))
        caution = np.maximum(self.caution[pairing], self.caution[0] * verified)
        caution += self.lone_caution[pairing] * lone
        caution += _POOR_CAUTION * pairs.conditions[:, _BOTH_POOR]
        score = np.maximum(odds - caution, odds / (1 + np.maximum(odds, 0)))
        parts = shares * np.maximum(rarity / np.maximum(distance, 1), 1)[:, None]
        rest = score - np.nansum(parts, axis=1)
        return dict(zip(CUES, parts.T, strict=True)) | {"conditions": rest}

    def shares(self, pairs: Comparison) -> tuple[Array, Array]:
        """Each cue's share of the spreads above strangers, and the sum for a person's own face."""
        terms, there = self.terms(pairs), ~np.isnan(pairs.likeness)
        own = np.maximum(np.sum(terms * self.own, axis=2), 0.5) * _ANOTHER_DAY * there
        linked = np.where(there[:, None] & there[:, :, None], self.correlation, np.eye(len(CUES)))
        weights = np.maximum(np.linalg.solve(linked, own[..., None])[..., 0], 0)
        weights /= np.sqrt(np.einsum("ni,nij,nj->n", weights, linked, weights) + 1e-12)[:, None]
        return weights * self.distances(pairs, terms), np.sum(weights * own, axis=1)

    def distances(self, pairs: Comparison, terms: Array) -> Array:
        """By cue, how many spreads above strangers each pair lies."""
        mean, spread = (np.sum(terms * row, axis=2) for row in (self.stranger, self.spread))
        return np.asarray((pairs.likeness - mean) / np.exp(spread))

    def terms(self, pairs: Comparison) -> Array:
        """Pairs x cues x terms."""
        # Where everyone looks alike, a likeness says less. The opposite earns nothing: the one
        # person of a group in a gallery of others would lend their name to that whole group.
        excess = np.maximum(pairs.crowd - self.usual_crowd, 0)
        lone = _lone(pairs.company)
        conditions = np.repeat(pairs.conditions[:, None], len(CUES), 1)
        return np.dstack([conditions, lone, excess * (1 - lone)])


def _lone(company: Array) -> Array:
    return _PRIOR / (company + _PRIOR)


def _rarity(distance: Array, row: Array) -> Array:
    beyond = np.maximum(distance - KNOTS[-1], 0) * (row[-1] - row[-2])
    return np.asarray(np.interp(distance, KNOTS, row) + beyond)
