"""The command line: flags in, tables and progress bars out."""

import sys
from collections.abc import Sequence
from importlib.util import find_spec

from sparkwalk.cli.parser import Command, parse
from sparkwalk.errors import GateError, SparkwalkError


def main(arguments: Sequence[str] | None = None) -> None:
    """Returns on success: Databricks counts even `sys.exit(0)` as a failure."""
    try:
        _run(parse(arguments))
    except SparkwalkError as error:
        print(f"sparkwalk: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
    except KeyboardInterrupt:
        print("sparkwalk: interrupted. Run the same command to go on.", file=sys.stderr)
        sys.exit(1)


def _run(command: Command) -> None:
    if find_spec("pyspark") is None:
        raise SparkwalkError("PySpark is missing. Install sparkwalk[spark], or run under spark-submit.")
    # Imported only now, so that `--help` answers at once.
    from sparkwalk import api
    from sparkwalk.cli.display import Display, show_result

    try:
        with Display(command.quiet) as display:
            result = getattr(api, command.function)(*command.places, listener=display, **command.options)
    except GateError as error:
        if error.result:
            show_result(error.result, command.json)
        raise
    show_result(
        api.Summary(display.reports) if command.function.startswith("predict") else result, command.json
    )
