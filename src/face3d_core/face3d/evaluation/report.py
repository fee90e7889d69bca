"""The HTML report: tables, ROC, confusion matrices and the worst cases."""

import math
from collections.abc import Sequence
from html import escape
from itertools import cycle
from pathlib import Path

from face3d.evaluation import metrics
from face3d.evaluation.page import image, write_page
from face3d.evaluation.results import Result, Table, breakdown_tables, summary_tables
from face3d.evaluation.trials import Kind, Trial

_COLOURS = (
    "#1f6fd0",
    "#d9640a",
    "#2b9348",
    "#9d4edd",
    "#c2185b",
    "#00838f",
    "#795548",
    "#827717",
    "#455a64",
)
_MATRIX_PEOPLE = 40
_LEFT, _TOP, _WIDTH, _HEIGHT = 60, 10, 400, 280  # the plot inside its SVG
_DECADES = 3


def write_report(path: Path, subject: str, results: Sequence[Result]) -> None:
    unit = "visits" if results[0].video else "frames"
    parts = [_row([*map(_table, summary_tables(results)), _roc(results, unit)])]
    for result in results:
        parts.append(f"<h2>{escape(result.method)}, {result.people} enrolled</h2>")
        parts += [f"<p>{escape(note)}</p>" for note in result.notes]
        parts.append(_row([_table(table) for table in breakdown_tables(result)]))
        parts += [f"<h3>Confusion matrix, in {unit}</h3>", _matrix(result.scored)]
        cases = "".join(map(_case, metrics.worst_cases(result.trials)))
        parts += ["<h3>Worst cases</h3>", f'<div class="cards">{cases or "None."}</div>']
    write_page(path, f"face3d evaluation of {subject}", "\n".join(parts))


def _row(items: list[str]) -> str:
    return f'<div class="row">{"".join(items)}</div>'


def _table(table: Table) -> str:
    def line(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    rows = line(table.header, "th") + "".join(line(row, "td") for row in table.rows)
    return f"<table><caption>{escape(table.title)}</caption>{rows}</table>"


def _roc(results: Sequence[Result], unit: str) -> str:
    def x(rate: float) -> float:
        return _LEFT + _WIDTH * (1 + math.log10(max(rate, 10**-_DECADES)) / _DECADES)

    def y(rate: float) -> float:
        return _TOP + _HEIGHT * (1 - rate)

    def text(at_x: float, at_y: float, words: str, anchor: str, more: str = "") -> str:
        return f'<text x="{at_x:.0f}" y="{at_y:.0f}" text-anchor="{anchor}" {more}>{words}</text>'

    curves = [(result.method, metrics.roc(result.scored)) for result in results]
    if not any(points for _, points in curves):
        return "<p>An ROC needs both enrolled people and strangers.</p>"
    shapes = []
    for rate in (10**-decade for decade in range(_DECADES + 1)):
        shapes.append(f'<path d="M{x(rate):.0f} {y(0)}V{y(1)}" stroke="#d5dae1"/>')
        shapes.append(text(x(rate), y(0) + 16, f"{100 * rate:g}%", "middle"))
    for rate in (0, 0.2, 0.4, 0.6, 0.8, 1):
        shapes.append(f'<path d="M{x(0):.0f} {y(rate):.0f}H{x(1):.0f}" stroke="#d5dae1"/>')
        shapes.append(text(x(0) - 6, y(rate) + 4, f"{100 * rate:g}%", "end"))
    shapes.append(text(_LEFT + _WIDTH / 2, y(0) + 36, "strangers named", "middle"))
    shapes.append(text(-y(0.5), 14, "enrolled named right", "middle", 'transform="rotate(-90)"'))
    for index, ((method, points), colour) in enumerate(zip(curves, cycle(_COLOURS))):
        steps = "".join(f"H{x(false):.1f}V{y(true):.1f}" for false, true in points)
        line = f'fill="none" stroke="{colour}" stroke-width="2"'
        shapes.append(f'<path d="M{x(0):.0f} {y(points[0][1]):.1f}{steps}H{x(1):.0f}" {line}/>')
        level = y(0) - 18 * (len(curves) - index)
        shapes.append(f'<path d="M{x(1) - 30:.0f} {level:.0f}h22" {line}/>')
        shapes.append(text(x(1) - 36, level + 4, escape(method), "end"))
    size = f'width="{_LEFT + _WIDTH + 25}" height="{_TOP + _HEIGHT + 45}"'
    return f"<div><p><b>ROC, in {unit}</b></p><svg {size}>{''.join(shapes)}</svg></div>"


def _matrix(trials: Sequence[Trial]) -> str:
    rows = metrics.confusion(trials)
    enrolled = {trial.person for trial in trials if trial.kind is Kind.ENROLLED}
    given = {trial.name for trial in trials if trial.name}
    confused = {n for trial in trials if trial.named_wrong for n in (trial.person, trial.name)}
    everyone = sorted(enrolled | given, key=lambda name: (name not in confused, name.casefold()))
    names = sorted(everyone[:_MATRIX_PEOPLE], key=str.casefold)
    columns = names + sorted({key for row in rows.values() for key in row} - given)

    def cell(truth: str, column: str) -> str:
        count = rows[truth].get(column)
        kind = "right" if truth == column else "wrong" if column in given else "none"
        return f'<td class="{kind}">{count}</td>' if count else "<td></td>"

    head = "".join(f"<th>{escape(column)}</th>" for column in columns)
    body = "".join(
        f"<tr><th>{escape(truth)}</th>{''.join(cell(truth, column) for column in columns)}</tr>"
        for truth in rows
        if truth in names or truth not in enrolled
    )
    cut = f" It shows {len(names)} of {len(everyone)} people, the confused first."
    cut = cut if len(everyone) > len(names) else ""
    return (
        f"<p>A row is who it was, a column the answer.{cut}</p>"
        f'<div class="matrix"><table><thead><tr><td></td>{head}</tr></thead>{body}</table></div>'
    )


def _case(trial: Trial) -> str:
    truth = trial.person if trial.kind is Kind.ENROLLED else f"{trial.kind} {trial.person}".strip()
    answer = f"named {trial.name}" if trial.name else trial.status or "not found"
    lines = [f"<b>{escape(truth)}: {escape(answer)}</b>"]
    if trial.top is not None:
        lines.append(
            f"best: {escape(trial.top)} {trial.score:.1f}, of {trial.threshold:.1f} needed"
        )
    if trial.status is not None:
        lines.append(escape(trial.reason))
        distance = "" if trial.colour else f"{trial.distance:.2f} m, "
        lines.append(f"{distance}yaw {trial.yaw:.0f}°, pitch {trial.pitch:.0f}°")
    where = (
        trial.visit if trial.visit.endswith(trial.frame) else f"{trial.visit}, frame {trial.frame}"
    )
    lines.append(f"<small>{escape(where)}</small>")
    return (
        f'<figure class="case{" wrong" if trial.named_wrong else ""}">{image(trial.picture)}'
        f"<figcaption>{'<br>'.join(lines)}</figcaption></figure>"
    )
