"""The interactive map, as a frame that holds all it needs."""

import base64
import gzip
import json
from functools import cache
from html import escape
from importlib.resources import files
from string import Template

from plotly.offline import get_plotlyjs

from sparkwalk.reporting.colours import coloured
from sparkwalk.reporting.node_map import NodeMap


def map_frame(nodes: NodeMap) -> str:
    """A frame keeps the map apart from a notebook's styles and scripts, and from any other report there."""
    x, y = nodes.points.astype(float).round(3).T.tolist()
    data = {
        "ids": nodes.ids,
        "types": nodes.types,
        "x": x,
        "y": y,
        "degrees": nodes.degrees,
        "neighbours": nodes.neighbours,
        "nodes": nodes.nodes,
        "sampled": bool(nodes.hubs),
        "colourings": [
            {"name": name, "names": own, "groups": [group._asdict() for group in coloured(own)]}
            for name, own in nodes.groups.items()
        ],
    }
    document = Template(asset("map.html")).substitute(
        style=asset("map.css"), script=asset("map.js"), plotly=_plotly(), data=_packed(json.dumps(data))
    )
    return f'<iframe title="Map of the nodes" sandbox="allow-scripts" srcdoc="{escape(document)}"></iframe>'


def asset(name: str) -> str:
    return (files("sparkwalk.reporting") / "assets" / name).read_text(encoding="utf-8")


@cache
def _plotly() -> str:
    return _packed(get_plotlyjs())


def _packed(text: str) -> str:
    """Less than half the size, and no id in it can be read as markup."""
    return base64.b64encode(gzip.compress(text.encode(), 6, mtime=0)).decode()
