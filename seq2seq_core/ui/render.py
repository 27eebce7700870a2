"""HTML from templates. Every value is escaped, so what a visitor types stays text."""

from pathlib import Path
from typing import Any

import jinja2

from seq2seq_core.ui import palette

JOINS, SPACE = "·", "␣"


def token(label: str) -> str:
    """A token as a reader should see it: a piece that continues a word says so."""
    return (JOINS if label[:1].isalnum() else "") + (label.strip() or SPACE)


def percent(probability: float) -> str:
    return "<1%" if probability < 0.005 else f"{probability:.0%}"


def number(value: float | None, decimals: int = 1, sign: str = "") -> str:
    return "–" if value is None else f"{value:{sign},.{decimals}f}".replace("-", "−")


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.1f} s"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(token=token, percent=percent, number=number, duration=duration, color=palette.color)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(values)
