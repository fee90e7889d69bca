"""Gives faces that have no name an id, which they keep when they come back. It is never a name."""

import hashlib
import math
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from face3d.face import Face, Status
from face3d.frame import Array, Sample
from face3d.methods.fused.matcher import Fused
from face3d.methods.fused.unnamed import scores
from face3d.pipeline.run import Run

_RETURNS = 2.5  # the score that the id of a lone visitor needs; each further one is another chance
_PATIENCE = 0.4  # seconds for which a face that resembles someone may still prove to be them
_RUNS, _SIGNED = 3, 4  # that stand for one visitor, and looks that stand for one run
_CLEARER = 0.9  # of a signed look's pixels, for another to take its place
Held = tuple[Array, Sample]


@dataclass(eq=False)
class Visitor:
    seen: float  # on the clock of `Visits`
    runs: list[Run] = field(default_factory=list)  # the first, and the latest


@dataclass(frozen=True, eq=False)
class Answer:
    signed: Sequence[Sample]  # none if the look was too poor to stand for anyone
    signature: Array
    scores: dict[str, float]  # by visitor
    sure: bool  # that the face is nobody's who is enrolled
    still: bool  # there will be no other look


class Visitors:
    def __init__(self, method: Callable[[], Fused]) -> None:
        self._method = method
        self.known: dict[str, Visitor] = {}
        self._count = 0

    def question(
        self, run: Run, face: Face, good: bool, still: bool
    ) -> Callable[[], Answer] | None:
        """The work that the last check of a nameless face calls for. Any thread may do it."""
        assert run.judged is not None
        signed = _with(run.signed, run.judged) if good else ()
        if run.visitor and signed in ((), run.signed):
            return None
        held = [
            (name, (each.signature, each.face.sample))
            for name, visitor in self.known.items()
            for each in visitor.runs
            if each.signature is not None and each is not run
        ]
        if not (held or good):
            return None
        return partial(self._answer, run.judged, signed, held, face.status is Status.UNKNOWN, still)

    def settle(self, run: Run, answer: Answer, now: float, taken: Container[str]) -> None:
        """Give `run` an id if `answer` allows it. Those that are `taken` are other faces'."""
        free = {v: s for v, s in answer.scores.items() if v in self.known and v not in taken}
        best = max(free, key=free.__getitem__, default="")
        if answer.signed:
            run.signed, run.signature = answer.signed, answer.signature
            run.doubted = now if run.doubted is None else run.doubted
        score, needed = free.get(best, -math.inf), _RETURNS + math.log(max(len(free), 1))
        if not run.visitor and score >= needed:
            run.visitor = best
        elif not run.visitor and answer.signed and run.doubted is not None:
            waited = answer.still or now - run.doubted >= _PATIENCE
            if waited or (answer.sure and score < _RETURNS):
                run.visitor = self._new_id(run)
                self.known[run.visitor] = Visitor(now)
        visitor = self.known.get(run.visitor)
        if visitor and answer.signed and run not in visitor.runs:
            visitor.runs.append(run)
            del visitor.runs[1 : 1 - _RUNS]

    def _answer(
        self,
        look: Sample,
        signed: Sequence[Sample],
        held: Sequence[tuple[str, Held]],
        sure: bool,
        still: bool,
    ) -> Answer:
        # The checks have embedded these very looks, so no face network runs here.
        method, by_visitor = self._method(), dict[str, float]()
        signature = method.signature(signed or [look], quick=True, shape=False)
        if held:
            names, faces = zip(*held, strict=True)
            found = scores(method, (signature, look), faces, np.array(names))
            by_visitor = {name: score for score, name in sorted(zip(found, names, strict=True))}
        return Answer(signed, signature, by_visitor, sure, still)

    def _new_id(self, run: Run) -> str:
        """The same in every replay of a recording, and never again after a restart of a camera."""
        self._count += 1
        origin = f"{self._count} {run.face.sample.frame.stamp}"
        return "v" + hashlib.sha256(origin.encode()).hexdigest()[:11]


def _with(signed: Sequence[Sample], look: Sample) -> Sequence[Sample]:
    """`signed` itself if `look` adds nothing."""
    if len(signed) < _SIGNED:
        return (*signed, look)
    coarsest = max(signed, key=lambda each: each.pixel_size)
    if look.pixel_size > _CLEARER * coarsest.pixel_size:
        return signed
    return (*(each for each in signed if each is not coarsest), look)
