"""The labels file: a CSV of visits that people correct in a spreadsheet."""

import csv
import io
import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import numpy as np

from face3d.errors import Face3dError
from face3d.evaluation.trials import Kind
from face3d.evaluation.visits import SeenVisit, Visit
from face3d.files import about, read_bytes, replacing
from face3d.frame import Array
from face3d.gallery.names import clean_name

logger = logging.getLogger(__name__)
MAX_BYTES = 64 << 20
_WORDS = {"stranger": Kind.STRANGER, "spoof": Kind.SPOOF, "skip": None}
_SAME_AS = re.compile(r"same\s+as\s+(?:visit\s+)?(\S+)", re.IGNORECASE)
_NEEDED = ("visit", "label", "bag", "start", "end", "path")
_HEADER = (
    *("visit", "label", "suggested", "recorded", "score", "time", "start", "end"),
    *("x", "y", "z", "frames", "bag", "path"),
)
_EARLIEST_DATE = 10**9  # a smaller stamp counts from some start, not from 1970


class Opinion(NamedTuple):
    """What the recogniser made of a visit."""

    suggested: str  # as the file was written
    recorded: str  # the names that the robot gave at the time


def label_of(visit: Visit) -> str:
    return _text(visit.name) if visit.name else str(visit.kind or "skip")


def clock_time(stamp: float) -> str:
    """Local time with its offset, or nothing for a stamp that is no date."""
    if not _EARLIEST_DATE < stamp < 10 * _EARLIEST_DATE:
        return ""
    return datetime.fromtimestamp(stamp, UTC).astimezone().isoformat(" ", "seconds")


def write_labels(path: Path, seen_visits: Sequence[SeenVisit]) -> None:
    """With a byte-order mark, without which Excel misreads accents."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(_HEADER)
        for number, seen_visit in enumerate(seen_visits, 1):
            visit = seen_visit.visit(number)
            # One cell of text, because a spreadsheet would round a stamp that it took for a number.
            points = (f"{t:.2f}/{x:.2f}/{y:.2f}/{z:.2f}" for t, x, y, z in visit.path)
            numbers = visit.start, visit.end, *visit.path[len(visit.path) // 2, 1:]
            label = f"same as {seen_visit.same_as}" if seen_visit.same_as else label_of(visit)
            writer.writerow([
                *(visit.id, label, label_of(visit), _text(" / ".join(seen_visit.recorded))),
                f"{seen_visit.score:.1f}" if np.isfinite(seen_visit.score) else "",
                clock_time(visit.origin + visit.start),
                *(f"{number:.2f}" for number in numbers),
                seen_visit.statuses.total(),
                _text(_seen_from(path.parent, visit.bag)),
                f"t{visit.origin:.3f} {' '.join(points)}",
            ])  # fmt: skip


def _seen_from(folder: Path, bag: Path) -> str:
    """Relative if the bag is inside, so that the folder can move as a whole."""
    folder, bag = folder.resolve(), bag.resolve()
    return str(bag.relative_to(folder) if bag.is_relative_to(folder) else bag)


def _text(text: str) -> str:
    """An apostrophe keeps a spreadsheet from taking it for a formula, and us for a keyword."""
    plain = text[:1].isalpha() and text.casefold() not in (*_WORDS, "true", "false")
    plain &= not _SAME_AS.fullmatch(text)
    text = text.replace(";", ";'")  # where a cell starts, if the file is opened at semicolons
    return text if plain or not text else "'" + text


def _plain(cell: str) -> str:
    return re.sub("^['\u2018\u2019]", "", cell).replace(";'", ";")


def read_labels(path: Path, bags: Path | None = None) -> list[Visit]:
    """`bags` is where the bags are now, if they have moved: their folder, or the only bag."""
    with about(path):
        visits: dict[str, Visit] = {}
        lines: dict[str, int] = {}
        blank = 0
        for _, line, _, row in _Table(path).rows():
            with about(f"line {line}"):
                visit = _visit(row, path.parent)
                if visits.setdefault(visit.id.casefold(), visit) is not visit:
                    raise Face3dError(
                        f"visit {visit.id} is there twice; give each row its own number"
                    )
            blank += not row["label"]
            lines[visit.id.casefold()] = line
        if not visits:
            raise Face3dError("holds no visit")
        visits = _shared(visits, lines)
    if blank:
        logger.warning("%s: %d visit(s) have no label, and are skipped", path, blank)
    if bags is None:
        return list(visits.values())
    several = len({visit.bag for visit in visits.values()}) > 1
    return [
        replace(v, bag=bags / v.bag.name if several or (bags / v.bag.name).exists() else bags)
        for v in visits.values()
    ]


def read_opinions(path: Path) -> dict[str, Opinion]:
    """By visit. These columns only inform, so a file may have lost them."""
    with about(path):
        return {
            _number(row): Opinion(_plain(row.get("suggested", "")), _plain(row.get("recorded", "")))
            for *_, row in _Table(path).rows()
        }


def relabel(path: Path, visit: Visit) -> None:
    """Write the label of `visit` into its row. All else stays as its owner saved it."""
    with about(path):
        table = _Table(path)
        found = next((each for each in table.rows() if _number(each[-1]) == visit.id), None)
        if found is None:
            raise Face3dError(f"has no visit {visit.id}")
    first, last, cells, _ = found
    cells += [""] * (len(table.header) - len(cells))
    cells[table.header.index("label")] = label_of(visit)
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
        file.writelines(table.lines[:first])
        ending = "\r\n" if table.lines[0].endswith("\r\n") else "\n"
        csv.writer(file, delimiter=table.delimiter, lineterminator=ending).writerow(cells)
        file.writelines(table.lines[last:])


def _shared(visits: dict[str, Visit], lines: dict[str, int]) -> dict[str, Visit]:
    """Each `same as` takes the label that it leads to."""
    shared = dict(visits)
    for key, visit in visits.items():
        passed, carrier = [key], visit
        with about(f"line {lines[key]}"):
            while carrier.group:
                if (other := carrier.group.casefold()) not in visits:
                    raise Face3dError(f"there is no visit {carrier.group} to take a label from")
                if other in passed:
                    raise Face3dError("its `same as` goes round in a circle; label one of them")
                passed.append(other)
                carrier = visits[other]
        if carrier is not visit:
            shared[passed[-1]] = replace(carrier, group=carrier.id)
            shared[key] = replace(visit, kind=carrier.kind, name=carrier.name, group=carrier.id)
    return shared


class _Table:
    """The file's lines and its header, which shows what separates the cells."""

    def __init__(self, path: Path) -> None:
        try:
            text = read_bytes(path, MAX_BYTES).decode("utf-8-sig")
        except UnicodeDecodeError:
            raise Face3dError('is not UTF-8 text; save it as "CSV UTF-8"') from None
        self.lines = list(io.StringIO(text, newline=""))
        missing = list(_NEEDED)
        for layout in product(range(len(self.lines[:20])), ",;\t|"):
            self._skipped, self.delimiter = layout
            _, cells = next(self._records())
            self.header = [cell.strip().strip("\ufeff").casefold() for cell in cells]
            missing = min(missing, [name for name in _NEEDED if name not in self.header], key=len)
            if not missing:
                break
        if missing:
            raise Face3dError(f"has no column {missing[0]!r}; is it a file from `face3d label`?")
        if twice := [name for name in _NEEDED if self.header.count(name) > 1]:
            raise Face3dError(f"has two columns {twice[0]!r}")

    def rows(self) -> Iterator[tuple[int, int, list[str], dict[str, str]]]:
        """Of each that is not empty: the slice of `lines`, the cells, and those by column."""
        for (first, _), (last, cells) in pairwise(self._records()):
            bare = [cell.strip() for cell in cells]
            if any(bare) and [cell.casefold() for cell in bare] != self.header:
                row = dict.fromkeys(self.header, "") | dict(zip(self.header, bare, strict=False))
                yield first, last, cells, row

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """From the header on, each with the number of its last line."""
        lines = self.lines[self._skipped :]
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        try:
            for cells in reader:
                yield self._skipped + reader.line_num, cells
        except csv.Error as error:
            raise Face3dError(f"is not a CSV file: {error}") from None


