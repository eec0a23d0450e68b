"""Reduce the weighted features to one vector of length 1 for each id, whatever the graph.

Every sum adds the parts in order, on one BLAS thread, so the result is the same to the bit on any cluster.
"""

from dataclasses import dataclass

import numpy as np

from sparkwalk.engine.blas import one_thread
from sparkwalk.engine.run import Run
from sparkwalk.features.reduction import principal_axes
from sparkwalk.features.weigh import Weighted
from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.kernels.runs import even_runs
from sparkwalk.store.location import Location
from sparkwalk.store.parts import from_matrix, read_matrix, read_part, write_matrix, write_part
from sparkwalk.store.sparse import to_sparse
from sparkwalk.store.stage import Stage
from sparkwalk.store.vectors import Space

_MOST_SUMS = 64
_ROWS_PER_GROUP = 2**16


@dataclass(frozen=True)
class Reduced(Stage):
    """Rows of `id, vector`, and the axes."""

    NAME = "reduce"

    dimensions: int
    ids: int


def reduce_features(run: Run, weighted: Weighted, earlier: Space | None = None) -> Reduced:
    """Along the axes of an `earlier` model, or else along the features' own."""
    dimensions, width, parts = run.settings.train.dimensions, weighted.width, weighted.files("weighted")

    def build(folder: Location) -> Reduced:
        scratch = folder / "scratch"

        def gram_times(basis: np.ndarray) -> np.ndarray:
            file, shape = scratch / write_matrix(scratch, "basis", basis), basis.shape

            def add(own: range) -> Location:
                axes, total = read_matrix(file), np.zeros(shape)
                for index in own:
                    matrix = to_sparse(read_part(parts[index]), width)
                    total += matrix.T @ (matrix @ axes)
                return scratch / write_matrix(scratch, "product", total)

            product = np.zeros(shape)
            for term in run.engine.map(add, even_runs(range(len(parts)), min(_MOST_SUMS, len(parts)))):
                product += read_matrix(term)
                term.delete()
            return product

        with one_thread():
            found = (
                read_matrix(earlier.file("axes"))
                if earlier
                else principal_axes(gram_times, width, dimensions)
            )
        axes = write_matrix(folder, "axes", found)
        scratch.delete()

        def project(part: Location) -> str:
            table, basis = read_part(part), read_matrix(folder / axes)
            groups = (
                table[first : first + _ROWS_PER_GROUP] for first in range(0, len(table), _ROWS_PER_GROUP)
            )
            rows = (
                {"id": group["id"], "vector": from_matrix(unit_rows(to_sparse(group, width) @ basis))}
                for group in groups
            )
            return write_part(folder, "reduced", rows, compress=False)

        return Reduced(
            dimensions, weighted.ids, names={"reduced": run.engine.map(project, parts), "axes": [axes]}
        )

    return run.stage(Reduced, [weighted.key, dimensions, earlier and earlier.key], build)
