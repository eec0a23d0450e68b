"""The colour of each group of nodes, on the map and in its picture."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

_PAIRS = [to_hex(colour) for colour in colormaps["tab20"](np.arange(20))]
# The strong shades come first, and grey is kept for the rest.
_COLOURS = [*_PAIRS[0:14:2], *_PAIRS[16::2], "#393b79", *_PAIRS[1:14:2], *_PAIRS[17::2], "#637939"]
_GREY = "#cfd3d8"


class Group(NamedTuple):
    name: str
    colour: str
    members: list[int]
    named: bool = True
    """False for the rest, which is drawn beneath the others."""


def coloured(names: list[str]) -> list[Group]:
    """From each node's group, or nothing. The largest come first, and the last has all that get no colour."""
    sizes = Counter(filter(None, names))
    largest = sorted(sizes, key=lambda name: (-sizes[name], len(name), name))
    groups = {name: Group(name, colour, []) for name, colour in zip(largest, _COLOURS)}
    rest = Group("other, or none" if len(sizes) > len(groups) else "none", _GREY, [], named=False)
    for node, name in enumerate(names):
        groups.get(name, rest).members.append(node)
    return [group for group in (*groups.values(), rest) if group.members]
