"""What `face3d recognize` adds for --explain, --against and --save."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from face3d.errors import Face3dError
from face3d.face import Candidate, Face
from face3d.files import about, replacing
from face3d.frame import Frame
from face3d.io.formats.ply import write_ply
from face3d.io.formats.png import encode_png
from face3d.pipeline import Pipeline
from face3d.views.annotated import annotated


class Explainer:
    def __init__(
        self, pipeline: Pipeline, against: str | None, folder: Path | None, sources: int
    ) -> None:
        self._pipeline, self._folder, self._numbered = pipeline, folder, sources > 1
        self._stems: Counter[str] = Counter()
        self._samples = lru_cache(8)(pipeline.gallery.samples)
        self._against = None if against is None else pipeline.gallery.resolve(against)
        if against is not None and self._against is None:
            raise Face3dError(f"{against} is not in the gallery")
        if folder:
            with about(folder):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def explain(self, source: int, frame: Frame, faces: Sequence[Face]) -> list[dict[str, Any]]:
        """Further fields for each face. With a folder, it also writes the frame's files there."""
        # Names never go into paths.
        stem = f"{source}_{frame.label}" if self._numbered else frame.label
        if self._folder:
            self._stems[stem.casefold()] += 1
            if (nth := self._stems[stem.casefold()]) > 1:  # as for ada.jpg beside ada.heic
                stem += f"~{nth}"
            _write(self._folder / f"{stem}_annotated.png", encode_png(annotated(frame, faces)))
        explanations = []
        for face in faces:
            fields = {
                "threshold": round(float(face.threshold), 3),
                "reason": face.reason,
                "candidates": [_candidate(candidate) for candidate in face.candidates],
            }
            shown = face.candidates[0] if face.candidates else None
            if self._against:
                shown = self._pipeline.compare(face.sample, self._against)
                fields["against"] = _candidate(shown) if shown else None
            if self._folder and shown:
                self._save(self._folder / f"{stem}_track{face.track}", face, shown)
            explanations.append(fields)
        return explanations

    def _save(self, stem: Path, face: Face, candidate: Candidate) -> None:
        from face3d.views.registered import registered, residual_picture

        if not (samples := self._samples(candidate.name)):
            return
        view = registered(face.sample, samples.get(candidate.sample or 0) or samples[min(samples)])
        probe, gallery = Path(f"{stem}_probe.ply"), Path(f"{stem}_gallery.ply")
        write_ply(probe, view.probe, view.probe_colours, residual=view.residuals)
        write_ply(gallery, view.gallery, view.gallery_colours)
        _write(Path(f"{stem}_residual.png"), encode_png(residual_picture(view)))


def as_text(face: dict[str, Any]) -> str:
    def line(title: str, candidate: dict[str, Any]) -> str:
        cues = ", ".join(f"{cue} {score:+.1f}" for cue, score in candidate["cues"].items())
        sample = "" if candidate["sample"] is None else f"; sample {candidate['sample']}"
        return f"    {title}{candidate['name']}: {candidate['score']:.1f} ({cues}{sample})"

    head = f"  track {face['track']} is {face['status']}: {face['reason']}"
    lines = [f"{head} (threshold {face['threshold']:.1f})"]
    lines += [line("", candidate) for candidate in face["candidates"]]
    if against := face.get("against"):
        lines.append(line("this frame alone against ", against))
    elif "against" in face:
        lines.append("    nothing could be compared with the person named")
    return "\n".join(lines)


def _candidate(candidate: Candidate) -> dict[str, Any]:
    return {
        "name": candidate.name,
        "score": round(float(candidate.score), 3),
        "cues": {cue: round(float(score), 3) for cue, score in candidate.cues.items()},
        "sample": None if candidate.sample is None else int(candidate.sample),
    }


def _write(path: Path, data: bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(data)
