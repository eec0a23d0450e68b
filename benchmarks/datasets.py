"""The public graphs, in the folder that `SPARKWALK_DATA` names; docs/benchmarks.md lists their sources."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
DATA = Path(os.environ.get("SPARKWALK_DATA", ROOT.parent / "shared" / "data"))
WORK = Path(os.environ.get("SPARKWALK_WORK", ROOT / "runs" / "benchmarks"))
"""Run folders and peers' vectors stay here, so an interrupted benchmark goes on where it stopped."""


@dataclass(frozen=True)
class Dataset:
    name: str
    edge_file: str
    label_file: str | None = None
    feature_file: str | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def edges(self) -> Path:
        return DATA / self.name / self.edge_file

    @property
    def labels(self) -> Path:
        return DATA / self.name / str(self.label_file)

    @property
    def features(self) -> Path:
        return DATA / self.name / str(self.feature_file)


DATASETS = {
    dataset.name: dataset
    for dataset in [
        Dataset("facebook", "facebook_combined.txt.gz"),
        Dataset("astroph", "ca-AstroPh.txt.gz"),
        Dataset("grqc", "ca-GrQc.txt.gz"),
        Dataset("usair", "USAir97.net", options={"weight": "none"}),
        Dataset("metabolic", "edges.tsv"),
        Dataset("twitter", "twitter_combined.txt.gz"),
        Dataset("blogcatalog", "edges.csv.gz", "group-edges.csv"),
        Dataset("cora", "cora.cites", "cora.content.gz", "cora.content.gz"),
        Dataset("citeseer", "citeseer.cites", "citeseer.content.gz", "citeseer.content.gz"),
        Dataset("pubmed", "edges.tsv.gz", "labels.tsv", "features.tsv.gz"),
        Dataset("cora_hierarchy", "edges.tsv.gz", "labels.tsv", "features.tsv.gz", {"label_separator": "/"}),
        Dataset("wikispeedia", "links.tsv.gz", "categories.tsv", "text.tsv.gz", {"label_separator": "."}),
    ]
}
