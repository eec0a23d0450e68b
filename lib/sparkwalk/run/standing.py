"""One publication, with all that tells how it came about. It stays the same while later ones are made."""

from dataclasses import dataclass, replace
from typing import Any

from sparkwalk.engine.run import Run
from sparkwalk.store.published import published, published_inputs, readable_publication
from sparkwalk.store.vectors import Vectors


@dataclass(frozen=True)
class Standing:
    vectors: Vectors
    account: dict[str, Any]
    """The settings and the reports of the run that published it."""
    inputs: dict[str, str]
    """The keys of the copies that it was made from, by their stage."""

    def focused(self, relation: str | None) -> "Standing":
        return replace(self, vectors=replace(self.vectors, graph=self.vectors.graph.focused(relation)))


def standing(run: Run) -> Standing:
    """The present one. The run claims its stages."""
    while True:
        vectors, inputs = published(run.folder), published_inputs(run.folder)
        for key in (vectors.model.key, vectors.graph.key, *inputs.values()):
            run.claims.add(key)
        if (account := readable_publication(run.folder)).get("train") == vectors.model.key:
            return Standing(vectors, account, inputs)
