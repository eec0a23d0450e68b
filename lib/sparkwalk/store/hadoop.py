"""The Hadoop properties with which Spark reaches storage, so that PyArrow can reach it in the same way."""

import getpass
import os
import re
import shlex
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from sparkwalk.errors import InputError

_PREFIX = "spark.hadoop."
_SITE_FILES = ("core-site.xml", "hdfs-site.xml", "emrfs-site.xml")


class Properties:
    """Those of the files that a Spark started from here would read."""

    def first(self, *keys: str) -> tuple[str, str]:
        """The first of the keys that is set, and its value; or two empty strings."""
        return next(((key, value) for key in keys if (value := self._value(key).strip())), ("", ""))

    def get(self, *keys: str) -> str:
        return self.first(*keys)[1]

    def hides(self, *keys: str) -> bool:
        """Whether any of them is set, and Spark does not say to what."""
        return False

    @property
    def user(self) -> str:
        """Whom Spark acts as, where there is no Kerberos. In a YARN container that is not the process's owner."""
        return os.environ.get("SPARK_USER") or os.environ.get("HADOOP_USER_NAME") or getpass.getuser()

    @property
    def unread_keystore(self) -> str:
        """The property that names a keystore, if there is one and no JVM to open it."""
        return self.first("hadoop.security.credential.provider.path")[0]

    def _value(self, key: str) -> str:
        def variable(match: re.Match[str]) -> str:
            name = match[1]
            return os.environ.get(name[4:], "") if name.startswith("env.") else self._files.get(name, "")

        return re.sub(r"\$\{([^}]+)\}", variable, self._files.get(key, ""))

    @cached_property
    def _files(self) -> dict[str, str]:
        spark = _folder("SPARK_CONF_DIR") or _folder("SPARK_HOME", "conf")
        hadoop = _folder("HADOOP_CONF_DIR") or _folder("HADOOP_HOME", "etc/hadoop")
        folders = [folder for folder in (spark, hadoop, _folder("YARN_CONF_DIR")) if folder]
        found: dict[str, str] = {}
        for name in _SITE_FILES:
            if file := next((folder / name for folder in folders if (folder / name).exists()), None):
                found.update(_site_properties(file))
        given = _spark_properties(spark and spark / "spark-defaults.conf")
        return found | {key.removeprefix(_PREFIX): value for key, value in given if key.startswith(_PREFIX)}


class ConnectProperties(Properties):
    """A Spark Connect session shows its own properties, but not the server's core-site.xml, and perhaps no secret."""

    def __init__(self, shown: Callable[[str], str], hidden: Callable[[], set[str]]) -> None:
        self._shown, self._hidden = cache(shown), cache(hidden)

    def hides(self, *keys: str) -> bool:
        names = (prefix + key for key in keys for prefix in ("", _PREFIX))
        return any(name in self._hidden() and not self._shown(name) for name in names)

    def _value(self, key: str) -> str:
        if not self.hides(key):
            return self._shown(key) or self._shown(_PREFIX + key)
        if value := super()._value(key):
            return value
        raise InputError(
            f"The Spark Connect server has {key}, and hides it from sparkwalk's own client. Repeat it on this machine, "
            "in a core-site.xml in HADOOP_CONF_DIR. S3's keys may be in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        )


class ClassicProperties(Properties):
    """What a session's own readers get: its properties, over the site files and keystores."""

    def __init__(self, session: Any) -> None:
        self._session = session

    @property
    def user(self) -> str:
        return str(self._session.sparkContext.sparkUser())

    @property
    def unread_keystore(self) -> str:
        return ""

    def _value(self, key: str) -> str:
        letters = self._configuration.getPassword(key)
        if letters is None:
            return self._session.conf.get(_PREFIX + key, None) or ""
        return str(self._session._jvm.java.lang.String(letters))

    @cached_property
    def _configuration(self) -> Any:
        return self._session._jsparkSession.sessionState().newHadoopConf()


_followed: Properties | None = None


def follow(properties: Properties | None) -> None:
    """For each store that is first used from now on."""
    global _followed
    _followed = properties


def followed() -> Properties:
    return _followed or Properties()


def _folder(variable: str, below: str = "") -> Path | None:
    return Path(os.environ[variable], below) if os.environ.get(variable) else None


def _site_properties(file: Path) -> dict[str, str]:
    from xml.etree import ElementInclude, ElementTree

    try:
        root = ElementTree.parse(file).getroot()
        ElementInclude.include(root, base_url=str(file))
    except (OSError, SyntaxError) as error:
        raise InputError(f"Cannot read {file}, which says how to reach storage: {error}.") from None
    return {own.findtext("name", "").strip(): own.findtext("value", "") for own in root.iter("property")}


def _spark_properties(defaults: Path | None) -> Iterator[tuple[str, str]]:
    """Later ones override earlier ones."""
    words = shlex.split(
        re.sub(r"(--conf|--properties-file)=", r"\1 ", os.environ.get("PYSPARK_SUBMIT_ARGS", ""))
    )
    options = list(pairwise(words))
    file = next((Path(value) for flag, value in options if flag == "--properties-file"), defaults)
    lines = file.read_text(errors="replace").splitlines() if file and file.exists() else []
    for line in lines + [value for flag, value in options if flag in ("--conf", "-c")]:
        if match := re.fullmatch(r"\s*([\w.-]+)\s*[=:]?\s*(.*)", line):
            yield match[1], match[2]
