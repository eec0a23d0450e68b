import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier

import sparkwalk
from graphs import QUICK, ids_of, matrix_of, published, start, write_edges
from sparkwalk import InputError
from sparkwalk.evaluate import classes
from sparkwalk.predict import classifier, sums


def test_the_test_half_is_fixed_up_to_a_ratio_of_a_half():
    assert [
        tuple(side.places for side in classes.split(100, ratio, 0, 0)) for ratio in (0.03, 0.29, 0.5, 0.8)
    ] == [
        (range(3), range(50, 100)),
        (range(29), range(50, 100)),
        (range(50), range(50, 100)),
        (range(80), range(80, 100)),
    ]


@pytest.mark.parametrize(("multi_label", "spread"), [(False, False), (True, False), (True, True)])
def test_f1_equals_scikit_learns_on_the_published_vectors(
    communities, tmp_path, out, monkeypatch, multi_label, spread
):
    if spread:
        monkeypatch.setattr(sums, "TASK_BYTES", 0)
        monkeypatch.setattr(classifier, "TASK_BYTES", 40_000)
    random = np.random.default_rng(0)
    marks = np.eye(3, dtype=bool)[np.where(random.random(300) < 0.2, 0, np.arange(300) % 3)]
    marks |= multi_label & (random.random((300, 3)) < 0.1)
    labels = write_edges(tmp_path / "labels.csv", np.argwhere(marks).tolist())
    sparkwalk.embed(communities[0], out, **QUICK)
    result = sparkwalk.evaluate_classes(out, labels=labels, train_ratio=0.3, repeats=1)

    ids = np.array(ids_of(start(None, out)[1]))
    train, test = (ids[side.holds(np.arange(300))] for side in classes.split(300, 0.3, 0, 0))
    assert (len(train), len(test), set(train) & set(test)) == (90, 150, set())
    vectors = matrix_of(published(out))
    vectors = vectors - vectors[train].mean(axis=0)
    vectors *= 3 / np.sqrt((vectors[train] ** 2).sum(axis=1).mean())
    model = LogisticRegression(tol=1e-8, max_iter=1000)
    if multi_label:
        scores = OneVsRestClassifier(model).fit(vectors[train], marks[train]).decision_function(vectors[test])
        truth, predicted = marks[test], (-scores).argsort().argsort() < marks[test].sum(axis=1)[:, None]
        assert result["threshold_micro_f1"]["0.3"] == pytest.approx(
            f1_score(truth, scores > 0, average="micro")
        )
    else:
        truth = marks[test].argmax(axis=1)
        predicted = model.fit(vectors[train], marks[train].argmax(axis=1)).predict(vectors[test])
    for average in ("micro", "macro"):
        assert result[f"{average}_f1"]["0.3"] == pytest.approx(f1_score(truth, predicted, average=average))


def test_true_labels_score_high_and_shuffled_ones_at_chance(communities, spark, out):
    assert sparkwalk.evaluate_classes(communities[0], out, labels=communities[1])["micro_f1"]["0.5"] > 0.95
    shuffled = list(enumerate((np.random.default_rng(0).permutation(300) % 3).tolist()))
    result = sparkwalk.evaluate_classes(out, labels=spark.createDataFrame(shuffled, "id long, label long"))
    assert result["micro_f1"]["0.5"] == pytest.approx(1 / 3, abs=0.06)
    assert len(result.repeats) == 10


def test_a_ratio_that_leaves_nothing_is_refused_before_training(communities, out):
    with pytest.raises(InputError, match="train_ratio="):
        sparkwalk.evaluate_classes(communities[0], out, labels=communities[1], train_ratio=0.001)
    assert not (out / "stages" / "walk").exists()
