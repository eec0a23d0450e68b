"""The commands, and a flag for every setting."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from sparkwalk.api.arguments import takes
from sparkwalk.errors import InputError, suggestion
from sparkwalk.release import __version__
from sparkwalk.settings import SETTINGS
from sparkwalk.settings.kinds import METAPATHS, SWITCH

_SEE_HELP = " See `sparkwalk --help`."


@dataclass(frozen=True)
class _Verb:
    function: str
    places: str
    help: str
    until: str | None = None
    """The last stage that it may build."""
    takes: tuple[str, ...] = ()
    """Those of `_ARGUMENTS`."""


_VERBS = {
    "embed": _Verb("stages:publish", "[EDGES] OUT", "run every stage, and write OUT/embeddings", "publish"),
    "partition": _Verb(
        "stages:partition", "[EDGES] OUT", "clean the edges, and cut the graph into shards", "partition"
    ),
    "walk": _Verb("stages:walk", "[EDGES] OUT", "stop after the walks", "walk"),
    "sample": _Verb("stages:sample", "[EDGES] OUT", "stop after the positive and negative sets", "sample"),
    "train": _Verb("stages:train", "[EDGES] OUT", "stop after training", "train"),
    "publish": _Verb(
        "stages:publish", "[EDGES] OUT", "finish the stages, and write OUT/embeddings", "publish"
    ),
    "evaluate links": _Verb(
        "evaluations:evaluate_links", "[EDGES] OUT", "hide edges, embed the rest, and report AUC", "train"
    ),
    "evaluate classes": _Verb(
        "evaluations:evaluate_classes", "[EDGES] OUT", "predict --labels, and report F1", "train"
    ),
    "evaluate ranking": _Verb(
        "evaluations:evaluate_ranking",
        "[EDGES] OUT",
        "hide edges, recommend, and report recall@k",
        "train",
    ),
    "compare": _Verb(
        "evaluations:compare",
        "links|classes|ranking [EDGES] OUT",
        "evaluate each --method on the same splits",
        takes=("methods",),
    ),
    "predict links": _Verb(
        "predictions:predict_links",
        "OUT DEST",
        "write each node's -k best new links",
        takes=("k", "pairs", "sources", "targets", "new", "explain"),
    ),
    "predict classes": _Verb(
        "predictions:predict_classes", "OUT DEST", "fit on --labels, and label the other nodes", takes=("k",)
    ),
    "similar": _Verb(
        "vectors:similar_table",
        "OUT NODE...",
        "list each one's -k nearest nodes",
        takes=("k", "side", "type"),
    ),
    "report": _Verb("evaluations:report", "OUT", "write OUT/report.html"),
    "clean": _Verb("stages:clean", "OUT", "delete intermediate files, and keep the published model"),
    "encode": _Verb(
        "predictions:encode", "EDGES OUT DEST", "embed the new nodes of EDGES with the published model"
    ),
    "export": _Verb("predictions:export", "walks|samples|word2vec OUT DEST", "write them in your own ids"),
}

# Of single commands; they are no settings, and are never recorded.
_ARGUMENTS: dict[str, tuple[str, dict[str, Any]]] = {
    "k": (
        "-k",
        {
            "type": int,
            "help": "How many nodes, links or labels to give for a node. [10, or the likely labels]",
        },
    ),
    "pairs": ("--pairs", {"metavar": "FILE", "help": "Pairs of nodes for `predict links` to score."}),
    "sources": ("--sources", {"metavar": "FILE", "help": "A column `id` of the nodes to find links for."}),
    "targets": (
        "--targets",
        {"metavar": "FILE", "help": "A column `id` of the nodes that may be suggested."},
    ),
    "new": ("--new", {"metavar": "EDGES", "help": "Find links for the new nodes of these edges."}),
    "explain": (
        "--explain",
        {
            "action": "store_true",
            "default": None,
            "help": "Add `because`: the nodes through which a pair is joined.",
        },
    ),
    "side": (
        "--side",
        {"choices": ["source", "target"], "help": "In a bipartite graph, that of `similar`'s node."},
    ),
    "type": ("--type", {"metavar": "TYPE", "help": "In a typed graph, that of `similar`'s node."}),
    "methods": (
        "--method",
        {"action": "append", "metavar": "SETTINGS", "help": 'One to compare, such as "walk=node2vec q=0.5".'},
    ),
}


@dataclass(frozen=True)
class Command:
    function: str
    """As `module:name`, within `sparkwalk.api`."""
    places: list[str]
    options: dict[str, Any]
    json: bool
    quiet: bool


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}.{_SEE_HELP}")


def parse(arguments: Sequence[str] | None) -> Command:
    parser = _build()
    parsed, unknown = parser.parse_known_intermixed_args(arguments)
    if flags := [word.partition("=")[0] for word in unknown if word.startswith("-")]:
        known = [setting.flag for setting in SETTINGS.values()] + [
            "--config",
            "--set",
            "--dry-run",
            "--json",
            "--quiet",
        ]
        known += [flag for flag, _ in _ARGUMENTS.values()]
        advice = suggestion(flags[0].lstrip("-"), {flag.lstrip("-"): flag for flag in known})
        raise InputError(f"There is no flag {flags[0]}.{advice or _SEE_HELP}")
    options = vars(parsed)
    words = options.pop("words") + unknown
    if not words:
        parser.error("Give a command")
    name = words[0] if words[0] in _VERBS else " ".join(words[:2])
    if name not in _VERBS:
        verbs = {own: f"`{own}`" for own in _VERBS}
        name = name if any(own.startswith(f"{words[0]} ") for own in verbs) else words[0]
        advice = suggestion(" ".join(words[:2]), verbs) or suggestion(name, verbs)
        raise InputError(f"There is no command `{name}`.{advice or _SEE_HELP}")
    verb, places = _VERBS[name], words[len(name.split()) :]
    named = len(verb.places.split())
    most = len(words) if verb.places.endswith("...") else named
    if not named - verb.places.count("[") <= len(places) <= most:
        hint = " Put a glob in quotes, so that the shell leaves it alone." if len(places) > most else ""
        raise InputError(f"Usage: sparkwalk {name} {verb.places} [options].{hint}")

    if malformed := [pair for pair in options["set"] if "=" not in pair]:
        raise InputError(f"--set takes section.key=value, not {malformed[0]!r}.")
    options["set"] = dict(pair.split("=", 1) for pair in options["set"])
    for argument, (flag, _) in _ARGUMENTS.items():
        if options[argument] is None:
            del options[argument]
        elif argument not in verb.takes:
            raise InputError(f"`{name}` takes no {flag}.")
    json, quiet = options.pop("json"), options.pop("quiet")
    if options.pop("dry_run"):
        if not verb.until:
            raise InputError(f"`{name}` has no --dry-run.")
        return Command(
            "stages:dry_run",
            places,
            options | {"until": verb.until, "command": name.replace("embed", "publish")},
            json,
            quiet,
        )
    return Command(verb.function, places, options, json, quiet)


def _build() -> argparse.ArgumentParser:
    usages = {f"{name} {verb.places}": verb.help for name, verb in _VERBS.items()}
    commands = "\n".join(f"  {usage:<{max(map(len, usages))}}  {text}" for usage, text in usages.items())
    parser = _Parser(
        prog="sparkwalk",
        usage="sparkwalk COMMAND [EDGES] OUT [options]",
        description=f"Node embeddings for big graphs, on Spark.\n\ncommands:\n{commands}\n\n"
        "EDGES is a file, folder, glob or table. Without it, a command goes on from what OUT last recorded.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("words", nargs="*", help=argparse.SUPPRESS)
    parser.add_argument("--version", action="version", version=f"sparkwalk {__version__}")
    parser.add_argument("--config", metavar="FILE", help="A TOML file of settings. Flags override it.")
    parser.add_argument(
        "--set", metavar="SECTION.KEY=VALUE", action="append", default=[], help="Any setting."
    )
    for argument, (flag, details) in _ARGUMENTS.items():
        parser.add_argument(flag, dest=argument, **details)
    parser.add_argument(
        "--dry-run", action="store_true", help="Only print the time, memory and disk that the run would take."
    )
    parser.add_argument("--json", action="store_true", help="Print the result as one JSON object.")
    parser.add_argument("--quiet", action="store_true", help="No progress bars, and no summary.")
    groups: dict[str, Any] = {}
    for setting in SETTINGS.values():
        section = setting.key.partition(".")[0]
        if section not in groups:
            groups[section] = parser.add_argument_group(section)
        text = setting.help.replace("%", "%%")
        if setting.kind is SWITCH:
            groups[section].add_argument(setting.flag, action=argparse.BooleanOptionalAction, help=text)
            continue
        if setting.default is not None:
            text += f" [{setting.shown_default}]"
        choices = takes(setting).replace(" | ", "|")
        groups[section].add_argument(
            setting.flag,
            action="append" if setting.kind is METAPATHS else "store",
            metavar=choices if "|" in choices else "VALUE",
            help=text,
        )
    return parser
