"""Walker's alias method: a weighted choice in constant time."""

import numpy as np

from sparkwalk.kernels.compiler import kernel


@kernel
def alias_tables(
    offsets: np.ndarray, weights: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Build one table for each run `offsets[i]:offsets[i + 1]` of the weights.

    A draw picks an entry of the run uniformly, and takes its own value with probability `keep`,
    else its `other`.
    """
    keep = np.ones(len(weights), np.float32)
    other = values.copy()
    excess = np.empty(len(weights))
    for run in range(len(offsets) - 1):
        start, stop = offsets[run], offsets[run + 1]
        total = 0.0
        for entry in range(start, stop):
            total += weights[entry]
        if total == 0:
            continue
        for entry in range(start, stop):
            excess[entry] = weights[entry] / total * (stop - start) - 1
        # One sweep with two cursors needs no stacks. A donor that gives too much turns light, and
        # is topped up next if the light cursor has already passed it.
        donor = start
        for cursor in range(start, stop):
            light = cursor
            while light <= cursor and excess[light] < 0:
                while donor < stop and excess[donor] <= 0:
                    donor += 1
                if donor == stop:  # only rounding error is left
                    break
                keep[light] = 1 + excess[light]
                other[light] = values[donor]
                excess[donor] += excess[light]
                excess[light] = 0
                light = donor
    return keep, other
