"""Features, labels, look-ups, new nodes and the nightly run, by type."""

import numpy as np
import pandas as pd
import pytest

import sparkwalk
from graphs import QUICK, prepared
from shop import graph_file, read, shop
from sparkwalk import GateError, InputError
from sparkwalk.store.parts import read_part
from sparkwalk.store.sparse import to_sparse


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    out = tmp_path_factory.mktemp("shop")
    return out, sparkwalk.embed(shop(), out, **QUICK).set_index(["type", "id"])["vector"]


def classes(count, word="taste"):
    return pd.DataFrame({"id": range(count), "label": [f"{word}{own % 3}" for own in range(count)]})


def attributes():
    random = np.random.default_rng(0)
    users = pd.DataFrame({"id": range(150), "age": 30 + np.arange(150) % 3 * 9 + random.normal(size=150)})
    users["income"] = random.normal(50_000, 9000, 150)
    return {"user": users, "item": pd.DataFrame({"id": range(90), "age": random.normal(3, 1, 90)})}


def unit(vectors):
    matrix = np.stack(list(vectors))
    return matrix / np.linalg.norm(matrix, axis=1, keepdims=True)


def test_similar_nodes_are_the_nearest_of_the_same_type(model):
    out, vectors = model
    for name in ("user", "item"):
        found, matrix = sparkwalk.similar(out, [7], k=5, type=name), unit(vectors[name])
        assert found["neighbour"].tolist() == np.argsort(-matrix @ matrix[7])[1:6].tolist()
        assert set(found["type"]) == {name}
    with pytest.raises(InputError, match='type="brand" or type="item" or type="user"'):
        sparkwalk.similar(out, [7])


def test_only_the_types_that_have_labels_get_any_and_only_their_own(model, tmp_path):
    out = model[0]
    found = sparkwalk.predict_classes(out, tmp_path / "one", labels=classes(30), label_type="item")
    assert found[["type", "id"]].to_numpy().tolist() == [["item", own] for own in range(30, 90)]
    assert (found["label"] == "taste" + (found["id"] % 3).astype(str)).mean() > 0.9
    labels = {"item": classes(30, "shelf"), "user": classes(30)}
    found = sparkwalk.predict_classes(out, tmp_path / "two", labels=labels, k=6)
    assert set(zip(found["type"], found["label"].str[:-1])) == {("item", "shelf"), ("user", "taste")}
    assert found.groupby(["type", "id"])["probability"].sum().to_numpy() == pytest.approx(1, abs=1e-4)


def test_a_column_of_types_and_a_type_for_the_table_select_those_rows(model, tmp_path):
    labels = pd.concat(
        [classes(30).assign(type="item"), classes(60, "other").assign(type="user")], ignore_index=True
    )
    found = sparkwalk.predict_classes(model[0], tmp_path / "classes", labels=labels, label_type="item")
    assert (len(found), set(found["label"].str[:-1])) == (60, {"taste"})


def test_each_types_features_are_standardised_among_that_type_alone(out):
    tables = attributes()
    weighted = prepared(shop(), out, model="gevi-v1", features=tables)[1].features
    rows, names = (
        read_part(weighted.file("weighted")),
        read_part(weighted.file("vocabulary"))["feature"].to_pylist(),
    )
    found = pd.DataFrame(
        to_sparse(rows, weighted.width).toarray(), rows["id"].to_pylist(), [*names, "constant"]
    )
    for name, table in tables.items():
        values = table.drop(columns="id").add_prefix(f"{name}:")
        own = found.loc[[f"{name}:{node}" for node in table["id"]]]
        scaled = own[values.columns].to_numpy() / own[["constant"]].to_numpy() * np.sqrt(values.shape[1])
        assert scaled == pytest.approx(((values - values.mean()) / values.std(ddof=0)).to_numpy(), abs=1e-4)
        assert not own.drop(columns=[*values.columns, "constant"]).to_numpy().any()


@pytest.mark.parametrize("name", ["gevi-v2", "hlane"])
def test_a_graph_file_gives_features_and_labels_by_type(tmp_path, out, name):
    file, text = graph_file(tmp_path, shop()), ""
    tables = [("features", *own) for own in attributes().items()] + [("labels", "user", classes(150))]
    for section, node_type, table in tables:
        table.to_csv(tmp_path / f"{node_type}-{section}.csv", index=False)
        text += f'\n[[{section}]]\ntype = "{node_type}"\npath = "{node_type}-{section}.csv"'
    file.write_text(file.read_text() + text)
    result = sparkwalk.evaluate_classes(
        file, out, model=name, features=file, labels=file, repeats=1, train_ratio=0.5, **QUICK
    )
    assert (result.data["labelled"], result.data["sides"]) == (150, ["user"])
    assert result["micro_f1"]["0.5"] > 0.85


def test_a_new_node_lands_among_its_neighbours_and_an_id_of_another_type_is_new(model, tmp_path):
    out, vectors = model
    new = {
        ("item", "made_by", "brand"): pd.DataFrame({"item": [100], "brand": [1]}),
        "bought": pd.DataFrame({"user": [1, 4], "item": 100}),
    }
    sparkwalk.encode(new, out, tmp_path / "new")
    (row,) = read(tmp_path / "new").to_pylist()
    assert (row["type"], row["id"]) == ("item", 100)
    assert set(np.argsort(-unit(vectors["item"]) @ row["vector"])[:10] % 3) == {1}
    with pytest.raises(InputError, match="does not say which relation"):
        sparkwalk.encode(new["bought"], out, tmp_path / "new")


def test_a_warm_start_matches_by_type_and_id(model, out):
    tables = shop()
    tables["user", "bought", "item"].loc[10_000] = (0, 100)
    summary = sparkwalk.publish(tables, out, warm_start=model[0], min_auc=0.6)
    assert (summary["warm"]["kept"], summary["warm"]["new"]) == (249, 1)
    assert summary["drift"]["median_cosine"] > 0.95


def test_a_small_relation_cannot_vanish_among_the_others(model, out):
    tables = shop()
    tables["item", "made_by", "brand"] = tables["item", "made_by", "brand"][:45]
    with pytest.raises(GateError, match="45 of the earlier graph's 90 edges of made_by"):
        sparkwalk.publish(tables, out, warm_start=model[0])


def test_the_report_tells_types_and_relations_apart(model):
    sparkwalk.evaluate_links(model[0])
    html = sparkwalk.report(model[0]).html
    assert all(words in html for words in ("150 of type user", "90 in made_by", "<th>viewed</th>"))
