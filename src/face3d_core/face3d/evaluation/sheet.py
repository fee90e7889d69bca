"""The thumbnail sheet that goes with a labels file."""

import re
from collections.abc import Container, Sequence
from html import escape
from pathlib import Path

from face3d.evaluation.labels import clock_time, label_of
from face3d.evaluation.page import image, write_page
from face3d.evaluation.visits import SeenVisit
from face3d.files import about, read_bytes

_MAX_BYTES = 256 << 20


def write_sheet(path: Path, labels: Path, seen_visits: Sequence[SeenVisit]) -> None:
    # The visits of one face stand together, so that a wrong `same as` is seen at once.
    numbered = sorted(
        enumerate(seen_visits, 1), key=lambda n: (n[1].same_as or n[0], bool(n[1].same_as))
    )
    cards = "".join(_card(number, seen_visit) for number, seen_visit in numbered)
    guide = (
        f"<p>Correct the <b>label</b> column of {escape(labels.name)}: a name, <b>stranger</b>, "
        "<b>spoof</b> or <b>skip</b>. A visit marked <b>same as</b> takes that visit's label, "
        "unless you give it its own. Pictures: a visit's first, best-scoring and nearest.</p>"
    )
    write_page(path, f"{len(seen_visits)} visits", f'{guide}<div class="cards">{cards}</div>')


def read_pictures(path: Path, wanted: Container[str]) -> dict[str, list[str]]:
    """The thumbnails of the `wanted` visits, as `data:` addresses."""
    with about(path):
        cards = read_bytes(path, _MAX_BYTES).decode(errors="replace").split("<figure>")
    return {
        number[1]: re.findall(r'src="(data:image/png;base64,[\w+/=]+)"', card)
        for card in cards
        if (number := re.search(r"<figcaption><b>(\d+):", card)) and number[1] in wanted
    }


def _card(number: int, seen_visit: SeenVisit) -> str:
    visit = seen_visit.visit(number)
    pictures = "".join(
        image(seen_visit.pictures.get(key, b"")) for key in ("first", "best", "nearest")
    )
    score = f", best score {seen_visit.score:.1f}" if seen_visit.score > -float("inf") else ""
    lines = [f"<b>{visit.id}: {escape(visit.name or label_of(visit))}</b>{score}"]
    if seen_visit.same_as:
        lines = [f"<b>{visit.id}: same as {seen_visit.same_as}</b>{score}"]
    if seen_visit.recorded:
        lines.append(f"named at the time: {escape(' / '.join(seen_visit.recorded))}")
    when = f"{visit.start:.2f} to {visit.end:.2f} s {clock_time(visit.origin + visit.start)}"
    lines.append(f"<small>{escape(visit.bag.name)}, {when}</small>")
    return f"<figure>{pictures}<figcaption>{'<br>'.join(lines)}</figcaption></figure>"
