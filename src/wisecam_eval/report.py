"""The report: sections of text, tables and plots, as one self-contained HTML page and as JSON."""

import base64
import io
from dataclasses import dataclass, field
from html import escape
from typing import Any

from matplotlib.figure import Figure
from rich.console import Console
from rich.table import Table as ConsoleTable
from rich.text import Text

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem; color: #222 }
div { overflow-x: auto } img { max-width: 100% } caption { text-align: left; font-weight: 600; padding: .6em 0 .2em }
table { border-collapse: collapse; margin-bottom: 1em; font-variant-numeric: tabular-nums }
th, td { padding: .2em .7em; text-align: right; border-bottom: 1px solid #ddd } tr > :first-child { text-align: left }
"""
_PREFACE = "Everything here is simulated, and all energy is modelled, not measured. ± gives a 95% confidence interval."


@dataclass
class Table:
    title: str
    headings: list[str]
    rows: list[list[str]]


Part = str | Table | Figure


@dataclass
class Section:
    title: str
    parts: list[Part]
    data: dict[str, Any] = field(default_factory=dict)
    headline: dict[str, Any] = field(default_factory=dict)  # also at the JSON's top level, if it runs alone


def png(figure: Figure) -> bytes:
    figure.savefig(picture := io.BytesIO(), format="png", dpi=100, metadata={"Software": None})
    return picture.getvalue()


def to_html(sections: list[Section]) -> str:
    body = "\n".join(
        f"<h2>{escape(section.title)}</h2>\n" + "\n".join(map(_html, section.parts)) for section in sections
    )
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>WiseCam evaluation</title>'
    top = f"<style>{_STYLE}</style><h1>WiseCam evaluation</h1><p>{_PREFACE}</p>"
    return f'<!doctype html><html lang="en">{head}{top}{body}'


def show(section: Section, console: Console) -> None:
    for table in (part for part in section.parts if isinstance(part, Table)):
        shown = ConsoleTable(*table.headings, title=Text(table.title), title_justify="left")
        for row in table.rows:
            shown.add_row(*map(Text, row))
        console.print(shown)


def _html(part: Part) -> str:
    if isinstance(part, str):
        return f"<p>{escape(part)}</p>"
    if isinstance(part, Figure):
        description = escape("; ".join(axes.get_title() for axes in part.axes))
        return f'<img alt="{description}" src="data:image/png;base64,{base64.b64encode(png(part)).decode()}">'
    rows = [("th", part.headings), *(("td", row) for row in part.rows)]
    cells = "".join("<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>" for tag, row in rows)
    return f"<div><table><caption>{escape(part.title)}</caption>{cells}</table></div>"
