"""The report's map, in a real browser."""

import os
import re
import shutil
from collections import Counter

import networkx as nx
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import sparkwalk
from graphs import QUICK, planted

AWKWARD = [
    "</script><b>",
    "007",
    "7",
    "1e5",
    "100000",
    "Zoë 東京",
    "a  b",
    '"&amp;<!--',
    "$data",
    "__proto__",
]
LABELS = ["<i>x</i>", "01", "naïve"]
FIRST = 2**53


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser):
    """Opens a file, which must then raise no error and ask for nothing else."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1200, "height": 1300}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or faults.append(request))

    def visit(path):
        page.goto(f"file://{path}")
        for frame in page.locator("iframe").all():
            frame.scroll_into_view_if_needed()
            expect(frame.content_frame.locator("#card")).to_contain_text("Best connected")
        return page

    yield visit
    page.close()
    assert not faults


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """A graph of three communities, each node's label, and its report."""
    names = [*AWKWARD, *(f"n{node}" for node in range(len(AWKWARD), 90))]
    graph = nx.Graph((names[one], names[other]) for one, other in planted(90, 3, seed=0, inside=0.25))
    labels = {name: LABELS[node % 3] for node, name in enumerate(names)}
    out = tmp_path_factory.mktemp("labelled") / "out"
    sparkwalk.publish(nx.to_pandas_edgelist(graph), out, **QUICK)
    table = pd.DataFrame(labels.items(), columns=["id", "label"])
    return graph, labels, sparkwalk.report(out, labels=table)


def texts(frame, selector):
    script = "selector => [...document.querySelectorAll(selector)].map(found => found.textContent)"
    return frame.evaluate(script, selector)


def colour_counts(frame):
    fills = frame.locator("#plot .point").evaluate_all("points => points.map(point => point.style.fill)")
    return Counter(fills)


def ring(frame):
    box = frame.locator(".ring").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_search_and_hover_name_a_node_and_its_neighbours_just_as_they_are(labelled, visit):
    graph, labels, report = labelled
    page = visit(report.path)
    frame = page.frames[1]
    search = frame.locator("#search")
    for node in AWKWARD:
        search.fill(node)
        assert texts(frame, "#card h2, #card p bdi")[:2] == [node, labels[node]]
        assert texts(frame, "#card h3") == [f"{graph.degree[node]} neighbours"]
        listed = texts(frame, "#card li")
        assert set(listed) <= set(graph[node])
        assert len(listed) == min(12, graph.degree[node])
        assert len(texts(frame, "#marks line")) == graph.degree[node]
    search.fill(AWKWARD[0])
    place = ring(frame)
    assert frame.locator("#card b, #card i, #legend i").count() == 0

    search.fill("ZOË")
    assert texts(frame, "#found p")[0] == "ZOË is not in the graph."
    assert texts(frame, "#found li") == ["Zoë 東京"]
    search.fill("")
    page.mouse.move(*place)
    expect(frame.locator("#card h2")).to_have_text("</script><b>")
    assert texts(frame, "#marks text") == ["</script><b>"]

    page.mouse.click(*place)
    expect(frame.locator("#card li button").first).to_be_visible()
    frame.locator("#card h2").hover()
    neighbour = texts(frame, "#card li")[0]
    frame.locator("#card li button").first.click()
    assert texts(frame, "#card h2") == [neighbour]


def test_colours_switch_and_the_marks_follow_a_zoom_in_each_of_a_notebooks_reports(labelled, visit, tmp_path):
    _, _, report = labelled
    # As in the classic notebook, whose module loader would swallow Plotly.
    loader = "<script>define = () => { throw Error('swallowed') }; define.amd = true</script>"
    file = tmp_path / "notebook.html"
    file.write_text(f'<meta charset="utf-8">{loader}{report._repr_html_() * 2}', encoding="utf-8")
    page = visit(file)
    other, frame = page.frames[1:]
    assert texts(frame, "#switch button") == ["label", "cluster"]
    assert sorted(texts(frame, "#legend bdi")) == sorted(LABELS)
    dots = frame.locator("#legend .dot").evaluate_all("dots => dots.map(dot => dot.style.backgroundColor)")
    assert colour_counts(frame) == dict.fromkeys(dots, 30)

    frame.locator("#search").fill("007")
    home = ring(frame)
    frame.locator('[data-title="Zoom out"]').click()
    frame.get_by_role("button", name="cluster", exact=True).click()
    expect(frame.locator("#legend button")).to_have_text([f"cluster {own}(30)" for own in (1, 2, 3)])
    assert sorted(texts(other, "#legend bdi")) == sorted(LABELS)
    moved = ring(frame)
    assert moved != pytest.approx(home, abs=5)
    frame.locator("#search").fill("")
    page.mouse.move(*moved)
    expect(frame.locator("#card h2")).to_have_text("007")
    frame.locator('[data-title="Reset axes"]').click()
    frame.locator("#search").fill("007")
    assert ring(frame) == pytest.approx(home, abs=1)

    frame.locator("#legend button").first.click()
    expect(frame.locator('#plot .point[style*="opacity: 0.8"]')).to_have_count(30)


def test_a_sample_says_so_and_keeps_types_and_large_whole_ids_apart(out, visit, monkeypatch):
    monkeypatch.setattr("sparkwalk.reporting.node_map.SAMPLE", 60)
    # Item 1 is bought by all, and user 1 buys all. So both are in the sample.
    pairs = {(user, 1 + (user + step) % 40) for user in range(1, 81) for step in (0, 2)}
    pairs |= {(user, 1) for user in range(1, 81)} | {(1, item) for item in range(1, 41)}
    edges = pd.DataFrame(sorted(pairs), columns=["source", "target"]) + FIRST
    sparkwalk.publish({("user", "bought", "item"): edges}, out, **QUICK)
    page = visit(sparkwalk.report(out).path)
    frame = page.frames[1]
    expect(page.locator("body")).to_contain_text("A sample of 60 of the 120 nodes")
    assert texts(frame, "#switch button") == ["type", "cluster"]
    assert texts(frame, "#legend bdi") == ["user", "item"]
    assert colour_counts(frame).total() == 60

    frame.locator("#search").fill(str(FIRST + 1))
    assert texts(frame, "#found li") == [f"{FIRST + 1}item", f"{FIRST + 1}user"]
    assert texts(frame, "#card h3") == ["80 neighbours"]
    frame.locator("#search").fill(str(FIRST))
    assert texts(frame, "#found p") == [
        f"{FIRST} is not in this sample of 60 of the 120 nodes. It may still be in the graph."
    ]
    answers = set()
    for user in range(41, 49):
        frame.locator("#search").fill(str(FIRST + user))
        answers.add(re.sub(r"^\d+| of 60.*", "", "".join(texts(frame, "#found p, #card h2"))))
    assert {"user", " is not in this sample"} <= answers
