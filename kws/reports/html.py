"""Reports as HTML: tables and charts that need no script and no other file.

`kws baselines` and `kws evaluate` make whole pages of them; the console puts the same sections in its own page.
"""

import math
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import TypeAlias

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 470, 26, 246
_STYLE = Path(__file__).with_name("report.css")

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Note:
    text: str
    warning: bool = False

    def html(self) -> str:
        return f'<p class="{"note warning" if self.warning else "quiet"}">{escape(self.text)}</p>'


@dataclass(frozen=True, slots=True)
class Table:
    """The first cell of a row is its name."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    marked: int | None = None  # a row to stand out

    def html(self) -> str:
        lines = ["<tr>" + "".join(f'<th scope="col">{escape(cell)}</th>' for cell in self.header) + "</tr>"]
        for number, (name, *cells) in enumerate(self.rows):
            start = '<tr class="good">' if number == self.marked else "<tr>"
            data = "".join(f"<td>{escape(str(cell))}</td>" for cell in cells)
            lines.append(f'{start}<th scope="row">{escape(str(name))}</th>{data}</tr>')
        return f'<div class="scroll" tabindex="0"><table class="counts">{"".join(lines)}</table></div>'


@dataclass(frozen=True, slots=True)
class Player:
    caption: str
    wav: bytes

    def html(self) -> str:
        sound = f'<audio controls src="data:audio/wav;base64,{b64encode(self.wav).decode()}"></audio>'
        return f"<figure><figcaption>{escape(self.caption)}</figcaption>{sound}</figure>"


@dataclass(frozen=True, slots=True)
class Axis:
    """It runs from the first tick to the last; a value outside is drawn at the edge."""

    label: str
    ticks: Sequence[tuple[float, str]]
    scale: Callable[[float], float] = float

    def place(self, value: float) -> float:
        low, high = self.ticks[0][0], self.ticks[-1][0]
        return (self.scale(min(max(value, low), high)) - self.scale(low)) / (self.scale(high) - self.scale(low))

    @classmethod
    def share(cls, label: str) -> "Axis":
        return cls(label, [(quarter / 4, f"{25 * quarter}%") for quarter in range(5)])

    @classmethod
    def spanning(cls, label: str, low: float, high: float) -> "Axis":
        high = max(high, low + 1e-9)
        return cls(label, [(value, f"{value:.2g}") for value in (low, (low + high) / 2, high)])


@dataclass(frozen=True, slots=True)
class Series:
    name: str
    line: Sequence[Point] = ()
    dots: Sequence[Point] = ()


@dataclass(frozen=True, slots=True)
class Chart:
    x: Axis
    y: Axis
    series: Sequence[Series]
    dot_radius: float = 5

    def html(self) -> str:
        def at(point: Point) -> tuple[float, float]:
            x, y = (
                _LEFT + self.x.place(point[0]) * (_RIGHT - _LEFT),
                _BOTTOM - self.y.place(point[1]) * (_BOTTOM - _TOP),
            )
            return round(x, 1), round(y, 1)

        parts = [_text(0, 12, self.y.label, "start"), _text((_LEFT + _RIGHT) / 2, _BOTTOM + 36, self.x.label, "middle")]
        for value, label in self.x.ticks:
            x = at((value, 0))[0]
            parts += [f'<path class="grid" d="M{x} {_TOP}V{_BOTTOM}"/>', _text(x, _BOTTOM + 16, label, "middle")]
        for value, label in self.y.ticks:
            y = at((0, value))[1]
            parts += [f'<path class="grid" d="M{_LEFT} {y}H{_RIGHT}"/>', _text(_LEFT - 6, y + 4, label, "end")]
        for number, series in enumerate(self.series):
            line = " ".join(f"{x},{y}" for x, y in dict.fromkeys(map(at, series.line)))
            dots = "".join(f'<circle cx="{x}" cy="{y}" r="{self.dot_radius}"/>' for x, y in map(at, series.dots))
            parts.append(f'<g class="series-{number}"><polyline points="{line}"/>{dots}</g>')
        keys = "".join(
            f'<li class="series-{n}">{escape(each.name)}</li>' for n, each in enumerate(self.series) if each.name
        )
        about = escape(f"{self.y.label} / {self.x.label}")
        drawing = f'<svg class="chart" viewBox="0 0 490 288" role="img" aria-label="{about}">{"".join(parts)}</svg>'
        return f'{drawing}<ul class="legend">{keys}</ul>' if keys else drawing


def det_chart(series: Sequence[Series], *, false_alarms: str = "False alarms an hour", missed: str = "Missed") -> Chart:
    """Misses lie on a square-root scale, which has a zero and still tells 2% from 5%."""
    rates = Axis(false_alarms, [(0.1, "≤0.1"), (1, "1"), (10, "10"), (100, "≥100")], math.log)
    return Chart(
        rates, Axis(missed, [(percent / 100, f"{percent}%") for percent in (0, 2, 10, 25, 50, 100)], math.sqrt), series
    )


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    blocks: Sequence[Note | Table | Chart | Player]

    def html(self) -> str:
        return f'<section class="panel"><h2>{escape(self.title)}</h2>{"".join(b.html() for b in self.blocks)}</section>'


def page(title: str, notes: Sequence[Note], sections: Sequence[Section]) -> str:
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f"<title>{escape(title)}</title><style>{_STYLE.read_text()}</style><main><h1>{escape(title)}</h1>"
        f'{"".join(note.html() for note in notes)}<div class="panels">{"".join(s.html() for s in sections)}</div>'
        "</main></html>"
    )


def write_page(path: Path, title: str, notes: Sequence[Note], sections: Sequence[Section]) -> None:
    # A file's name need not be valid Unicode.
    path.write_text(page(title, notes, sections), encoding="utf-8", errors="backslashreplace")


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'
