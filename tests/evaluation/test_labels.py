import csv
import io
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from face3d.errors import Face3dError
from face3d.evaluation.labels import read_labels, read_opinions, relabel, write_labels
from face3d.evaluation.sheet import read_pictures, write_sheet
from face3d.evaluation.trials import Kind
from face3d.evaluation.visits import SeenVisit, in_order
from face3d.face import Status
from tests.io.scene import plain_frame

NAMES = [
    "José O'Neil",
    "=1+1",
    "-x",
    "@x",
    "+x",
    "'t Hart",
    "Skip",
    "007",
    "<b>",
    'a, "b"',
    "../x",
    "a;=1",
    "Same as 1",
]


def seen_visit(folder, name=None, status=Status.RECOGNIZED):
    points = [[1234.5, 0.1, -0.2, 1.5], [1236.25, 0.0, 0.0, 0.6]]
    bag = folder / "=bags" / "day"
    return SeenVisit(bag, 1798890151.233, points, Counter({status: 9}), name, recorded=["=x"])


@pytest.fixture
def path(tmp_path):
    seen_visits = [seen_visit(tmp_path, name) for name in NAMES]
    seen_visits += [
        seen_visit(tmp_path, None, s) for s in (Status.UNKNOWN, Status.FAKE, Status.UNCERTAIN)
    ]
    write_labels(tmp_path / "labels.csv", seen_visits)
    write_sheet(tmp_path / "labels.html", tmp_path / "labels.csv", seen_visits)
    return tmp_path / "labels.csv"


def meaning(path):
    visits = read_labels(path)
    return [
        (v.id, v.bag, v.origin, v.start, v.end, v.path.tolist(), v.kind, v.name) for v in visits
    ]


def cells(path):
    return list(csv.reader(io.StringIO(path.read_text(encoding="utf-8-sig"))))


def save(path, rows, before="", encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        file.write(before)
        csv.writer(file, **dialect).writerows(rows)


def test_names_stay_text_and_never_become_formulas(path):
    visits = read_labels(path)
    assert [visit.name for visit in visits[: len(NAMES)]] == NAMES
    assert [visit.kind for visit in visits[-4:]] == [Kind.ENROLLED, Kind.STRANGER, Kind.SPOOF, None]
    assert (visits[0].origin, visits[0].bag) == (1798890151.233, path.parent / "=bags/day")
    for delimiter in ",;":
        for row in csv.reader(
            io.StringIO(path.read_text(encoding="utf-8-sig")), delimiter=delimiter
        ):
            assert not [cell for cell in row if re.match(r"[=@+]|-\D", cell)]
    assert "&lt;b&gt;" in path.with_suffix(".html").read_text(encoding="utf-8")


def german(cell):
    return (
        f"{float(cell):_.2f}".replace(".", ",").replace("_", ".")
        if re.fullmatch(r"-?\d+\.\d+", cell)
        else cell
    )


@pytest.mark.parametrize(
    "resave",
    [
        lambda p, rows: save(p, [list(map(german, row)) for row in rows], delimiter=";"),
        lambda p, rows: save(p, [list(map(german, row)) for row in rows], quoting=csv.QUOTE_ALL),
        lambda p, rows: save(p, rows, delimiter="\t", lineterminator="\n"),
        lambda p, rows: save(p, rows, lineterminator="\r", encoding="utf-8-sig"),
        lambda p, rows: save(p, rows, "sep=;\nMonday\n\n", delimiter=";"),
        lambda p, rows: save(p, [r for row in rows for r in (row, [], [""] * 14)]),
        lambda p, rows: save(p, [["note", *row[::-1], ""] for row in rows]),
        lambda p, rows: save(
            p,
            [
                [c.upper() for c in rows[0]],
                *rows[1:-3],
                *([r[0], f" {r[1].title()} ", *r[2:]] for r in rows[-3:]),
            ],
        ),
    ],
    ids=["semicolons", "quoted", "tabs", "bom", "title", "empty rows", "columns", "case"],
)
def test_as_spreadsheets_save_it(path, resave):
    expected = meaning(path)
    resave(path, cells(path))
    assert meaning(path) == expected


@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        ("start", "1.234", "line 2: start 1.234 .* within the 1234.50 to 1236.25 s"),
        ("start", "20:34", "line 2: its start '20:34' is not a number"),
        ("label", "#NAME?", "line 2: its label '#NAME\\?' is a formula"),
        ("visit", "2", "line 3: visit 2 is there twice"),
        ("path", "1.8E+09", "line 2: its path was changed"),
        ("bag", "", "line 2: its bag is empty"),
    ],
)
def test_causes(path, column, value, cause):
    rows = cells(path)
    rows[1][rows[0].index(column)] = value
    save(path, rows)
    with pytest.raises(Face3dError, match=cause):
        read_labels(path)


