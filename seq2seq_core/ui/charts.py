"""Plotly figures, as plain dictionaries: Plotly's own classes would take longer than the translation."""

import html
import os
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seq2seq_core.decoding.methods import Method
from seq2seq_core.evaluation.report import Band
from seq2seq_core.storage import write_atomically
from seq2seq_core.ui import palette
from seq2seq_core.ui.render import number, render

if TYPE_CHECKING:
    from seq2seq_core.service.answers import Answer
    from seq2seq_core.training.folder import Record

Figure = dict[str, Any]
Line = tuple[str, Method, Sequence[Band]]  # a model, how it decoded, and its results

PLOTLY_JS = Path(str(files("plotly") / "package_data" / "plotly.min.js"))
GRID, NEUTRAL = "rgba(128,138,155,0.2)", "#8592a6"  # these suit a light page and a dark one
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot")


def length_chart(lines: Sequence[Line], unit: str = "words", *, dots: bool = False) -> Figure:
    """Mean chrF by source length. The counts under the axis are the last line's."""
    traces, earlier = [], Counter[str]()
    for position, (model, method, bands) in enumerate(lines):
        aside = 0.22 * (position - (len(lines) - 1) / 2)  # so that intervals do not hide each other
        trace = _line(
            model, f"{model}, {method}", [_middle(b) + aside for b in bands], [b.chrf for b in bands]
        )
        trace["line"]["dash"] = DASHES[earlier[model] % len(DASHES)]
        earlier[model] += 1
        trace["error_y"] = {
            # One or two sentences have an interval as tall as the chart, which only the tooltip gives.
            "array": [b.high - b.chrf if b.count > 2 else None for b in bands],
            "arrayminus": [b.chrf - b.low if b.count > 2 else None for b in bands],
            "color": palette.color(model) + "99",
            "thickness": 1.5,
            "width": 0,
        }
        trace["hovertext"] = [
            _label(
                f"{model}, {method}",
                f"{b.min}–{b.max} {unit}, n = {b.count:,}",
                f"mean chrF {b.chrf:.1f} (95%: {b.low:.1f} to {b.high:.1f})",
            )
            for b in bands
        ]
        traces.append(trace)
    if dots:  # the browser alone knows its visitor's dots, and fills this trace with them
        marker = {"symbol": "star", "size": 16, "line": {"color": NEUTRAL, "width": 1}}
        traces.append(
            {"name": "your sentences", "mode": "markers", "hoverinfo": "text", "cliponaxis": False}
            | {"marker": marker, "meta": {"dots": unit}}
        )
    counts = {(b.min, b.max): b.count for b in lines[-1][2]} if lines else {}
    ticks = {
        _middle(b): f"{b.min}–{b.max}<br><i>n={counts.get((b.min, b.max), 0)}</i>"
        for _, _, bands in lines
        for b in bands
    }
    x = _axis(f"Source length in {unit}", tickvals=list(ticks), ticktext=list(ticks.values()), showgrid=False)
    x |= {"autorangeoptions": {"include": [0, 32]}, "tickangle": 0}  # it holds still as points arrive
    return _figure(traces, x, _axis("Mean sentence chrF", range=[0, 102], dtick=20))


def dot(answer: "Answer") -> dict[str, Any]:
    """What the browser needs to put a scored sentence on the length chart."""
    translation = answer.translation
    return {
        "words": answer.words,
        "tokens": translation.source_tokens,
        "chrf": answer.chrf,
        "color": palette.color(answer.system.model),
        "label": _label(translation.source, translation.text, f"{answer.system}: chrF {answer.chrf:.1f}"),
    }


