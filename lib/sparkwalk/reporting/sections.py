"""The sections of the page, as HTML. One that draws a chart also adds it to `figures`."""

from collections import defaultdict
from itertools import groupby
from typing import Any

from matplotlib.figure import Figure

from sparkwalk.engine.progress import StageReport
from sparkwalk.evaluate.comparison import Comparison
from sparkwalk.evaluate.results import Evaluation
from sparkwalk.evaluate.subject import compared_with_published, in_words
from sparkwalk.evaluate.tables import comparison_table, score_table
from sparkwalk.reporting import charts
from sparkwalk.reporting.accounts import Account, date_of, facts_of, same_input, used_settings
from sparkwalk.reporting.map_frame import map_frame
from sparkwalk.reporting.markup import image, sentence, side_by_side, table, text
from sparkwalk.reporting.node_map import NodeMap
from sparkwalk.reporting.summary import summarise
from sparkwalk.reporting.verdict import Score, Verdict, what_was_scored
from sparkwalk.settings import SETTINGS

Figures = dict[str, Figure]

_MOST_RESULTS = 12
_CHARTS = {"links": charts.roc, "classes": charts.f1, "ranking": charts.ranking}
_MEANINGS = {
    "AUC": "Hadamard AUC is the chance that a hidden edge outscores a non-edge, by the product of its ends' vectors.",
    "recall": "Recall@10 is the share of a node's hidden edges that are among its ten best suggestions.",
    "F1": "Micro-F1 is about the share of labels that are guessed rightly; at 0.5, after learning from half of them.",
}


def heading(name: str, subject: Account) -> str:
    graph, train = facts_of(subject, "partition"), _last_training(subject)
    edges = sum(graph.get("relation_edges", ())) or graph["edges"]
    parts = [
        f"{graph['nodes']:,} nodes and {edges:,} {'directed ' * graph['directed']}edge{'s' * (edges != 1)}",
        f"{train['model']} in {train['dimensions']} dimensions",
        f"{'published' if 'train' in subject else 'evaluated'} {date_of(subject)}",
        *([f"space {subject['space']}"] if "space" in subject else []),
    ]
    return text("h1", name) + text("p", " · ".join(parts), "quiet")


def verdict(found: Verdict, gates: list[str]) -> str:
    doubtful = found.alarms or not all(score.lead > 0 for score in found.scores)
    tone = "warning" if doubtful else "good" if found.scores else ""
    lines = "".join(
        sentence("p", words) for words in (found.headline, *found.alarms, *found.sentences, *gates)
    )
    box = f'<div class="verdict {tone}">{lines}</div>'
    if not found.scores:
        return box
    header = ["test", "measure", "score", "best baseline", "lead", "measured on"]
    copies = any(score.scored.startswith("a copy") for score in found.scores)
    note = (
        "A copy has the same inputs and settings, and is trained from scratch without what it is tested on."
    )
    meanings = [
        words for name, words in _MEANINGS.items() if any(name in own.measure for own in found.scores)
    ]
    rows = table(map(_score_row, found.scores), header)
    return box + rows + text("p", " ".join(meanings + [note] * copies), "quiet")


def since_last_night(changes: list[str]) -> str:
    if not changes:
        return text("p", "The folder knows no earlier model to compare with.", "quiet")
    return f"<h2>Since the last model</h2><ul>{''.join(sentence('li', words) for words in changes)}</ul>"


def the_map(nodes: NodeMap, path: str, figures: Figures) -> tuple[str, str]:
    """With the interactive map, and with a picture in its place."""
    drawn = len(nodes.points)
    if nodes.hubs:
        which = (
            f"A sample of {drawn:,} of the {nodes.nodes:,} nodes: "
            f"the {nodes.hubs:,} best connected, and others at random."
        )
    elif drawn < nodes.nodes:
        which = f"The {drawn:,} of the {nodes.nodes:,} nodes that have a trained vector."
    else:
        which = f"All {drawn:,} nodes."
    words = f"{which} Nodes with similar vectors lie close together; the gaps between groups mean little."
    opening, picture = (
        "<h2>Map</h2>" + text("p", words, "quiet"),
        _chart("t-SNE", charts.scatter(nodes), figures),
    )
    return (
        f"{opening}{map_frame(nodes)}<noscript>{picture}</noscript>",
        opening + picture + text("p", f"The interactive map is too large for a notebook. It is in {path}."),
    )


