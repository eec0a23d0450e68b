"""One self-contained HTML page about a run folder."""

from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING

from matplotlib.figure import Figure

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.evaluate.results import kept_results
from sparkwalk.features.labels import match_labels
from sparkwalk.reporting import sections
from sparkwalk.reporting.accounts import Account, same_input
from sparkwalk.reporting.changes import changes, earlier_graph, gates_passed, has_newer_edges
from sparkwalk.reporting.map_frame import asset
from sparkwalk.reporting.node_map import NodeMap, map_nodes
from sparkwalk.reporting.verdict import Score, Verdict, judge
from sparkwalk.store.copies import LabelCopy
from sparkwalk.store.published import REPORT, publication

if TYPE_CHECKING:
    import pandas as pd

MOST_INLINE_BYTES = 9_000_000
"""Databricks cuts a cell's output at 10 MB."""
_HEAD = (
    '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
    '<link rel="icon" href="data:,">'
)


@dataclass(frozen=True, repr=False)
class Report:
    """It prints as its verdict, and a notebook shows it inline."""

    path: str
    html: str
    """The page, to set into another, as by Databricks' `displayHTML`."""
    figures: dict[str, Figure]
    """The charts, by name."""
    verdict: Verdict

    def to_pandas(self) -> "pd.DataFrame":
        """The verdict's table: a row for each test of the model, beside its best plain baseline."""
        import pandas as pd

        numbers = dict.fromkeys(["score", "spread", "baseline_score", "earlier_score"], float)
        return pd.DataFrame(self.verdict.scores, columns=Score._fields).astype(numbers)

    def __repr__(self) -> str:
        return "\n".join([self.verdict.headline, *self.verdict.alarms, *self.verdict.sentences, self.path])

    def _repr_html_(self) -> str:
        return self.html


def write_report(run: Run, label_rows: LabelCopy | None) -> Report:
    """Without `label_rows`, the map takes the labels of the newest evaluation that had any."""
    model, results, out = publication(run.folder), kept_results(run.folder), run.folder.location
    if not model and not results:
        raise InputError(f"{out} has nothing to report. Run `embed` or `evaluate` first.")
    subject = model or next((own for own in results if own["kind"] != "comparison"), results[0])
    earlier = earlier_graph(run, model) if model else {}
    verdict, grounds = judge(str(out), model, results, earlier, bool(model and has_newer_edges(run, model)))
    nodes = _map(run, model, results, label_rows) if model else None

    file, figures = out / REPORT, dict[str, Figure]()
    with run.step("report") as facts:
        opening = sections.heading(out.name, subject) + sections.verdict(
            verdict, gates_passed(model) if model else []
        )
        if model:
            opening += sections.since_last_night(changes(model, earlier, verdict.scores))
        training = sections.training(subject, figures)
        live, still = sections.the_map(nodes, str(file), figures) if nodes else ("", "")
        closing = sections.evaluations(results, grounds, model, figures) + training
        whole, light = (
            f'<style>{asset("page.css")}</style><div class="sparkwalk">{opening}{middle}{closing}</div>'
            for middle in (live, still)
        )
        file.write_bytes(f"{_HEAD}<title>{escape(out.name)}: sparkwalk</title>{whole}</html>".encode())
        facts["path"] = str(file)
    return Report(str(file), whole if len(whole.encode()) <= MOST_INLINE_BYTES else light, figures, verdict)


def _map(run: Run, model: Account, results: list[Account], label_rows: LabelCopy | None) -> NodeMap | None:
    vectors = run.published()
    keys = [own["data"]["labels"] for own in results if own["kind"] == "classes" and same_input(own, model)]
    label_rows = label_rows or (run.find(LabelCopy, keys[0]) if keys else None)
    labels = match_labels(run, vectors.graph, label_rows) if label_rows else None
    with run.step("map"):
        return map_nodes(run.engine, vectors, labels)