def sweep_chart(answers: Sequence["Answer"]) -> Figure:
    model, sizes = answers[0].system.model, [answer.system.method.size for answer in answers]
    labels = [
        _label(
            f"k = {k}", a.translation.text, f"score {number(a.translation.score, 3)}, chrF {number(a.chrf)}"
        )
        for k, a in zip(sizes, answers, strict=True)
    ]
    scores = [round(answer.translation.score, 3) for answer in answers]  # or rounding noise fills the axis
    traces = [_line(model, "Model score (left axis)", sizes, scores) | {"hovertext": labels}]
    figure = _figure(
        traces,
        _axis("Beam size k (1 is greedy)", dtick=1, range=[0.5, sizes[-1] + 0.5], showgrid=False),
        _axis("Model score"),
    )
    if answers[0].chrf is not None:
        trace = _line(model, "chrF (right axis)", sizes, [answer.chrf for answer in answers])
        trace |= {"hovertext": labels, "yaxis": "y2", "line": {"color": NEUTRAL, "dash": "dot", "width": 2.5}}
        traces.append(trace | {"marker": {"symbol": "circle-open", "size": 11, "line": {"width": 2}}})
        figure["layout"]["yaxis2"] = _axis(
            "chrF", range=[0, 104], dtick=20, overlaying="y", side="right", showgrid=False
        )
    return figure


def training_chart(histories: Mapping[str, Sequence["Record"]], field: str, title: str) -> Figure:
    """One field of each model's history. A loss is drawn beside the training loss, which is dotted."""
    traces = []
    for model, history in histories.items():
        millions = [record.target_tokens / 1e6 for record in history]
        for name in (field, "training_loss") if field == "validation_loss" else (field,):
            values = [getattr(record, name) for record in history]
            trace = _line(model, model, millions, values)
            trace["legendgroup"] = model
            trace["hovertext"] = [
                _label(f"{model}, pass {record.passes}", f"{name.replace('_', ' ')} {number(value, 2)}")
                for record, value in zip(history, values, strict=True)
            ]
            trace["marker"]["size"] = 6
            if name != field:
                trace["line"] |= {"dash": "dot", "width": 1.5}
                trace |= {"mode": "lines", "showlegend": False}
            traces.append(trace)
    return _figure(traces, _axis("Millions of target tokens trained on", rangemode="tozero"), _axis(title))


def write_length_chart(
    path: str | os.PathLike[str], model_name: str, method: Method, bands: Sequence[Band]
) -> None:
    """The app's chart as one HTML file, which needs no network."""
    page = render(
        "chart_file",
        title=f"{model_name}, {method}",
        figure=length_chart([(model_name, method, bands)]),
        plotly=PLOTLY_JS.read_text("utf-8"),
    )
    write_atomically(Path(path), page)


def _middle(band: Band) -> float:
    return (band.min + band.max) / 2


def _label(*lines: str) -> str:
    """Plotly reads some HTML tags in its labels, and does not wrap them."""
    wrapped = (part for line in lines for part in textwrap.wrap(line, 56, max_lines=4, placeholder=" …"))
    return "<br>".join(html.escape(part, quote=False) for part in wrapped)


def _line(model: str, name: str, x: Sequence[float], y: Sequence[float | None]) -> dict[str, Any]:
    return {
        "name": _label(name),
        "x": x,
        "y": y,
        "mode": "lines+markers",
        "hoverinfo": "text",
        "line": {"color": palette.color(model), "width": 2.5},
        "marker": {"symbol": palette.marker(model), "size": 9},
    }


def _axis(title: str, **settings: Any) -> dict[str, Any]:
    look = {
        "gridcolor": GRID,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
        "ticklabelstandoff": 4,
    }
    return {"title": {"text": title, "standoff": 8}, **look, **settings}


def _figure(traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any]) -> Figure:
    layout = {
        "xaxis": x,
        "yaxis": y,
        "margin": {"l": 52, "r": 10, "t": 30, "b": 56},
        "font": {"family": "IBM Plex Sans, system-ui, sans-serif", "size": 14},
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": "#1e293b", "font": {"color": "#ffffff", "size": 14}, "align": "left"},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "uirevision": "kept",  # a curve that the visitor hid stays hidden as results arrive
    }
    return {"data": traces, "layout": layout, "config": {"displayModeBar": False}}