def evaluations(
    results: list[Account], grounds: list[Account], model: Account | None, figures: Figures
) -> str:
    """Those that the verdict rests on, and comparisons on the same edges. The newest others are folded away."""
    shown, folded = [], []
    for number, result in enumerate(results, 1):
        compares = result["kind"] == "comparison"
        current = compares and number <= _MOST_RESULTS and (not model or same_input(result, model))
        if current or result in grounds:
            shown.append(_result(result, number, model, figures, own=True))
        elif number <= _MOST_RESULTS:
            folded.append(_result(result, number, model, figures, own=False))
    others = text("summary", f"Earlier evaluations, and those of other models or edges: {len(folded)}")
    details = f"<details>{others}{''.join(folded)}</details>" if folded else ""
    return f"<h2>Evaluations</h2>{''.join(shown)}{details}" if results else ""


def training(subject: Account, figures: Figures) -> str:
    """The settings, what each stage did, and last their times."""
    reports = [StageReport(**report) for report in subject["reports"]]
    seconds = defaultdict[str, float](float)
    for report in reports:
        seconds[report.stage] += report.first_seconds
    times = _chart("stage times", charts.stage_times(seconds), figures)
    losses = _last_training(subject)["loss"]
    loss = _chart("loss", charts.loss(losses), figures) * (len(losses) > 1)  # one point makes no curve
    settings = [
        (section, ", ".join(_setting(key, value) for key, value in own))
        for section, own in groupby(used_settings(subject).items(), lambda item: item[0].partition(".")[0])
    ]
    stages = table((stage, words) for stage, _, words in summarise(reports) if words)
    return f"<h2>Settings used</h2>{table(settings)}<h2>Stages</h2>{stages}{side_by_side(loss, times)}"


def _score_row(score: Score) -> list[str]:
    return [
        score.task,
        score.measure,
        f"{score.score:.3f}" + (f" ± {score.spread:.3f}" if score.spread is not None else ""),
        f"{score.baseline_score:.3f}, {score.baseline}",
        f"{score.lead:+.3f}",
        score.scored,
    ]


def _result(result: Account, number: int, model: Account | None, figures: Figures, own: bool) -> str:
    kind, used = result["kind"], used_settings(result)
    changed = [
        _setting(key, value)
        for key, value in used.items()
        if value != SETTINGS[key].default and key != "train.model" and not key.endswith("path")
    ]
    about = f"{date_of(result)}: {', '.join([used['train.model'], *changed])}."
    if kind == "comparison":
        comparison = Comparison({name: Evaluation.of(kept) for name, kept in result["results"].items()})
        header, *rows = comparison_table(comparison)
        about += " It was made on other edges." * bool(model and not same_input(result, model))
        picture = _chart(f"comparison {number}", charts.differences(comparison.lines()), figures)
        return "<h3>Comparison</h3>" + text("p", about, "quiet") + picture + table(rows, header)
    evaluation, repeats = Evaluation.of(result), len(result["repeats"])
    header, *rows = score_table(evaluation)
    if own:
        standing = f"This scored {what_was_scored(result, model)}."
    else:
        standing = in_words(compared_with_published(result["data"], result, model or {}))
    return "".join(
        [
            text("h3", kind.capitalize()),
            text("p", f"{about} {repeats} repeat{'s' * (repeats > 1)}. {standing}", "quiet"),
            *(text("p", words or "") for words in (evaluation.verdict, *evaluation.notes)),
            side_by_side(_chart(f"{kind} {number}", _CHARTS[kind](result), figures), table(rows, header)),
        ]
    )


def _setting(key: str, value: Any) -> str:
    shown = " ".join(map(str, value)) if isinstance(value, tuple) else value
    return f"{SETTINGS[key].argument} = {shown}"


def _last_training(subject: Account) -> dict[str, Any]:
    """A model that refines another trains last."""
    return dict([report["facts"] for report in subject["reports"] if report["stage"] == "train"][-1])


def _chart(name: str, figure: Figure, figures: Figures) -> str:
    figures[name] = figure
    return image(name, figure)
