"""What the HTML pages share. Each is one file, with no script, and asks the network for nothing."""

import base64
from html import escape
from pathlib import Path

from face3d.files import replacing

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #1d2430; max-width: 1100px;
       margin: 2em auto; padding: 0 1em }
h2 { border-bottom: 1px solid #d5dae1; margin-top: 1.8em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600; padding: .4em 0 }
th, td { padding: .15em .6em; text-align: right; border-bottom: 1px solid #e6e9ee;
         white-space: nowrap }
th:first-child, td:first-child { text-align: left }
.row { display: flex; flex-wrap: wrap; gap: 1.2em 2.5em; align-items: flex-start }
.matrix { overflow-x: auto; font-size: 12px }
.matrix td, .matrix th { padding: .15em .4em; text-align: center; border: 1px solid #e6e9ee }
.matrix thead th { writing-mode: vertical-rl; text-align: right }
.right { background: #cdebd3 } .wrong { background: #f6b8b3; font-weight: 700 }
.none { background: #eef0f3 }
.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(320px, 1fr)); gap: .8em }
figure { margin: 0; padding: .6em; border: 1px solid #d5dae1; border-radius: 6px;
         font-size: 13px; overflow-wrap: anywhere }
figure.case { display: flex; gap: .7em; align-items: flex-start }
figure.wrong { font-weight: 400; background: #fdeceb; border-color: #e58b84 }
img { margin-right: 2px } small { color: #5a6472 } svg text { font-size: 12px; fill: #1d2430 }
"""
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_page(path: Path, title: str, body: str) -> None:
    """`body` is HTML. The file is owner-only, since it shows faces."""
    page = (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>{escape(title)}</h1>\n{body}\n</body></html>\n"
    )
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8", errors="replace")


def image(png: bytes) -> str:
    return (
        f'<img alt="" src="data:image/png;base64,{base64.b64encode(png).decode()}">' if png else ""
    )
