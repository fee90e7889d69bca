"""The thumbnail sheet that goes with a labels file."""

from collections.abc import Sequence
from html import escape
from pathlib import Path

from face3d.evaluation.labels import clock_time, label_of
from face3d.evaluation.page import image, write_page
from face3d.evaluation.visits import Sighting


def write_sheet(path: Path, labels: Path, sightings: Sequence[Sighting]) -> None:
    # The visits of one face stand together, so that a wrong `same as` is seen at once.
    numbered = sorted(
        enumerate(sightings, 1), key=lambda n: (n[1].same_as or n[0], bool(n[1].same_as))
    )
    cards = "".join(_card(number, sighting) for number, sighting in numbered)
    guide = (
        f"<p>Correct the <b>label</b> column of {escape(labels.name)}: a name, <b>stranger</b>, "
        "<b>spoof</b> or <b>skip</b>. A visit marked <b>same as</b> takes that visit's label, "
        "unless you give it its own. Pictures: a visit's first, best-scoring and nearest.</p>"
    )
    write_page(path, f"{len(sightings)} visits", f'{guide}<div class="cards">{cards}</div>')


def _card(number: int, sighting: Sighting) -> str:
    visit = sighting.visit(number)
    pictures = "".join(
        image(sighting.pictures.get(key, b"")) for key in ("first", "best", "nearest")
    )
    score = f", best score {sighting.score:.1f}" if sighting.score > -float("inf") else ""
    lines = [f"<b>{visit.id}: {escape(visit.name or label_of(visit))}</b>{score}"]
    if sighting.same_as:
        lines = [f"<b>{visit.id}: same as {sighting.same_as}</b>{score}"]
    if sighting.recorded:
        lines.append(f"named at the time: {escape(' / '.join(sighting.recorded))}")
    when = f"{visit.start:.2f} to {visit.end:.2f} s {clock_time(visit.origin + visit.start)}"
    lines.append(f"<small>{escape(visit.bag.name)}, {when}</small>")
    return f"<figure>{pictures}<figcaption>{'<br>'.join(lines)}</figcaption></figure>"
