"""gensim's skip-gram on a file of walks, as DeepWalk and PecanPy run it: one pass, with 5 negatives.

It imports nothing of sparkwalk's, so that it also runs as a script in a peer's environment, and prints its seconds.
"""

import sys
import time

from gensim.models import Word2Vec


def train(corpus: str, threads: int, seed: int, in_memory: bool) -> tuple[Word2Vec, float]:
    """The model, and the seconds of training alone."""
    model = Word2Vec(vector_size=128, window=10, sg=1, negative=5, min_count=0, workers=threads, seed=seed)
    with open(corpus) as lines:
        walks = [line.split() for line in lines]
    model.build_vocab(walks)
    source = {"corpus_iterable": walks} if in_memory else {"corpus_file": corpus}
    start = time.perf_counter()
    model.train(**source, total_examples=len(walks), total_words=model.corpus_total_words, epochs=1)
    return model, time.perf_counter() - start


if __name__ == "__main__":
    print(train(sys.argv[1], int(sys.argv[2]), 0, sys.argv[3] == "memory")[1])
