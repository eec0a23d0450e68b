"""The settings reference page: `python -m sparkwalk.cli.reference > docs/settings.md`."""

from itertools import groupby

from sparkwalk.api.arguments import takes
from sparkwalk.settings import SETTINGS

_INTRODUCTION = """\
# Settings

Each setting is a flag, a key in a `--config` TOML file (under its section's heading), a
`--set section.key=value` pair, and a Python argument, which is the flag with underscores. Flags override
`--set`, which overrides the file. A switch also has a `--no-` form.

Without `EDGES`, a command starts from the settings that `OUT` last recorded; with `EDGES`, from the defaults and the
recorded gates.

`python -m sparkwalk.cli.reference` prints this page.
"""


def page() -> str:
    lines = [_INTRODUCTION]
    for section, settings in groupby(SETTINGS.values(), lambda setting: setting.key.partition(".")[0]):
        lines += [f"## [{section}]", "", "| key | flag | default | takes | meaning |", "| --- " * 5 + "|"]
        for setting in settings:
            default = "" if setting.default is None else f"`{setting.shown_default}`"
            values = takes(setting).replace(" | ", ", ")
            lines.append(
                f"| `{setting.key.partition('.')[2]}` | `{setting.flag}` | {default} | {values} | {setting.help} |"
            )
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
