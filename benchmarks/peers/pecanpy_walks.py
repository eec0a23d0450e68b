"""Nanoseconds for a step in PecanPy's compiled loop, on one thread, without its tables and its compilation."""

import sys
import time

import numba
import numpy as np
from numba_progress import ProgressBar
from pecanpy import pecanpy

from benchmarks.peers.trial import Trial

trial, mode, (p, q, count) = Trial.given(), sys.argv[2], map(float, sys.argv[3:])
graph = getattr(pecanpy, mode)(p=p, q=q)
graph.read_edg(trial.file("edges.tsv"), weighted=False, directed=False)
graph.preprocess_transition_probs()
numba.set_num_threads(1)
functions, times = (graph.get_has_nbrs(), graph.get_move_forward()), []
starts = np.random.default_rng(trial.seed).integers(graph.num_nodes, size=int(count), dtype=np.uint32)
with ProgressBar(total=len(starts), disable=True) as progress:
    for size in (1, *[len(starts)] * 3):
        before = time.perf_counter()
        graph._random_walks(size, trial.walk_length, trial.seed, starts[:size], *functions, progress)
        times.append(time.perf_counter() - before)
print(1e9 * min(times[1:]) / len(starts) / trial.walk_length)