def _number(row: dict[str, str]) -> str:
    return re.sub(r"[.,]0+$", "", row["visit"])


def _visit(row: dict[str, str], folder: Path) -> Visit:
    for column in _NEEDED:
        if column != "label" and not row[column]:
            raise Face3dError(f"its {column} is empty")
    origin, path = _path(row["path"])
    start, end = _seconds(row, "start"), _seconds(row, "end")
    if not path[0, 0] - 1 <= start <= end <= path[-1, 0] + 1:
        raise Face3dError(
            f"start {row['start']} and end {row['end']} should be in order, and within the "
            f"{path[0, 0]:.2f} to {path[-1, 0]:.2f} s in which the face was seen"
        )
    label = row["label"] or "skip"
    if re.fullmatch(r"=.*|#[A-Z/0]+[?!]?|Err:\d+", label):
        raise Face3dError(
            f"its label {label!r} is a formula or its error; put ' in front of a name"
        )
    same = _SAME_AS.fullmatch(label)
    kind = None if same else _WORDS.get(label.casefold(), Kind.ENROLLED)
    name = clean_name(_plain(label)) if kind is Kind.ENROLLED else ""
    if "\0" in (bag := _plain(row["bag"])):
        raise Face3dError("its bag is not a path")
    return Visit(
        _number(row), folder / bag, origin, start, end, path, kind, name, same[1] if same else ""
    )


def _seconds(row: dict[str, str], column: str) -> float:
    """With a point or a comma. The mark of thousands is the one that a decimal mark follows."""
    text = re.sub(r"[.,](?=\d{3}[.,])|[\s']", "", row[column]).replace(",", ".")
    if not re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", text):
        raise Face3dError(f"its {column} {row[column][:30]!r} is not a number of seconds")
    return float(text)


def _path(cell: str) -> tuple[float, Array]:
    try:
        origin, *points = cell.casefold().replace(",", ".").split()
        path = np.array([[float(part) for part in point.split("/")] for point in points])
        stamp = float(origin[1:])
        if origin[0] == "t" and path.shape[1] == 4 and np.isfinite(path + stamp).all():
            return stamp, path
    except (ValueError, IndexError):
        pass
    raise Face3dError("its path was changed, or its cells have shifted; restore the row")
