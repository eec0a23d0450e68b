"""Turn a failed Spark job into one sentence, and a job that would wait for ever into a failure."""

import re
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Any, TypeVar

import pyspark
from pyspark.sql import SparkSession

from sparkwalk.engine.spark.session import is_connect
from sparkwalk.errors import SparkwalkError
from sparkwalk.store.location import unique

R = TypeVar("R")

# Spark's own failures have no type that Python can see. Their text only chooses a hint.
_ADVICE = {
    "S3AFileSystem not found": "Spark lacks its S3 connector: start it with --packages org.apache.hadoop:hadoop-aws:V, "
    "where V is its Hadoop's version.",
    "AzureBlobFileSystem not found": "Spark lacks its Azure connector: start it with --packages "
    "org.apache.hadoop:hadoop-azure:V, where V is its Hadoop's version.",
    'No FileSystem for scheme "gs"': "Spark lacks its GCS connector: start it with Google's gcs-connector in --jars.",
    "No module named 'sparkwalk'": "Install sparkwalk in the executors' Python, or ship it with --archives.",
    "No space left on device": "An executor's scratch disk is full: make room, or move spark.local.dir.",
    "exited unexpectedly": "The Python worker may have run out of memory: see --dry-run and --worker-memory.",
    "CRC checksum": "A file is damaged: delete the folder that holds it, and run again.",
}


class _CarriedError(Exception):
    """The JVM passes on only the text of a task's failure. This holds one of sparkwalk's own, with its type."""


@contextmanager
def carried() -> Iterator[None]:
    """In a task."""
    try:
        yield
    except SparkwalkError as error:
        raise _CarriedError(error.to_json().encode().hex()) from error


@contextmanager
def explained(doing: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not type(error).__module__.startswith(("pyspark.", "py4j.")):
            raise
        if _follows_interrupt(error):  # Ctrl-C breaks the connection of the call that it falls in
            raise KeyboardInterrupt from None
        text = str(error)
        if own := re.search(rf"{_CarriedError.__name__}: ([0-9a-f]+)$", text, re.M):
            raise SparkwalkError.from_json(bytes.fromhex(own[1])) from None
        advice = next((advice for sign, advice in _ADVICE.items() if sign in text), "Run it again to go on.")
        raise SparkwalkError(f"Spark failed in {doing}: {_cause(text)}. {advice}") from error


def _follows_interrupt(error: BaseException | None) -> bool:
    return error is not None and (
        isinstance(error, KeyboardInterrupt) or _follows_interrupt(error.__context__)
    )


def _cause(text: str) -> str:
    """The last line of a task's traceback, or else the innermost of Java's exceptions."""
    raised = re.findall(r'^  File ".*\n(?: {4}.*\n)*(\S.*)', text, re.M)
    caused = re.findall(r"^(?:Caused by|): (.*)", text, re.M)
    return str((raised or caused or [text.strip().partition("\n")[0]])[-1])[:600].rstrip(". ")


def supervised(spark: SparkSession, action: Callable[[], R], check: Callable[[], None], every: float) -> R:
    """Run a Spark action, and call `check` every so many seconds. If that raises, the action is cancelled."""
    tag, outcome = f"sparkwalk-{unique()}", Future[R]()
    thread: Any
    if is_connect(spark):
        thread, add_tag, cancel = threading.Thread, spark.addTag, spark.interruptTag
    else:
        context = spark.sparkContext
        thread, add_tag, cancel = pyspark.InheritableThread, context.addJobTag, context.cancelJobsWithTag  # type: ignore[assignment]

    def act() -> None:
        try:
            add_tag(tag)
            outcome.set_result(action())
        except BaseException as error:
            outcome.set_exception(error)

    # Not on this thread, since a job that waits for its slots cannot be cancelled.
    thread(target=act, daemon=True).start()
    try:
        while not wait([outcome], every).done:
            check()
    except BaseException:
        cancel(tag)
        raise
    if outcome.exception():
        check()
    return outcome.result()
