"""Fits the score table of the `fused` method for one embedding network.

It first fits on half of the people and prints the figures of the other half, with each cue's gain.
The table that it writes is then fitted on everyone, unless --held-out is given.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np

from face3d.config.decision import DecisionSettings
from face3d.config.embedding import EmbeddingSettings, Network
from face3d.frame import Array
from face3d.matching.embedder import Embedder, load_embedder
from face3d.methods.fused.comparison import CONDITIONS, CUES
from face3d.methods.fused.network import shipped_table
from face3d.methods.fused.score import ScoreTable
from face3d.methods.fused.signature import Signer
from training.fused_cases import Measured, Wanted, cases, measure, without_a_network
from training.fused_fit import Case, fitted, pooled
from training.paths import kept
from training.photo_faces import rendered_looks
from training.real_faces import is_held_out, trials


def measure_all(embedder: Embedder) -> list[Measured]:
    sign, everything = Signer(embedder), trials()
    own = kept(
        f"fused_{embedder.key}_{sign.width}", lambda: [measure(trial, sign) for trial in everything]
    )
    return own + without_a_network(everything)


def rendered_faces(embedder: Embedder) -> Array:
    """The raw signatures of simulated people, in infrared and in colour."""
    sign, looks = Signer(embedder), kept("rendered", rendered_looks)
    name = f"rendered_{embedder.key}_{sign.width}"
    return kept(name, lambda: np.array([sign([look]) for look in looks]))


def fit(embedder: Embedder, sets: Sequence[Measured], wanted: Wanted) -> ScoreTable:
    """On the people who are `wanted`."""
    sets = [each.of(wanted, wanted) for each in sets]
    plain = [each for each in sets if each.fits is None and "," not in each.name]
    names = np.concatenate([np.append(each.people, each.truth) for each in plain])
    looks = np.concatenate([np.vstack([each.faces, each.probes]) for each in plain])
    table = pooled(
        embedder.key, [looks[names == name] for name in np.unique(names)], rendered_faces(embedder)
    )
    return fitted(table, list(cases(table, sets)))


def figures(case: Case, scores: Array) -> str:
    """Every probe also counts as a stranger, with its person left out."""
    own, others = scores[case.same], np.where(case.same, -np.inf, scores)
    if not case.together:
        wrong = scores[~case.same] >= case.needed
        return f"recall {np.mean(own >= case.needed):6.1%}  wrong {wrong.sum()}/{wrong.size}"
    margin, enrolled = DecisionSettings().margin, case.same.any(axis=1)
    second, first = np.sort(others, axis=1)[:, -2:].T
    right = own > first[enrolled]
    named = (own >= case.needed) & (own >= first[enrolled] + margin)
    wrong = (first >= case.needed) & (first >= second + margin)
    return (
        f"recall {named.mean():6.1%}  wrong {wrong.sum()}/{wrong.size}  rank-1 {right.mean():6.1%}"
        f"  at 1% {np.mean(right & (own > np.percentile(first, 99))):6.1%}"
    )


def ablations(case: Case) -> Iterator[tuple[str, Case]]:
    """The case as if one thing had not been measured."""
    pairs = case.pairs
    for cue in np.flatnonzero(~np.isnan(pairs.likeness[0]))[1:]:
        likeness = np.where(np.arange(len(CUES)) == cue, np.nan, pairs.likeness)
        yield CUES[cue], replace(case, pairs=replace(pairs, likeness=likeness))
    pose = [name == "angle" or "turned" in name for name in CONDITIONS]
    conditions = np.where(pose, pairs.conditions.mean(axis=0), pairs.conditions)
    yield "pose", replace(case, pairs=replace(pairs, conditions=conditions))
    yield "the crowd", replace(case, pairs=replace(pairs, company=0 * pairs.company))


def report(table: ScoreTable, sets: Sequence[Measured], probed: Wanted) -> None:
    for case in cases(table, [each.of(lambda _: True, probed) for each in sets]):
        print(f"{case.name:48} {figures(case, case.scores(table))}")
        for name, lesser in () if "," in case.name else ablations(case):
            print(f"{'':8}without {name:32} {figures(lesser, lesser.scores(table))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("network", choices=get_args(Network))
    parser.add_argument("--file", default="", help="the network's file, unless it was fetched")
    parser.add_argument("--raw-pixels", action="store_true", help="as embedding.raw_pixels")
    parser.add_argument("--output", type=Path, help="default: the table that face3d ships")
    parser.add_argument("--held-out", action="store_true", help="write the table of the first half")
    args = parser.parse_args()
    if (args.file or args.held_out) and not args.output:
        parser.error("--file and --held-out need --output")
    settings = EmbeddingSettings(network=args.network, file=args.file, raw_pixels=args.raw_pixels)
    embedder = load_embedder(settings)
    sets = measure_all(embedder)
    table = fit(embedder, sets, lambda person: not is_held_out(person))
    report(table, sets, is_held_out)
    table = table if args.held_out else fit(embedder, sets, lambda _: True)
    table.save(args.output or shipped_table(args.network))


if __name__ == "__main__":
    main()
