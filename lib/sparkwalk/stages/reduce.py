"""Reduce the weighted features to one vector of length 1 for each id, whatever the graph.

Every sum adds the parts in order, on one BLAS thread, so the result is the same to the bit on any cluster.
"""

import numpy as np
from threadpoolctl import threadpool_limits

from sparkwalk.cluster.tasks import run_tasks
from sparkwalk.kernels.runs import even_runs
from sparkwalk.models.reduction import principal_axes, unit_rows
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.location import Location
from sparkwalk.store.parts import from_matrix, read_matrix, read_part, to_sparse, write_matrix, write_part

_MOST_SUMS = 64
_ROWS_PER_GROUP = 2**16


def reduce_features(run: Run, weighted: Manifest, earlier: Manifest | None = None) -> Manifest:
    """Along the axes of an `earlier` model, or else along the features' own."""
    dimensions, width, parts = (
        run.settings.train.dimensions,
        weighted.facts["width"],
        weighted.files("weighted"),
    )

    def build(folder: Location) -> tuple[Files, Facts]:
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
            for term in run_tasks(run.spark, add, even_runs(range(len(parts)), min(_MOST_SUMS, len(parts)))):
                product += read_matrix(term)
                term.delete()
            return product

        with threadpool_limits(1):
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

        return {"reduced": run_tasks(run.spark, project, parts), "axes": [axes]}, {
            "dimensions": dimensions,
            "ids": weighted.facts["ids"],
        }

    return run.stage("reduce", [weighted.key, dimensions, earlier and earlier.key], build)
