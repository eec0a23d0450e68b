"""Keep each query's best candidates so far."""

import numpy as np

from sparkwalk.kernels.compiler import kernel
from sparkwalk.kernels.search import locate

NONE = -1


@kernel
def keep_best(
    scores: np.ndarray,
    candidates: np.ndarray,
    spans: np.ndarray,
    barred: np.ndarray,
    best_scores: np.ndarray,
    best_nodes: np.ndarray,
) -> None:
    """Merge a block into the sorted rows of the best. Of equal scores, the lower node comes first.

    `candidates` has a row for each query, or one for all. A query never gets those in its sorted span of `barred`.
    """
    last = best_nodes.shape[1] - 1
    for row in range(len(scores)):
        own, top, nodes = candidates[row % len(candidates)], best_scores[row], best_nodes[row]
        first, count = spans[row, 0], spans[row, 1] - spans[row, 0]
        for column in range(len(own)):
            score = scores[row, column]
            if score < top[last]:
                continue
            node, place = own[column], last + 1
            if node == NONE or (count and barred[locate(barred, first, count, node)] == node):
                continue
            while place and (score > top[place - 1] or (score == top[place - 1] and node < nodes[place - 1])):
                place -= 1
                if place < last:
                    top[place + 1], nodes[place + 1] = top[place], nodes[place]
            if place <= last:
                top[place], nodes[place] = score, node
