"""One self-contained HTML page about a run folder."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass
from html import escape
from typing import Any

from matplotlib.figure import Figure

from sparkwalk.engine.progress import StageReport
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.evaluate.comparison import Comparison
from sparkwalk.evaluate.results import Evaluation, kept_results
from sparkwalk.evaluate.subject import compared_with_published, in_words
from sparkwalk.evaluate.tables import comparison_table, score_table
from sparkwalk.features.labels import match_labels
from sparkwalk.reporting import charts
from sparkwalk.reporting.projection import project
from sparkwalk.reporting.summary import summarise
from sparkwalk.settings import SETTINGS
from sparkwalk.store.copies import LabelCopy
from sparkwalk.store.published import publication

_MOST_RESULTS = 12
_CHARTS = {"links": charts.roc, "classes": charts.f1, "ranking": charts.ranking}
_STYLE = """
.sparkwalk { font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 66em;
  margin: auto; padding: 1em }
.sparkwalk h2 { border-bottom: 1px solid #ddd; margin-top: 1.6em }
.sparkwalk table { border-collapse: collapse; font-variant-numeric: tabular-nums }
.sparkwalk td, .sparkwalk th { text-align: left; vertical-align: top; padding: .15em 1.2em .15em 0 }
.sparkwalk td:not(:last-child) { white-space: nowrap }
.sparkwalk img { max-width: 100%; margin-top: 1em }
.sparkwalk .row { display: flex; flex-wrap: wrap; gap: 2em; align-items: center }
"""


@dataclass(frozen=True)
class Report:
    """A notebook shows it inline."""

    path: str
    html: str
    figures: dict[str, Figure]

    def _repr_html_(self) -> str:
        return self.html


def write_report(run: Run, label_rows: LabelCopy | None) -> Report:
    """Without `label_rows`, the picture takes the labels of the newest evaluation that had any."""
    model, results = publication(run.folder), kept_results(run.folder)[:_MOST_RESULTS]
    if not model and not results:
        raise InputError(f"{run.folder.location} has nothing to report. Run `embed` or `evaluate` first.")
    figures: dict[str, Figure] = {}

    def chart(name: str, figure: Figure) -> str:
        figures[name] = figure
        image = base64.b64encode(charts.as_png(figure)).decode()
        width = round(figure.get_figwidth() * 96)
        return f'<img alt="{escape(name)}" width="{width}" src="data:image/png;base64,{image}">'

    subject = model or results[0]
    reports = [StageReport(**report) for report in subject["reports"]]
    seconds = {
        report.stage: sum(other.first_seconds for other in reports if other.stage == report.stage)
        for report in reports
    }
    losses = [report.facts["loss"] for report in reports if report.stage == "train"][-1]
    space = f"; space {model['space']}" if model else ""
    body = [
        f"<h1>{escape(run.folder.location.name)}</h1><p>{escape(_title(subject) + space)}</p>",
        f"<h2>{'The published model' if model else 'The newest evaluation'}</h2>",
        _table((stage, words) for stage, _, words in summarise(reports) if words),
        _row(chart("stage times", charts.stage_times(seconds)), chart("loss", charts.loss(losses))),
    ]

    if model:
        vectors = run.published()
        keys = [
            result["data"]["labels"]
            for result in results
            if result["kind"] == "classes" and _edges(result) == _edges(model)
        ]
        label_rows = label_rows or (run.find(LabelCopy, keys[0]) if keys else None)
        labels = match_labels(run, vectors.graph, label_rows) if label_rows else None
        with run.step("t-SNE"):
            if projection := project(run.engine, vectors, labels):
                body += ["<h2>The vectors</h2>", chart("t-SNE", charts.scatter(projection))]

    for number, result in enumerate(results, 1):
        if result["kind"] == "comparison":
            comparison = Comparison({name: Evaluation.of(own) for name, own in result["results"].items()})
            header, *rows = comparison_table(comparison)
            picture = chart(f"comparison {number}", charts.differences(comparison.lines()))
            body += [f"<h2>Comparison</h2><p>{escape(_title(result))}</p>", picture, _table(rows, header)]
            continue
        kind, repeats = result["kind"], len(result["repeats"])
        standing = in_words(compared_with_published(result["data"], result, model or {}))
        note = f"{repeats} repeat{'s' * (repeats > 1)}. {escape(standing)}"
        header, *rows = score_table(Evaluation.of(result))
        verdict = Evaluation.of(result).verdict
        body += [
            f"<h2>Evaluation: {kind}</h2><p>{escape(_title(result))}; {note}</p>",
            f"<p><strong>{escape(verdict)}</strong></p>" if verdict else "",
            *(f"<p>{escape(words)}</p>" for words in Evaluation.of(result).notes),
            _row(chart(f"{kind} {number}", _CHARTS[kind](result)), _table(rows, header)),
        ]
    settings = (
        (section, ", ".join(f"{key} = {value}" for key, value in own.items() if value is not None))
        for section, own in subject["settings"].items()
    )
    body += ["<h2>Settings</h2>", _table(row for row in settings if row[1])]

    html = f'<style>{_STYLE}</style><div class="sparkwalk">{"".join(body)}</div>'
    head = '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    file = run.folder.location / "report.html"
    with run.step("report") as facts:
        file.write_bytes(
            f"{head}<title>{escape(run.folder.location.name)}: sparkwalk</title>{html}</html>".encode()
        )
        facts["path"] = str(file)
    return Report(str(file), html, figures)


def _title(record: dict[str, Any]) -> str:
    """The model, and whatever differs from the defaults."""
    values = {
        f"{section}.{key}": value for section, own in record["settings"].items() for key, value in own.items()
    }
    model = values.pop("train.model")
    if all(report["stage"] != "walk" for report in record["reports"]):
        del values["walk.kind"]
    changed = [
        f"{setting.argument} {values[key]}"
        for key, setting in SETTINGS.items()
        if key in values
        and not key.endswith("path")
        and values[key] != (list(setting.default) if isinstance(setting.default, tuple) else setting.default)
    ]
    return ", ".join([model, *changed])


def _edges(record: dict[str, Any]) -> str:
    return str(next(report["facts"]["content"] for report in record["reports"] if report["stage"] == "read"))


def _row(*parts: str) -> str:
    return f'<div class="row">{"".join(parts)}</div>'


def _table(rows: Iterable[Iterable[str]], header: Iterable[str] = ()) -> str:
    def line(cells: Iterable[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    return f"<table>{line(header, 'th')}{''.join(line(row, 'td') for row in rows)}</table>"