def test_another_encoding_or_another_file_is_named(path):
    save(path, cells(path), encoding="cp1252")
    with pytest.raises(Face3dError, match="CSV UTF-8"):
        read_labels(path)
    save(path, [["visit", "name"]])
    with pytest.raises(Face3dError, match="no column 'label'"):
        read_labels(path)


def test_a_bag_that_has_moved(path):
    assert read_labels(path, Path("elsewhere"))[0].bag == Path("elsewhere")


def test_stamps_that_jump_back_are_refused():
    frames = [replace(plain_frame(), stamp=stamp) for stamp in (5.0, 4.9, 0.0)]
    with pytest.raises(Face3dError, match=r"jump back 5\.0 s"):
        list(in_order(frames, Path("bag")))


def relabelled(path, *labels):
    header, *rows = cells(path)
    save(path, [header, *([r[0], label, *r[2:]] for r, label in zip(rows, labels, strict=False))])
    return read_labels(path)


def test_same_as_takes_another_visits_label(path):
    visits = relabelled(path, "same as 3", "SAME AS visit 1", "Cy", "stranger", "same as 4", "Di")
    assert [visit.name for visit in visits] == ["Cy", "Cy", "Cy", "", "", "Di"]
    assert [visit.group for visit in visits] == ["3", "3", "3", "4", "4", ""]
    assert visits[4].kind is Kind.STRANGER


@pytest.mark.parametrize(
    ("label", "cause"),
    [("same as 9", "no visit 9"), ("same as 1", "circle"), ("same as 2", "circle")],
)
def test_a_same_as_that_leads_nowhere_is_refused_with_its_line(path, label, cause):
    with pytest.raises(Face3dError, match=f"line 2: .*{cause}"):
        relabelled(path, label, "same as 1")


@pytest.mark.parametrize("dialect", [{}, {"delimiter": ";", "lineterminator": "\n"}])
def test_a_new_label_changes_its_cell_and_nothing_else(path, dialect):
    rows = [[*row, "a remark\non two lines"] for row in cells(path)]
    rows.insert(2, [])
    save(path, rows, "my notes" + dialect.get("lineterminator", "\r\n"), "utf-8-sig", **dialect)
    before, (_, second, *_) = path.read_bytes(), read_labels(path)
    others = meaning(path)[:1] + meaning(path)[2:]
    for kind, name in [(Kind.SPOOF, ""), (None, ""), *((Kind.ENROLLED, name) for name in NAMES)]:
        relabel(path, replace(second, kind=kind, name=name))
        first, changed, *rest = meaning(path)
        assert (changed[-2:], [first, *rest]) == ((kind, name), others)
    relabel(path, second)
    assert path.read_bytes() == before
    assert read_opinions(path)["2"] == (NAMES[1], "=x")
    with pytest.raises(Face3dError, match="no visit 99"):
        relabel(path, replace(second, id="99"))


def test_the_sheet_gives_its_pictures_back_by_visit(tmp_path):
    visits = [seen_visit(tmp_path, '<figure><b>7: src="x"') for _ in range(3)]
    visits[0].same_as, visits[1].pictures = 3, {"first": b"a", "nearest": b"b"}
    write_sheet(tmp_path / "day.html", tmp_path / "day.csv", visits)
    pictures = ["data:image/png;base64,YQ==", "data:image/png;base64,Yg=="]
    assert read_pictures(tmp_path / "day.html", {"1", "2", "7"}) == {"1": [], "2": pictures}
