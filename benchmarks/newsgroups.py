"""SDNE's picture of three newsgroups: each method's t-SNE, with its KL divergence."""

import re
import tarfile

import numpy as np
from matplotlib.figure import Figure
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import kneighbors_graph

from benchmarks.datasets import DATA, WORK, Dataset
from benchmarks.harness import PAGES, PAPERS_METHOD, markdown, replace_section, with_spread
from benchmarks.protocols import Trial
from sparkwalk.engine.blas import one_thread
from sparkwalk.features.labels import match_labels
from sparkwalk.inputs.read import read_labels
from sparkwalk.reporting.projection import Projection, label_names, sample_vectors, t_sne

GROUPS = ["comp.graphics", "rec.sport.baseball", "talk.politics.guns"]
NEIGHBOURS = 10
POINTS = 1000
METHODS = {
    "SDNE": {"model": "sdne"},
    "DeepWalk": {"walk": "rw"},
    "LINE": {"baseline": "line"},
    "Laplacian eigenmaps": {"baseline": "eigenmaps"},
}


def build_graph() -> Dataset:
    """Joins each message, without its headers, to those nearest by the cosine of TF-IDF."""
    texts, labels = [], []
    with tarfile.open(DATA / "newsgroups" / "20news-bydate.tar.gz") as archive:
        for member in archive:
            if (
                member.isfile()
                and (group := member.name.split("/")[-2]) in GROUPS
                and (file := archive.extractfile(member))
            ):
                texts.append(re.split(r"\r?\n\r?\n", file.read().decode("latin-1"), maxsplit=1)[-1])
                labels.append(group)
    words = TfidfVectorizer(stop_words="english", min_df=2, sublinear_tf=True).fit_transform(texts)
    WORK.mkdir(parents=True, exist_ok=True)
    edges, classes = WORK / "newsgroups-edges.tsv", WORK / "newsgroups-labels.tsv"
    np.savetxt(
        edges, np.column_stack(kneighbors_graph(words, NEIGHBOURS, metric="cosine").nonzero()), "%d", "\t"
    )
    classes.write_text("".join(f"{node}\t{label}\n" for node, label in enumerate(labels)))
    return Dataset("newsgroups", str(edges), str(classes))


def main() -> None:
    dataset, figure, rows = build_graph(), Figure(figsize=(12, 3.4), layout="constrained"), []
    for panel, (title, method) in zip(figure.subplots(1, len(METHODS)), METHODS.items()):
        pictures: list[Projection] = []
        for seed in range(1, 6):
            trial = Trial(dataset, PAPERS_METHOD | method, seed)
            run, graph = trial.run, trial.inputs.graph
            labels = match_labels(run, graph, read_labels(run, dataset.labels))
            nodes, matrix = sample_vectors(trial.vectors(graph), POINTS)
            with one_thread():
                pictures += filter(None, [t_sne(matrix, label_names(nodes, labels))])
        picture = pictures[0]
        for group in GROUPS:
            panel.scatter(*picture.points[np.equal(picture.labels, group)].T, 6, label=group)
        panel.set(title=title, xticks=[], yticks=[])
        rows.append([title, with_spread([each.divergence for each in pictures], 2)])
    figure.legend(
        *panel.get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False, markerscale=2
    )
    figure.savefig(PAGES / "newsgroups.png", dpi=80)
    replace_section(
        "sdne",
        "newsgroups",
        "![Four t-SNE pictures](newsgroups.png)\n\n" + markdown(["method", "KL divergence"], rows),
    )


if __name__ == "__main__":
    main()
